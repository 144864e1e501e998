package fields

import (
	"strings"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
)

// Token is what methods and field names are made of (RFC 9110, 5.6.2).
var Token = bytesconv.SetOf(bytesconv.Alphanumeric + "!#$%&'*+-.^_`|~")

// IsToken reports whether s can be the name of a field, a method or a cookie.
func IsToken(s string) bool { return s != "" && Token.HasAll(mem.Bytes(s)) }

var schemeBytes = bytesconv.SetOf(bytesconv.Alphanumeric + "+-.")

// SchemeLen returns how many bytes at the start of b could be the scheme of a URI (RFC 3986, 3.1).
func SchemeLen(b []byte) int {
	if len(b) == 0 || (b[0]|0x20)-'a' >= 26 {
		return 0
	}
	return schemeBytes.Skip(b, 0)
}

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

// HasPrefixFold reports whether s starts with prefix, in any case.
func HasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && EqualFold(s[:len(prefix)], prefix)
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

// CutUnquoted splits s around the first separator that is outside a quoted string (RFC 9110, 5.6.4).
func CutUnquoted(s string, separator byte) (before, after string) {
	quoted := false
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\' && quoted:
			i++
		case c == separator && !quoted:
			return s[:i], s[i+1:]
		}
	}
	return s, ""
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

// IsURLEncoded reports whether a Content-Type is that of a urlencoded form.
func IsURLEncoded(contentType string) bool {
	return HasPrefixFold(contentType, "application/x-www-form-urlencoded")
}
