package message

import (
	"bytes"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/wire/fields"
)

// appendCookiePairs appends the pairs of a Cookie field such as "a=b; c=d", as parts of field that have no spare capacity.
func appendCookiePairs(pairs []fields.CookiePair, field []byte) []fields.CookiePair {
	field = bytesconv.TrimBlanks(field)
	for follows, more := false, len(field) > 0; more; follows = true {
		text := field
		end := bytes.IndexByte(field, ';')
		if more = end >= 0; more {
			text, field = field[:end:end], field[end+1:]
		}
		name, value := splitCookiePair(text)
		hidden := len(name)+len(value) == 0 || !isCookieValue(value)
		pairs = append(pairs, fields.CookiePair{Name: name, Value: value, Text: text, Follows: follows, Hidden: hidden})
	}
	return pairs
}

// setCookieName returns the name of the cookie in a Set-Cookie value, as a part of it.
func setCookieName(field []byte) []byte {
	name, _, _ := cutCookiePair(field)
	return name
}

// cutCookiePair is splitCookiePair for what comes before the first ';' of b.
func cutCookiePair(b []byte) (name, value, rest []byte) {
	if end := bytes.IndexByte(b, ';'); end >= 0 {
		b, rest = b[:end], b[end+1:]
	}
	name, value = splitCookiePair(b)
	return name, value, rest
}

// splitCookiePair drops the blanks around the name and the value, and the quotes around the value.
// A pair with no '=' is a value with no name.
func splitCookiePair(b []byte) (name, value []byte) {
	equals := bytes.IndexByte(b, '=')
	name, value = bytesconv.TrimBlanks(b[:max(equals, 0)]), bytesconv.TrimBlanks(b[equals+1:])
	if last := len(value) - 1; last > 0 && value[0] == '"' && value[last] == '"' {
		value = value[1:last:last]
	}
	return name, value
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
