package fields

import "github.com/brisk/brisk/internal/mem"

// maxKeptText is the largest scratch buffer that survives a reset.
const maxKeptText = 16 << 10

// rareState is what most messages never need, kept apart so that they do not pay to reset it.
type rareState struct {
	cookies   []CookiePair // a request's, once they are taken out of its Cookie fields
	announced List         // the names in the Trailer field
	scratch   Scratch
	shown     []byte // the latest result of Show
}

// Scratch is space for a result that lasts until the next call.
type Scratch struct {
	Text     []byte
	Values   [][]byte
	Received List
	Visited  int // while a loop is over several Set-Cookie fields: one more than the index of its field
}

// needRare returns the rare state, which it makes on first use.
func (h *Header) needRare() *rareState {
	if h.rare == nil {
		h.rare = new(rareState)
	}
	return h.rare
}

func (r *rareState) clear() {
	if cap(r.cookies) > maxKeptFields {
		r.cookies = nil
	}
	r.cookies = r.cookies[:0]
	r.announced.Reset()
	r.shown = nil
	if s := &r.scratch; cap(s.Text) > maxKeptText || cap(s.Values) > maxKeptFields {
		s.Text, s.Values = nil, nil
	}
}

// Scratch returns the header's scratch space.
func (h *Header) Scratch() *Scratch { return &h.needRare().scratch }

// Show returns a copy of text, which was appended to Scratch().Text[:0], that is valid until Clear.
// Showing the same text again uses no more memory.
func (h *Header) Show(text []byte) []byte {
	r := h.needRare()
	r.scratch.Text = text
	if string(r.shown) != string(text) {
		r.shown = mem.Copy(&h.Arena, text)
	}
	return r.shown
}
