package message

import (
	"iter"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// Set makes value the only field with the given name.
//
// A Set-Cookie adds to the cookies that there are. A Content-Length that is no number is ignored,
// and so is Transfer-Encoding, which SetContentLength decides. So is Date, unless the server sends none of its own.
func (h *ResponseHeader) Set(key, value string) { h.storeField(key, value, replacing) }

// Add adds a field after any that have the same name. For Server, Content-Type,
// Content-Length and Date, of which a response has one each, it is Set.
func (h *ResponseHeader) Add(key, value string) { h.storeField(key, value, adding) }

// SetBytesK is Set for a name in bytes.
func (h *ResponseHeader) SetBytesK(key []byte, value string) { h.Set(mem.String(key), value) }

// SetBytesV is Set for a value in bytes.
func (h *ResponseHeader) SetBytesV(key string, value []byte) { h.Set(key, mem.String(value)) }

// SetBytesKV is Set for bytes.
func (h *ResponseHeader) SetBytesKV(key, value []byte) { h.Set(mem.String(key), mem.String(value)) }

// SetCanonical is SetBytesKV, for a name that is normalised already.
func (h *ResponseHeader) SetCanonical(key, value []byte) { h.SetBytesKV(key, value) }

// AddBytesK is Add for a name in bytes.
func (h *ResponseHeader) AddBytesK(key []byte, value string) { h.Add(mem.String(key), value) }

// AddBytesV is Add for a value in bytes.
func (h *ResponseHeader) AddBytesV(key string, value []byte) { h.Add(key, mem.String(value)) }

// AddBytesKV is Add for bytes.
func (h *ResponseHeader) AddBytesKV(key, value []byte) { h.Add(mem.String(key), mem.String(value)) }

func (h *ResponseHeader) storeField(name, value string, mode storeMode) {
	switch head, kind := h.head(), fields.KindOf(name); kind {
	case fields.Server, fields.ContentType:
		head.Put(kind, value)
	case fields.ContentEncoding:
		if mode == replacing {
			head.Put(kind, value)
		} else if value != "" {
			head.Add(&head.Fields, kind, kind.String(), value)
		}
	case fields.SetCookie:
		head.Fields.Append(kind, kind.Name(), head.Clean(value))
	case fields.Date:
		if head.NoDate {
			head.Put(kind, value)
		}
	default:
		h.store(kind, name, value, mode)
	}
}

// Peek returns the first value of the named field, or else of the trailer, or nil.
// For Set-Cookie it returns all the values, joined by "; ", and for Content-Encoding by ", ".
func (h *ResponseHeader) Peek(key string) []byte {
	head := h.head()
	var value []byte
	switch kind := fields.KindOf(key); kind {
	case fields.Other:
		value = head.Get(&head.Fields, kind, key)
	case fields.ContentType:
		return h.ContentType()
	case fields.ContentEncoding:
		return h.ContentEncoding()
	case fields.Server:
		return h.Server()
	case fields.SetCookie:
		return h.joinedCookies()
	default:
		value = h.peek(kind, key)
	}
	if value == nil && len(head.Trailers.All) > 0 {
		return h.PeekTrailer(key)
	}
	return value
}

// PeekBytes is Peek for bytes.
func (h *ResponseHeader) PeekBytes(key []byte) []byte { return h.Peek(mem.String(key)) }

// PeekCanonical is PeekBytes, for a name that is normalised already.
func (h *ResponseHeader) PeekCanonical(key []byte) []byte { return h.PeekBytes(key) }

// PeekAll returns every value of the named field and trailer. The next call that returns such a list reuses it.
func (h *ResponseHeader) PeekAll(key string) [][]byte {
	const single = fields.ResponseSlots &^ (1<<fields.SetCookie | 1<<fields.ContentEncoding)
	head, kind := h.head(), fields.KindOf(key)
	if kind == fields.SetCookie || kind == fields.ContentEncoding {
		return h.peekAll(kind, "", nil, single)
	}
	return head.AppendValues(h.peekAll(kind, key, h.Peek(key), single), &head.Trailers, fields.Other, key)
}

// Del removes every field and trailer with the given name.
func (h *ResponseHeader) Del(key string) { h.del(fields.KindOf(key), key, fields.ResponseSlots) }

// DelBytes is Del for bytes.
func (h *ResponseHeader) DelBytes(key []byte) { h.Del(mem.String(key)) }

// All yields each field: Content-Length, Content-Type, Content-Encoding, Server, Set-Cookie and Trailer first,
// and then the others in their order. The loop must not change h.
func (h *ResponseHeader) All() iter.Seq2[[]byte, []byte] {
	return func(yield visitor) { h.visit(yield) }
}

func (h *ResponseHeader) visit(yield visitor) {
	if !visitSlot(yield, fields.ContentLength, h.lengthText()) ||
		!visitSlot(yield, fields.ContentType, h.ContentType()) ||
		!h.visitEach(yield, fields.ContentEncoding) ||
		!visitSlot(yield, fields.Server, h.Server()) ||
		!h.visitEach(yield, fields.SetCookie) {
		return
	}
	if visitSlot(yield, fields.Trailer, h.trailerText()) {
		h.visitListed(yield, fields.ResponseSlots)
	}
}

// visitEach passes on every field of a kind, and reports whether the loop goes on.
func (h *ResponseHeader) visitEach(yield visitor, kind fields.Kind) bool {
	for _, f := range h.head().Fields.All {
		if f.Kind == kind && !yield(kind.Name(), f.Value) {
			return false
		}
	}
	return true
}

// VisitAll calls f with each field that All yields.
func (h *ResponseHeader) VisitAll(f func(key, value []byte)) { h.visit(always(f)) }

// Len returns how many fields All yields.
func (h *ResponseHeader) Len() int {
	n := 0
	h.VisitAll(func(_, _ []byte) { n++ })
	return n
}

// PeekKeys returns the name of each field that All yields. The next call that returns such a list reuses it.
func (h *ResponseHeader) PeekKeys() [][]byte {
	scratch := h.head().Scratch()
	scratch.Values = scratch.Values[:0]
	h.VisitAll(func(key, _ []byte) { scratch.Values = append(scratch.Values, key) })
	return scratch.Values
}
