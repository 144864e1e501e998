package message

import (
	"iter"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

// Set makes value the only field with the given name.
//
// A Cookie adds to the cookies that there are. A Content-Length that is no number is ignored,
// and so is Transfer-Encoding, which SetContentLength decides.
func (h *RequestHeader) Set(key, value string) { h.storeField(key, value, replacing) }

// Add adds a field after any that have the same name. For Host, User-Agent, Content-Type
// and Content-Length, of which a request has one each, it is Set.
func (h *RequestHeader) Add(key, value string) { h.storeField(key, value, adding) }

// SetBytesK is Set for a name in bytes.
func (h *RequestHeader) SetBytesK(key []byte, value string) { h.Set(mem.String(key), value) }

// SetBytesV is Set for a value in bytes.
func (h *RequestHeader) SetBytesV(key string, value []byte) { h.Set(key, mem.String(value)) }

// SetBytesKV is Set for bytes.
func (h *RequestHeader) SetBytesKV(key, value []byte) { h.Set(mem.String(key), mem.String(value)) }

// SetCanonical is SetBytesKV, for a name that is normalised already.
func (h *RequestHeader) SetCanonical(key, value []byte) { h.SetBytesKV(key, value) }

// AddBytesK is Add for a name in bytes.
func (h *RequestHeader) AddBytesK(key []byte, value string) { h.Add(mem.String(key), value) }

// AddBytesV is Add for a value in bytes.
func (h *RequestHeader) AddBytesV(key string, value []byte) { h.Add(key, mem.String(value)) }

// AddBytesKV is Add for bytes.
func (h *RequestHeader) AddBytesKV(key, value []byte) { h.Add(mem.String(key), mem.String(value)) }

func (h *RequestHeader) storeField(name, value string, mode storeMode) {
	switch head, kind := h.head(), fields.KindOf(name); {
	case kind != fields.Other && head.Verbatim:
		h.storeVerbatim(kind, name, value, mode)
	case fields.RequestSlots.Has(kind):
		head.Put(kind, value)
	case kind == fields.Cookie:
		pairs := h.cookies()
		*pairs = appendCookiePairs(*pairs, head.Clean(value))
	default:
		h.store(kind, name, value, mode)
	}
}

// storeVerbatim keeps a field's spelling and place. The framing fields still decide the length.
func (h *RequestHeader) storeVerbatim(kind fields.Kind, name, value string, mode storeMode) {
	head := h.head()
	switch length, err := ParseUint(mem.Bytes(value)); {
	case kind == fields.ContentLength && err == nil:
		head.Length, head.Sized = length, true
		head.Set(&head.Fields, kind, name, value)
	case kind == fields.TransferEncoding && fields.EqualFold(value, "chunked"):
		head.Length = fields.Chunked
		head.Set(&head.Fields, kind, name, value)
	case kind == fields.TransferEncoding && head.Length != fields.Chunked:
		head.Fields.Append(kind, kind.Name(), head.Clean(value)) // PeekAll shows it, but it is never sent
	case fields.VerbatimKinds.Has(kind):
		h.store(fields.Other, name, value, mode)
	default:
		h.store(kind, name, value, mode)
	}
}

// kindOf returns the kind under which a field of the given name is stored.
func (h *RequestHeader) kindOf(name string) fields.Kind {
	kind := fields.KindOf(name)
	if h.head().Verbatim && fields.VerbatimKinds.Has(kind) {
		return fields.Other
	}
	return kind
}

// Peek returns the first value of the named field, or nil.
// It does not return a trailer that was received: use PeekTrailer for those.
func (h *RequestHeader) Peek(key string) []byte {
	head := h.head()
	var value []byte
	switch kind := h.kindOf(key); {
	case kind == fields.Other:
		value = head.Get(&head.Fields, kind, key)
	case fields.RequestSlots.Has(kind):
		return head.Fields.Last(kind)
	case kind == fields.Cookie && len(head.Cookies()) > 0:
		return h.cookieText()
	default:
		value = h.peek(kind, key)
	}
	if value == nil && len(head.Trailers.All) > 0 {
		if i := head.Find(&head.Trailers, 0, fields.Other, key); i >= 0 && head.Trailers.All[i].Local {
			return head.Trailers.All[i].Value
		}
	}
	return value
}

// PeekBytes is Peek for bytes.
func (h *RequestHeader) PeekBytes(key []byte) []byte { return h.Peek(mem.String(key)) }

// PeekCanonical is PeekBytes, for a name that is normalised already.
func (h *RequestHeader) PeekCanonical(key []byte) []byte { return h.PeekBytes(key) }

// PeekAll returns every value of the named field. The next call that returns such a list reuses it.
func (h *RequestHeader) PeekAll(key string) [][]byte {
	head, single := h.head(), fields.RequestSlots
	if len(head.Cookies()) > 0 {
		single |= 1 << fields.Cookie
	}
	kind := h.kindOf(key)
	values := h.peekAll(kind, key, h.Peek(key), single)
	if kind == fields.TransferEncoding && len(values) == 0 {
		return head.AppendValues(values, &head.Fields, kind, key) // from storeVerbatim
	}
	for i := head.Find(&head.Trailers, 0, fields.Other, key); i >= 0; i = head.Find(&head.Trailers, i+1, fields.Other, key) {
		if f := &head.Trailers.All[i]; f.Local {
			values = append(values, f.Value)
		}
	}
	return values
}

// Del removes every field and trailer with the given name.
func (h *RequestHeader) Del(key string) {
	kind := fields.KindOf(key)
	if fields.VerbatimKinds.Has(kind) {
		h.del(fields.Other, key, 0)
	}
	if kind == fields.Cookie {
		h.DelAllCookies()
	}
	h.del(kind, key, fields.RequestSlots)
}

// DelBytes is Del for bytes.
func (h *RequestHeader) DelBytes(key []byte) { h.Del(mem.String(key)) }

// All yields each field: Host, Content-Length, Content-Type, User-Agent, Trailer and Cookie first,
// and then the others in their order. The loop must not change h.
func (h *RequestHeader) All() iter.Seq2[[]byte, []byte] {
	return func(yield visitor) { h.visit(yield) }
}

func (h *RequestHeader) visit(yield visitor) {
	h.cookies()
	if visitSlot(yield, fields.Host, h.slot(fields.Host)) &&
		visitSlot(yield, fields.ContentLength, h.lengthText()) &&
		visitSlot(yield, fields.ContentType, h.slot(fields.ContentType)) &&
		visitSlot(yield, fields.UserAgent, h.slot(fields.UserAgent)) &&
		visitSlot(yield, fields.Trailer, h.trailerText()) &&
		visitSlot(yield, fields.Cookie, h.cookieText()) {
		h.visitListed(yield, fields.RequestSlots)
	}
}

// slot returns a field that has a place of its own, if it is to be sent.
func (h *RequestHeader) slot(kind fields.Kind) []byte {
	if h.head().Verbatim {
		return nil
	}
	return h.head().Fields.Last(kind)
}

// VisitAll calls f with each field that All yields.
func (h *RequestHeader) VisitAll(f func(key, value []byte)) { h.visit(always(f)) }

// Len returns how many fields All yields.
func (h *RequestHeader) Len() int {
	n := 0
	h.VisitAll(func(_, _ []byte) { n++ })
	return n
}

// PeekKeys returns the name of each field that All yields. The next call that returns such a list reuses it.
func (h *RequestHeader) PeekKeys() [][]byte {
	scratch := h.head().Scratch()
	scratch.Values = scratch.Values[:0]
	h.VisitAll(func(key, _ []byte) { scratch.Values = append(scratch.Values, key) })
	return scratch.Values
}

// AllInOrder yields each field as it was received, whatever has been set or deleted since.
// It yields nothing if h was not parsed.
func (h *RequestHeader) AllInOrder() iter.Seq2[[]byte, []byte] {
	return func(yield visitor) { h.visitReceived(yield) }
}

func (h *RequestHeader) visitReceived(yield visitor) {
	head := h.head()
	// The list is taken out of h while it is in use, so that loops may nest.
	received := head.Scratch().Received
	head.Scratch().Received = fields.List{}
	http1.ReceivedFields(&received, &head.Header)
	for i := range received.All {
		if f := &received.All[i]; !yield(head.Name(f), f.Value) {
			break
		}
	}
	received.Reset()
	head.Scratch().Received = received
}

// VisitAllInOrder calls f with each field that AllInOrder yields.
func (h *RequestHeader) VisitAllInOrder(f func(key, value []byte)) { h.visitReceived(always(f)) }
