package fields

import (
	"bytes"
)

// Cookies returns the pairs that were taken out of the Cookie fields, or set one by one.
func (h *RequestHeader) Cookies() []Field {
	if h.rare == nil {
		return nil
	}
	return h.rare.cookies.All
}

// CookieList is Cookies, for changing them.
func (h *RequestHeader) CookieList() *List {
	h.needRare().forgetCookieFields()
	return &h.rare.cookies
}

// SplitCookies has split move the pairs of each Cookie field to Cookies, which it returns for reading.
func (h *RequestHeader) SplitCookies(split func(pairs *List, field []byte)) *List {
	r := h.needRare()
	if !h.Fields.Has(Cookie) {
		return &r.cookies
	}
	first := len(r.cookies.All) == 0
	r.forgetCookieFields()
	for i := range h.Fields.All {
		if f := &h.Fields.All[i]; f.Kind == Cookie {
			split(&r.cookies, f.Value)
			if first {
				r.cookieFields = append(r.cookieFields, f.Value)
			}
		}
	}
	h.Fields.Remove(Cookie)
	return &r.cookies
}

// SplitCookieFields returns the fields that Cookies came from, unless a pair has been changed since.
// They have what splitting loses: quotes, and pairs that are not well formed.
func (h *RequestHeader) SplitCookieFields() [][]byte {
	if h.rare == nil {
		return nil
	}
	return h.rare.cookieFields
}

func (r *rareState) forgetCookieFields() {
	clear(r.cookieFields)
	r.cookieFields = r.cookieFields[:0]
}

// AppendCookies appends Cookies as the value of one field.
func (h *RequestHeader) AppendCookies(dst []byte) []byte {
	pairs := h.Cookies()
	for i := range pairs {
		pair := &pairs[i]
		if i > 0 {
			dst = append(dst, "; "...)
		}
		if len(pair.Name) > 0 || bytes.IndexByte(pair.Value, '=') >= 0 { // else the value would pose as a name
			dst = append(append(dst, pair.Name...), '=')
		}
		dst = append(dst, pair.Value...)
	}
	return dst
}
