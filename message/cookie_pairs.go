package message

import (
	"bytes"
	"iter"

	"github.com/brisk/brisk/internal/bytesconv"
)

// requestCookies yields the pairs of a Cookie field such as "a=b; c=d", as parts of field that have
// no spare capacity. It skips those that are empty or whose value is invalid.
func requestCookies(field []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for rest := field; len(rest) > 0; {
			var name, value []byte
			name, value, rest = cutCookiePair(rest)
			if len(name)+len(value) > 0 && isCookieValue(value) && !yield(name, value) {
				return
			}
		}
	}
}

// setCookieName returns the name of the cookie in a Set-Cookie value, as a part of it.
func setCookieName(field []byte) []byte {
	name, _, _ := cutCookiePair(field)
	return name
}

// cutCookiePair splits b after its first ';'. A pair with no '=' is a value with no name.
// Blanks around both are dropped, and so are quotes around the value.
func cutCookiePair(b []byte) (name, value, rest []byte) {
	if end := bytes.IndexByte(b, ';'); end >= 0 {
		b, rest = b[:end], b[end+1:]
	}
	equals := bytes.IndexByte(b, '=')
	name, value = bytesconv.TrimBlanks(b[:max(equals, 0)]), bytesconv.TrimBlanks(b[equals+1:])
	if last := len(value) - 1; last > 0 && value[0] == '"' && value[last] == '"' {
		value = value[1:last:last]
	}
	return name, value, rest
}

func isCookieValue(b []byte) bool {
	return bytes.IndexByte(b, '"') < 0 && bytes.IndexByte(b, '\\') < 0
}

var cookieBreaks = bytesconv.SetOf("\r\n\x00;")

// blankCookieBreaks turns whatever would end a cookie's pair, or its field, into spaces, in place.
func blankCookieBreaks(b []byte) []byte {
	for i, c := range b {
		if cookieBreaks[c] {
			b[i] = ' '
		}
	}
	return b
}
