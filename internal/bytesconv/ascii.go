package bytesconv

// IsControl reports whether c is an ASCII control character. Tab is one.
func IsControl[C byte | rune](c C) bool { return c < ' ' || c == 0x7f }

// Lower lowercases the ASCII letters of b in place, and returns b.
func Lower(b []byte) []byte {
	for i, c := range b {
		if c-'A' < 26 {
			b[i] = c | 0x20
		}
	}
	return b
}

// TrimBlanks returns b without the spaces and tabs at its ends, and without spare capacity.
func TrimBlanks(b []byte) []byte {
	for len(b) > 0 && (b[0] == ' ' || b[0] == '\t') {
		b = b[1:]
	}
	for len(b) > 0 && (b[len(b)-1] == ' ' || b[len(b)-1] == '\t') {
		b = b[:len(b)-1]
	}
	return b[:len(b):len(b)]
}
