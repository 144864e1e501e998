package bytesconv

// Alphanumeric is the ASCII letters and digits, from which most sets start.
const Alphanumeric = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

// A Set says of each byte whether it is a member.
type Set [256]bool

// SetOf returns the set of the bytes in members.
func SetOf(members string) (s Set) {
	for i := range len(members) {
		s[members[i]] = true
	}
	return s
}

// Span returns how many bytes at the start of b are members.
func (s *Set) Span(b []byte) int {
	for i, c := range b {
		if !s[c] {
			return i
		}
	}
	return len(b)
}

// HasAll reports whether every byte of b is a member.
func (s *Set) HasAll(b []byte) bool { return s.Span(b) == len(b) }

// IsControl reports whether c is an ASCII control character. Tab is one.
func IsControl(c byte) bool { return c < ' ' || c == 0x7f }

// Lower lowercases the ASCII letters of b in place, and returns b.
func Lower(b []byte) []byte {
	for i, c := range b {
		if c-'A' < 26 {
			b[i] = c | 0x20
		}
	}
	return b
}

// IsWord reports whether b is the lowercase word, ignoring the case of b's ASCII letters.
func IsWord(b []byte, word string) bool {
	if len(b) != len(word) {
		return false
	}
	for i, c := range b {
		if c-'A' < 26 {
			c |= 0x20
		}
		if c != word[i] {
			return false
		}
	}
	return true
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
