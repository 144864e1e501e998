package message

import (
	"bytes"
	"iter"
	"slices"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// cookies returns the list of pairs, into which the Cookie fields are moved on first use.
func (h *RequestHeader) cookies() *[]fields.CookiePair {
	head := h.head()
	pairs := head.SplitCookies(appendCookiePairs)
	if head.Verbatim { // the caller's own Cookie fields stay where they are
		*pairs = (*pairs)[:0]
		for _, f := range head.Fields.All {
			if f.Is("cookie") {
				*pairs = appendCookiePairs(*pairs, f.Value)
			}
		}
	}
	return pairs
}

// cookieText returns the pairs as the value of one field.
func (h *RequestHeader) cookieText() []byte {
	if head := h.head(); len(head.Cookies()) > 0 && !head.Verbatim {
		return head.Show(head.AppendCookies(h.scratch()))
	}
	return nil
}

// Cookie returns the value of the first cookie with the given name, without its quotes, or nil.
// A value with a quote or a backslash inside is malformed. It is passed over, but stays in the Cookie field.
func (h *RequestHeader) Cookie(key string) []byte {
	pairs := *h.cookies()
	for i := range pairs {
		if pair := &pairs[i]; string(pair.Name) == key && !pair.Hidden {
			return pair.Value
		}
	}
	return nil
}

// CookieBytes is Cookie for bytes.
func (h *RequestHeader) CookieBytes(key []byte) []byte { return h.Cookie(mem.String(key)) }

// SetCookie makes value the only cookie with the given name, and leaves the others as they came.
// CR, LF, NUL and ';' become spaces.
func (h *RequestHeader) SetCookie(key, value string) {
	pairs, head := h.cookies(), h.head()
	name := mem.Bytes(key)
	if slices.ContainsFunc(name, func(c byte) bool { return cookieBreaks[c] }) {
		name = blankCookieBreaks(mem.Copy(&head.Arena, key))
	}
	named := func(pair fields.CookiePair) bool { return bytes.Equal(pair.Name, name) }
	found := false
	head.RemoveCookies(func(pair fields.CookiePair) (drop bool) {
		if named(pair) {
			drop, found = found || pair.Hidden, found || !pair.Hidden
		}
		return drop
	})
	if !found {
		*pairs = append(*pairs, fields.CookiePair{Name: mem.Copy(&head.Arena, name), Value: blankCookieBreaks(mem.Copy(&head.Arena, value))})
	} else if pair := &(*pairs)[slices.IndexFunc(*pairs, named)]; string(pair.Value) != value {
		*pair = fields.CookiePair{Name: pair.Name, Value: blankCookieBreaks(mem.Copy(&head.Arena, value))}
	}
}

// SetCookieBytesK is SetCookie for a name in bytes.
func (h *RequestHeader) SetCookieBytesK(key []byte, value string) {
	h.SetCookie(mem.String(key), value)
}

// SetCookieBytesKV is SetCookie for bytes.
func (h *RequestHeader) SetCookieBytesKV(key, value []byte) {
	h.SetCookie(mem.String(key), mem.String(value))
}

// DelCookie removes every cookie with the given name.
func (h *RequestHeader) DelCookie(key string) {
	h.cookies()
	h.head().RemoveCookies(func(pair fields.CookiePair) bool { return string(pair.Name) == key })
}

// DelCookieBytes is DelCookie for bytes.
func (h *RequestHeader) DelCookieBytes(key []byte) { h.DelCookie(mem.String(key)) }

// DelAllCookies removes every cookie.
func (h *RequestHeader) DelAllCookies() {
	pairs := h.cookies()
	*pairs = (*pairs)[:0]
}

// Cookies yields the name and value of each cookie. The loop must not change h.
func (h *RequestHeader) Cookies() iter.Seq2[[]byte, []byte] {
	return func(yield visitor) {
		for _, pair := range *h.cookies() {
			if !pair.Hidden && !yield(pair.Name, pair.Value) {
				return
			}
		}
	}
}

// VisitAllCookie calls f with each cookie that Cookies yields.
func (h *RequestHeader) VisitAllCookie(f func(key, value []byte)) { h.Cookies()(always(f)) }
