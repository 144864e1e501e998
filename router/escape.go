package router

import (
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
)

// Paths are compared in a canonical form, in which only '/' and '%' within a segment stay escaped.
// A path without a '%' is canonical as it stands.

// appendCanonical reports false if path has a '%' that starts no escape.
func appendCanonical(dst, path []byte) (_ []byte, ok bool) {
	for i := 0; i < len(path); i++ {
		c := path[i]
		if c != '%' {
			dst = append(dst, c)
			continue
		}
		c, ok = bytesconv.Unescape(path[i:])
		switch {
		case !ok:
			return dst, false
		case c == '/':
			dst = append(dst, "%2F"...)
		case c == '%':
			dst = append(dst, "%25"...)
		default:
			dst = append(dst, c)
		}
		i += 2
	}
	return dst, true
}

// canonicalLiteral takes a segment with a malformed escape as plain text.
func canonicalLiteral(segment string) string {
	if _, err := url.PathUnescape(segment); err != nil {
		return strings.ReplaceAll(segment, "%", "%25")
	}
	canonical, _ := appendCanonical(nil, []byte(segment))
	return string(canonical)
}

// hidesDots reports whether a canonical path has a "." or ".." segment once it is wholly decoded.
func hidesDots(path string) bool {
	for segment := range strings.SplitSeq(path, "/") {
		for part := range strings.SplitSeq(segment, "%2F") {
			if part == "." || part == ".." {
				return true
			}
		}
	}
	return false
}

// decodeValues turns the canonical values of a match into plain text, in place.
func decodeValues(m *msgstate.Route) {
	for i, v := range m.Values {
		value := m.Path[v.Start:v.End]
		m.Values[i].End = v.Start + len(bytesconv.AppendUnquoted(value[:0], value))
	}
}

var plainInLocation = bytesconv.SetOf(bytesconv.Alphanumeric + "-._~!$&'()*+,;=:@/%")

// location returns a reference to a clean path on the same host. Browsers read "/\" as "//", so a backslash is escaped.
func location(path string, query []byte) []byte {
	var dst []byte
	for _, c := range mem.Bytes(path) {
		if plainInLocation[c] {
			dst = append(dst, c)
		} else {
			dst = bytesconv.AppendEscape(dst, c)
		}
	}
	if len(query) > 0 {
		dst = append(dst, '?')
	}
	for _, c := range query {
		if c < utf8.RuneSelf {
			dst = append(dst, c)
		} else { // a URI is ASCII, and clients differ in how they read anything else
			dst = bytesconv.AppendEscape(dst, c)
		}
	}
	return dst
}
