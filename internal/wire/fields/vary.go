package fields

import "github.com/brisk/brisk/internal/mem"

// VaryByEncoding makes sure that the Vary field covers Accept-Encoding.
func (h *ResponseHeader) VaryByEncoding() { h.VaryBy("Accept-Encoding") }

// VaryBy makes sure that the Vary field covers token.
func (h *ResponseHeader) VaryBy(token string) {
	const name = "Vary"
	var last *Field
	for i := range h.Fields.All {
		if f := &h.Fields.All[i]; f.Is(name) {
			if list := mem.String(f.Value); HasToken(list, token) || HasToken(list, "*") {
				return
			}
			last = f
		}
	}
	switch {
	case last == nil:
		h.Fields.Append(Other, mem.Copy(&h.Arena, name), mem.Copy(&h.Arena, token))
	case len(last.Value) == 0:
		last.Value = mem.Copy(&h.Arena, token)
	default:
		room := h.Arena.Room(len(last.Value) + 1 + len(token))
		last.Value = h.Arena.Keep(append(append(append(room, last.Value...), ','), token...))
	}
}
