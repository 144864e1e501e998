package fields

import "strings"

// ByteSet is a set of bytes with a one-load membership test.
type ByteSet [256]bool

// NewByteSet returns the set of the ASCII letters and digits and the bytes of extra.
func NewByteSet(extra string) (set ByteSet) {
	for _, c := range []byte("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789" + extra) {
		set[c] = true
	}
	return set
}

// Skip returns the index of the first byte of b, from i on, that is not in the set, or len(b).
func (set *ByteSet) Skip(b []byte, i int) int {
	for uint(i) < uint(len(b)) && set[b[i]] {
		i++
	}
	return i
}

// Token is what methods and field names are made of (RFC 9110, 5.6.2).
var Token = NewByteSet("!#$%&'*+-.^_`|~")

// EqualFold reports whether a and b differ only in the case of ASCII letters.
func EqualFold(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) {
		if x, y := a[i], b[i]; x != y && (x^y != 0x20 || (x|0x20)-'a' > 'z'-'a') {
			return false
		}
	}
	return true
}

// HasToken reports whether a comma-separated list has token among its elements, in any case.
func HasToken(list, token string) bool {
	if len(list) <= len(token) {
		return list == token || EqualFold(list, token)
	}
	for len(list) >= len(token) {
		var element string
		element, list, _ = strings.Cut(list, ",")
		if EqualFold(TrimSpace(element), token) {
			return true
		}
	}
	return false
}

// TrimSpace removes the spaces and tabs around s.
func TrimSpace(s string) string {
	for s != "" && IsSpace(s[0]) {
		s = s[1:]
	}
	for s != "" && IsSpace(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return s
}

// IsSpace reports whether c is a space or a tab.
func IsSpace(c byte) bool { return c == ' ' || c == '\t' }
