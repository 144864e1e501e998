package cache

import (
	"slices"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// field returns the first value of the named field, in any case, and how many lines have that name.
func field(list []fields.Field, name string) (value string, lines int) {
	for i := range list {
		if f := &list[i]; f.Is(name) {
			if lines++; lines == 1 {
				value = mem.String(f.Value)
			}
		}
	}
	return value, lines
}

// joined returns all lines of the named field as one list.
func joined(list []fields.Field, name string) (value string) {
	var text []byte
	for i := range list {
		switch f := &list[i]; {
		case !f.Is(name):
		case value == "":
			value, text = mem.String(f.Value), slices.Clip(f.Value)
		default:
			text = append(append(text, ", "...), f.Value...)
			value = mem.String(text)
		}
	}
	return value
}

func hasField(list []fields.Field, name string) bool {
	_, lines := field(list, name)
	return lines > 0
}

// cloneFields returns a copy of list that shares no memory with it, and the length of its text.
func cloneFields(list []fields.Field) (own []fields.Field, size int) {
	for i := range list {
		size += len(list[i].Name) + len(list[i].Value)
	}
	text := make([]byte, 0, size)
	keep := func(b []byte) []byte {
		text = append(text, b...)
		return slices.Clip(text[len(text)-len(b):])
	}
	own = slices.Clone(list)
	for i := range own {
		own[i].Name, own[i].Value = keep(own[i].Name), keep(own[i].Value)
	}
	return own, size
}

// borrowFields adds list to h without copying its text, which must never change.
func borrowFields(h *fields.ResponseHeader, list []fields.Field) {
	added := h.Fields.Extend(len(list))
	copy(added, list)
	for i := range added {
		h.Fields.SetKind(&added[i], added[i].Kind)
	}
}

// yieldsTo reports whether a field of outer middleware gives way to the fields of the response itself.
// As in the proxy, cookies and Vary add up, and what describes a body is left out.
func yieldsTo(outer *fields.Field, own []fields.Field) bool {
	switch outer.Kind {
	case fields.ContentLength, fields.ContentEncoding, fields.TransferEncoding:
		return true
	}
	return outer.Kind != fields.SetCookie && !outer.Is(brisk.HeaderVary) && hasField(own, mem.String(outer.Name))
}

// hopNames are the fields that a cache must not store (RFC 9111, 3.1), besides those that Connection lists.
const hopNames = "Connection,Keep-Alive,TE,Transfer-Encoding,Upgrade,Proxy-Connection," +
	"Proxy-Authenticate,Proxy-Authentication-Info,Proxy-Authorization"

// storedFields returns the fields of h that are stored. A field that only repeats one of outer belongs to the
// request, as when a backend echoes its id.
func storedFields(h *fields.ResponseHeader, outer []fields.Field) (list []fields.Field, size int) {
	connection := joined(h.Fields.All, brisk.HeaderConnection)
	for i := range h.Fields.All {
		f := &h.Fields.All[i]
		name := mem.String(h.Name(f))
		theirs, lines := field(outer, name)
		echoed := f.Kind == fields.Other && lines > 0 && theirs == mem.String(f.Value) && !fields.HasToken(policyNames, name)
		if !echoed && f.Kind != fields.ContentLength && !f.Is(brisk.HeaderAge) && !fields.HasToken(hopNames, name) && !fields.HasToken(connection, name) {
			list = append(list, *f)
		}
	}
	return cloneFields(list)
}

// bodyNames are the fields that describe the stored bytes, and that a 304 therefore cannot change (RFC 9111, 3.2).
const bodyNames = "Content-Length,Content-Encoding,Content-Range,Content-MD5,Content-Digest,ETag"

// confirms reports whether the 304 in h is about the stored response (RFC 9111, 4.3.4).
// Compression weakens a tag, and leaves that of a 304 as it is.
func (e *entry) confirms(h *fields.ResponseHeader) bool {
	tag, _ := field(h.Fields.All, brisk.HeaderETag)
	return tag == "" || e.etag == "" || strings.TrimPrefix(tag, "W/") == strings.TrimPrefix(e.etag, "W/")
}

// complete turns the header of a 304 into that of the stored response, brought up to date.
func (e *entry) complete(h *fields.ResponseHeader) {
	h.Fields.RemoveFunc(func(f *fields.Field) bool { return fields.HasToken(bodyNames, mem.String(f.Name)) })
	news := h.Fields.All
	for i := range e.fields {
		if f := &e.fields[i]; f.Kind != fields.Date && !hasField(news, mem.String(f.Name)) {
			borrowFields(h, e.fields[i:i+1])
		}
	}
	for _, name := range e.vary { // a 304 was not compressed, and so may name fewer
		h.VaryBy(name)
	}
	h.Status, h.Reason, h.NoContentType = e.status, e.reason, e.noContentType
}

// addField adds a field whose name is in its normal form, and copies nothing.
func addField(h *fields.ResponseHeader, name, value []byte) {
	h.Fields.Extend(1)[0] = fields.Field{Name: slices.Clip(name), Value: slices.Clip(value), Spelled: true, Local: true}
}
