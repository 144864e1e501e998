package message

import (
	"bytes"
	"iter"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// cookies returns the list of pairs, into which the Cookie fields are moved on first use.
func (h *RequestHeader) cookies() *fields.List {
	head := h.head()
	pairs := head.SplitCookies(addCookies)
	if head.Verbatim {
		h.viewVerbatimCookies(pairs)
	}
	return pairs
}

// cookiesToChange is cookies for a caller that changes them.
func (h *RequestHeader) cookiesToChange() *fields.List {
	h.cookies()
	return h.head().CookieList()
}

// viewVerbatimCookies lists the pairs of the caller's own Cookie fields, which stay where they are.
func (h *RequestHeader) viewVerbatimCookies(list *fields.List) {
	list.Reset()
	for _, f := range h.head().Fields.All {
		if f.Is("cookie") {
			addCookies(list, f.Value)
		}
	}
}

func addCookies(list *fields.List, field []byte) {
	for name, value := range requestCookies(field) {
		list.Append(fields.Other, name, value)
	}
}

// cookieText returns the pairs as the value of one field.
func (h *RequestHeader) cookieText() []byte {
	if head := h.head(); len(head.Cookies()) > 0 && !head.Verbatim {
		return head.Show(head.AppendCookies(h.scratch()))
	}
	return nil
}

func findCookie(list *fields.List, name string) *fields.Field {
	for i := range list.All {
		if string(list.All[i].Name) == name {
			return &list.All[i]
		}
	}
	return nil
}

// Cookie returns the value of the first cookie with the given name, or nil.
func (h *RequestHeader) Cookie(key string) []byte {
	if pair := findCookie(h.cookies(), key); pair != nil {
		return pair.Value
	}
	return nil
}

// CookieBytes is Cookie for bytes.
func (h *RequestHeader) CookieBytes(key []byte) []byte { return h.Cookie(mem.String(key)) }

// SetCookie makes value the only cookie with the given name. CR, LF, NUL and ';' become spaces.
func (h *RequestHeader) SetCookie(key, value string) {
	list, arena := h.cookiesToChange(), &h.head().Arena
	pair := findCookie(list, key)
	if pair == nil {
		name := blankCookieBreaks(mem.Copy(arena, key))
		pair = findCookie(list, mem.String(name))
		if pair == nil {
			list.Append(fields.Other, name, blankCookieBreaks(mem.Copy(arena, value)))
			return
		}
	}
	if string(pair.Value) != value {
		pair.Value = blankCookieBreaks(mem.Copy(arena, value))
	}
	list.RemoveFunc(func(other *fields.Field) bool { return other != pair && bytes.Equal(other.Name, pair.Name) })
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
	h.cookiesToChange().RemoveFunc(func(pair *fields.Field) bool { return string(pair.Name) == key })
}

// DelCookieBytes is DelCookie for bytes.
func (h *RequestHeader) DelCookieBytes(key []byte) { h.DelCookie(mem.String(key)) }

// DelAllCookies removes every cookie.
func (h *RequestHeader) DelAllCookies() { h.cookiesToChange().Reset() }

// Cookies yields the name and value of each cookie. The loop must not change h.
func (h *RequestHeader) Cookies() iter.Seq2[[]byte, []byte] {
	return func(yield visitor) {
		for _, pair := range h.cookies().All {
			if !yield(pair.Name, pair.Value) {
				return
			}
		}
	}
}

// VisitAllCookie calls f with each cookie that Cookies yields.
func (h *RequestHeader) VisitAllCookie(f func(key, value []byte)) { h.Cookies()(always(f)) }
