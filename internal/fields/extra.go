package fields

import (
	"bytes"

	"github.com/brisk/brisk/internal/mem"
)

// maxKeptText is the largest scratch buffer that survives a reset.
const maxKeptText = 16 << 10

// Extra is the state that most messages never need, kept apart so that they do not pay to reset it.
type Extra struct {
	Cookies   List // a request's pairs, once they are taken out of its Cookie fields
	announced List // the names in the Trailer field

	// Scratch space, for a result that lasts until the next call.
	Text     []byte
	Values   [][]byte
	Received List

	shown []byte // the latest result of Show
}

// Extra returns the header's rarely used state.
func (h *Header) Extra() *Extra {
	if h.extra == nil {
		h.extra = new(Extra)
	}
	return h.extra
}

func (e *Extra) clear() {
	e.Cookies.Reset()
	e.announced.Reset()
	e.shown = nil
	if cap(e.Text) > maxKeptText || cap(e.Values) > maxKeptFields {
		e.Text, e.Values = nil, nil
	}
}

// Show returns a copy of text, which was appended to Extra().Text[:0], that is valid until Clear.
// Showing the same text again uses no more memory.
func (h *Header) Show(text []byte) []byte {
	e := h.Extra()
	e.Text = text
	if string(e.shown) != string(text) {
		e.shown = mem.Copy(&h.Arena, text)
	}
	return e.shown
}

// Cookies returns the pairs that were taken out of the Cookie fields, or set one by one.
func (h *RequestHeader) Cookies() []Field {
	if h.extra == nil {
		return nil
	}
	return h.extra.Cookies.All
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
