package message

import (
	"bufio"
	"iter"
	"slices"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

// SetTrailer is AddTrailer, but also withdraws every other name.
func (h *header) SetTrailer(trailer string) error {
	h.common().Withdraw(trailer)
	return h.AddTrailer(trailer)
}

// SetTrailerBytes is SetTrailer for bytes.
func (h *header) SetTrailerBytes(trailer []byte) error { return h.SetTrailer(mem.String(trailer)) }

// AddTrailer announces a comma-separated list of names in the Trailer field. Fields with those names,
// set before or after, are sent after a chunked body instead of in the header.
//
// It returns ErrBadTrailer, and announces the others, if a name is invalid, is beyond the limit of 128,
// or is one that frames, routes, authenticates or describes the message, such as Content-Length, Host,
// Authorization, Cookie, Content-Type or X-Forwarded-For.
func (h *header) AddTrailer(trailer string) error {
	if !h.common().Announce(trailer) {
		return ErrBadTrailer
	}
	return nil
}

// AddTrailerBytes is AddTrailer for bytes.
func (h *header) AddTrailerBytes(trailer []byte) error { return h.AddTrailer(mem.String(trailer)) }

// Trailers yields the names of the trailers that are announced or were received.
func (h *header) Trailers() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, f := range h.common().TrailerNames() {
			if !yield(f.Name) {
				return
			}
		}
	}
}

// VisitAllTrailer calls f with each name that Trailers yields.
func (h *header) VisitAllTrailer(f func(value []byte)) {
	for name := range h.Trailers() {
		f(name)
	}
}

// PeekTrailerKeys returns what Trailers yields. The next call that returns such a list reuses it.
func (h *header) PeekTrailerKeys() [][]byte {
	scratch := h.common().Scratch()
	scratch.Values = slices.AppendSeq(scratch.Values[:0], h.Trailers())
	return scratch.Values
}

// PeekTrailer returns the first trailer with the given name, or nil. It never returns a field of the header.
// Received trailers are there once the body has been read.
func (h *header) PeekTrailer(key string) []byte {
	c := h.common()
	c.TrailerNames()
	return c.Get(&c.Trailers, fields.Other, key)
}

// PeekAllTrailer returns every trailer with the given name. The next call that returns such a list reuses it.
func (h *header) PeekAllTrailer(key string) [][]byte {
	c := h.common()
	c.TrailerNames()
	scratch := c.Scratch()
	scratch.Values = c.AppendValues(scratch.Values[:0], &c.Trailers, fields.Other, key)
	return scratch.Values
}

// TrailerHeader returns the trailer section as it is sent, with its empty last line.
func (h *header) TrailerHeader() []byte {
	return h.common().Show(http1.AppendTrailers(h.scratch(), h.common()))
}

// ReadTrailer reads the trailer section that follows the last chunk of a body, of up to 64 KB or the size
// of r's buffer. It drops the fields that AddTrailer would refuse, and fails on those that frame a message.
// It returns io.EOF if r has ended.
func (h *header) ReadTrailer(r *bufio.Reader) error {
	return whileReading(ErrReadingResponseTrailer, msgstate.ReadTrailers(h.common(), r, max(r.Size(), msgstate.MaxRequestHead)))
}

// trailerText returns the value of the Trailer field.
func (h *header) trailerText() []byte {
	c := h.common()
	if !c.HasTrailers() {
		return nil
	}
	return c.Show(c.AppendTrailerNames(h.scratch()))
}
