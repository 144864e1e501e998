// Package hostname finds what belongs to a host's name, for requests and for TLS handshakes.
// It imports only the standard library.
package hostname

import (
	"errors"
	"net/netip"
	"strings"
)

// Any is the pattern that matches every name.
const Any = "*"

// Pattern returns a name, an IP address, "*.name" or "*" in the form that a Table takes:
// in lower case, with no final dot, and with brackets around an IPv6 address.
func Pattern(text string) (string, error) {
	if ip, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil && ip.Is6() {
		return "[" + ip.String() + "]", nil
	}
	pattern := strings.TrimSuffix(strings.ToLower(text), ".")
	for label := range strings.SplitSeq(strings.TrimPrefix(pattern, "*."), ".") {
		if pattern != Any && (label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "") {
			return "", errors.New("give a name such as example.com or *.example.com, with no scheme, port or path")
		}
	}
	return pattern, nil
}

// A Table maps patterns to values. The zero value is empty. Once it is filled, any goroutine may call Find.
type Table[T any] struct {
	exact, bySuffix map[string]T
}

// Add reports false, and changes nothing, if the table has that result of Pattern already.
func (t *Table[T]) Add(pattern string, value T) bool {
	if t.exact == nil {
		t.exact, t.bySuffix = map[string]T{}, map[string]T{}
	}
	values := t.exact
	key, isSuffix := strings.CutPrefix(pattern, "*")
	if isSuffix {
		values = t.bySuffix
	}
	_, taken := values[key]
	if !taken {
		values[key] = value
	}
	return !taken
}

// Find returns the value of the closest pattern for a name in lower case. "*.a" matches "b.a" and "c.b.a", and not "a".
func (t *Table[T]) Find(name string) (value T, ok bool) {
	if value, ok = t.exact[name]; ok {
		return value, true
	}
	for i := 1; i < len(name); i++ {
		if name[i] == '.' && len(name)-i <= maxName {
			if value, ok = t.bySuffix[name[i:]]; ok {
				return value, true
			}
		}
	}
	value, ok = t.bySuffix[""]
	return value, ok
}

// maxName is the longest name in the DNS. It keeps the search linear in the length of what a peer sends.
const maxName = 253
