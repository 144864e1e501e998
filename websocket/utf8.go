package websocket

import "unicode/utf8"

var errNotUTF8 error = CloseError{"text that is not UTF-8", StatusInvalidFramePayloadData}

// A textChecker validates UTF-8 that comes in pieces.
type textChecker struct {
	partial [utf8.UTFMax]byte // the start of a character that the last piece left open
	n       int
}

// add reports whether the text so far, with p, can still become valid.
func (t *textChecker) add(p []byte) bool {
	for t.n > 0 && len(p) > 0 {
		t.partial[t.n], p = p[0], p[1:]
		t.n++
		if utf8.FullRune(t.partial[:t.n]) {
			if !utf8.Valid(t.partial[:t.n]) {
				return false
			}
			t.n = 0
		}
	}
	// FullRune is true for a start that nothing could complete, so Valid gets to see those.
	for i := len(p) - 1; i >= 0 && i > len(p)-utf8.UTFMax; i-- {
		if !utf8.FullRune(p[i:]) {
			t.n = copy(t.partial[:], p[i:])
			return utf8.Valid(p[:i])
		}
	}
	return utf8.Valid(p)
}

func (t *textChecker) whole() bool { return t.n == 0 }
