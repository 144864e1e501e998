package message

import (
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// A storeMode says what happens to the fields that already have the name being stored.
type storeMode bool

const (
	replacing storeMode = false
	adding    storeMode = true
)

// store sets or adds a field that means the same in requests and responses.
func (h *header) store(kind fields.Kind, name, value string, mode storeMode) {
	switch c := h.common(); kind {
	case fields.ContentType:
		c.Put(kind, value)
	case fields.ContentLength:
		if length, err := ParseUint(mem.Bytes(value)); err == nil {
			c.SetLength(length)
		}
	case fields.TransferEncoding: // it follows from the length
	case fields.Connection:
		h.storeConnection(name, value, mode)
	case fields.Trailer:
		if mode == replacing {
			c.Withdraw(value)
		}
		c.Announce(value)
	default:
		list := &c.Fields
		// Only the program's own announcement counts, or a peer could move a field out of the header.
		if c.HasTrailers() {
			if entry := c.Announced(name); entry != nil && entry.Local {
				list, kind = &c.Trailers, fields.Other
			}
		}
		if mode == adding || !list.Has(kind) {
			c.Add(list, kind, name, value)
		} else {
			c.Set(list, kind, name, value)
		}
	}
}

func (h *header) storeConnection(name, value string, mode storeMode) {
	switch c, closes := h.common(), fields.EqualFold(value, "close"); {
	case mode == adding && closes:
		c.Add(&c.Fields, fields.Connection, name, "close")
		c.Close = true
	case mode == adding && c.Fields.Has(fields.Connection):
		c.Add(&c.Fields, fields.Connection, name, value)
		c.Close = c.Close || fields.HasToken(value, "close")
	case closes:
		c.Close = true
		c.Fields.Remove(fields.Connection)
	default:
		h.ResetConnectionClose()
		c.Set(&c.Fields, fields.Connection, name, value)
		c.Close = c.Fields.HasToken(fields.Connection, "close")
	}
}

// peek returns the first value of a field that means the same in requests and responses.
func (h *header) peek(kind fields.Kind, name string) []byte {
	switch c := h.common(); {
	case kind == fields.ContentLength:
		return h.lengthText()
	case kind == fields.TransferEncoding && c.Length != fields.Chunked:
		return nil
	case kind == fields.Connection && c.Close && !c.Fields.Has(kind):
		return valueClose
	case kind == fields.Trailer:
		return h.trailerText()
	default:
		return c.Get(&c.Fields, kind, name)
	}
}

func (h *header) lengthText() []byte {
	c := h.common()
	if !c.StatesLength() {
		return nil
	}
	// The field is only a cache of the length, which the server and the client set directly.
	if length, err := ParseUint(c.Fields.First(fields.ContentLength)); err != nil || length != c.Length {
		var digits [20]byte
		c.Put(fields.ContentLength, mem.String(AppendUint(digits[:0], c.Length)))
	}
	return c.Fields.First(fields.ContentLength)
}

// peekAll returns the values of a field, of which first is the one that Peek gives.
func (h *header) peekAll(kind fields.Kind, name string, first []byte, single fields.Kinds) [][]byte {
	const derived = 1<<fields.ContentLength | 1<<fields.TransferEncoding | 1<<fields.Trailer
	c := h.common()
	values := c.Scratch().Values[:0]
	switch {
	case kind == fields.Connection:
		h.visitListed(always(func(_, value []byte) { values = append(values, value) }), ^fields.Kinds(1<<kind))
	case (single | derived).Has(kind):
		if len(first) > 0 {
			values = append(values, first)
		}
	default:
		values = c.AppendValues(values, &c.Fields, kind, name)
	}
	c.Scratch().Values = values
	return values
}

// del removes a field and the trailers of the same name.
func (h *header) del(kind fields.Kind, name string, slots fields.Kinds) {
	switch c := h.common(); {
	case kind == fields.ContentLength:
		if c.Length != fields.Chunked {
			c.SetLength(0)
			c.Sized = false
		}
	case kind == fields.Connection:
		c.Close = false
		c.Fields.Remove(kind)
	case kind == fields.Trailer:
		c.Withdraw("")
	case kind == fields.TransferEncoding || slots.Has(kind):
		c.Fields.Remove(kind)
	default:
		c.Del(&c.Fields, kind, name)
		if c.HasTrailers() {
			c.TrailerNames()
			c.Del(&c.Trailers, fields.Other, name)
		}
	}
}

// A visitor is the body of a loop over fields.
type visitor = func(key, value []byte) bool

// visitSlot passes a field on unless it is empty, and reports whether the loop goes on.
func visitSlot(yield visitor, kind fields.Kind, value []byte) bool {
	return len(value) == 0 || yield(kind.Name(), value)
}

// visitListed passes on the fields that have no place of their own.
func (h *header) visitListed(yield visitor, slots fields.Kinds) {
	c := h.common()
	for i := 0; i < len(c.Fields.All); i++ { //nolint:intrange // the list may shrink under a careless loop
		if f := &c.Fields.All[i]; !slots.Has(f.Kind) && c.Listed(f) && !yield(c.Name(f), f.Value) {
			return
		}
	}
	if c.ImpliesClose() {
		yield(fields.Connection.Name(), valueClose)
	}
}

// always makes a visitor that never ends the loop.
func always(f func(key, value []byte)) visitor {
	return func(key, value []byte) bool {
		f(key, value)
		return true
	}
}

// scratch returns an empty buffer to append to and pass to Show.
func (h *header) scratch() []byte { return h.common().Scratch().Text[:0] }
