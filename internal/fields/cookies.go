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
func (h *RequestHeader) CookieList() *List { return &h.needRare().cookies }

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
