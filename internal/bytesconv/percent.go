package bytesconv

const unreserved = Alphanumeric + "-._~"

var (
	plainInArg  = SetOf(unreserved)
	plainInPath = SetOf(unreserved + "$&+,/:;=@")
)

// AppendQuotedArg appends src encoded as a name or value of a query or form. A space becomes '+'.
func AppendQuotedArg(dst, src []byte) []byte {
	for _, c := range src {
		switch {
		case plainInArg[c]:
			dst = append(dst, c)
		case c == ' ':
			dst = append(dst, '+')
		default:
			dst = AppendEscape(dst, c)
		}
	}
	return dst
}

// AppendQuotedPath appends src encoded as a path, whose slashes stay.
func AppendQuotedPath(dst, src []byte) []byte {
	for {
		n := plainInPath.Skip(src, 0)
		dst = append(dst, src[:n]...)
		if n == len(src) {
			return dst
		}
		dst, src = AppendEscape(dst, src[n]), src[n+1:]
	}
}

// IsPlainPath reports whether AppendQuotedPath would leave b as it is.
func IsPlainPath(b []byte) bool { return plainInPath.HasAll(b) }

// AppendQuotedControls appends src with only its control characters encoded.
func AppendQuotedControls(dst, src []byte) []byte {
	start := 0
	for i, c := range src {
		if IsControl(c) {
			dst, start = AppendEscape(append(dst, src[start:i]...), c), i+1
		}
	}
	return append(dst, src[start:]...)
}

// AppendEscape appends c as a '%' and two hexadecimal digits.
func AppendEscape(dst []byte, c byte) []byte {
	const hex = "0123456789ABCDEF"
	return append(dst, '%', hex[c>>4], hex[c&15])
}

// AppendUnquotedArg appends src with its escapes decoded and '+' read as a space.
// A '%' that starts no escape stands for itself. With dst = src[:0] it decodes in place.
func AppendUnquotedArg(dst, src []byte) []byte { return appendUnquoted(dst, src, ' ') }

// AppendUnquoted is AppendUnquotedArg for the parts of a URI in which '+' stands for itself.
func AppendUnquoted(dst, src []byte) []byte { return appendUnquoted(dst, src, '+') }

func appendUnquoted(dst, src []byte, plus byte) []byte {
	for i := 0; i < len(src); i++ {
		c := src[i]
		switch c {
		case '+':
			c = plus
		case '%':
			if len(src)-i < 3 {
				return append(dst, src[i:]...) // cut short: programs expect the rest as it stands
			}
			if decoded, ok := Unescape(src[i:]); ok {
				c, i = decoded, i+2
			}
		}
		dst = append(dst, c)
	}
	return dst
}

// Unescape decodes the escape at the start of b, a '%' and two hexadecimal digits.
func Unescape(b []byte) (c byte, ok bool) {
	if len(b) < 3 || b[0] != '%' {
		return 0, false
	}
	high, low := HexValue(b[1]), HexValue(b[2])
	return high<<4 | low, high|low < 16
}

// HexValue returns 16 for what is no hexadecimal digit.
func HexValue(c byte) byte {
	switch {
	case c-'0' < 10:
		return c - '0'
	case (c|0x20)-'a' < 6:
		return (c | 0x20) - 'a' + 10
	}
	return 16
}
