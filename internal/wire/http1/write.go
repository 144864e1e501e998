package http1

import (
	"strconv"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// AppendField appends one field line, with the name as it is stored.
func AppendField(dst []byte, f *fields.Field) []byte {
	return appendValue(append(append(dst, f.Name...), ": "...), f.Value)
}

// appendSpelled appends one field line of h, with the name as h shows it.
func appendSpelled(dst []byte, h *fields.Header, f *fields.Field) []byte {
	return appendValue(append(append(dst, h.Name(f)...), ": "...), f.Value)
}

func appendValue(dst, value []byte) []byte { return append(append(dst, value...), "\r\n"...) }

// appendSlot appends the last field of the given kind, unless it is empty.
func appendSlot(dst []byte, list *fields.List, kind fields.Kind) []byte {
	if value := list.Last(kind); len(value) > 0 {
		return appendValue(append(append(dst, kind.String()...), ": "...), value)
	}
	return dst
}

func appendLength(dst []byte, length int) []byte {
	dst = append(dst, "Content-Length: "...)
	switch n := uint(length); { // most lengths are short, and strconv costs a tenth of a response
	case n < 10:
		return append(dst, '0'+byte(n), '\r', '\n')
	case n < 100:
		return append(dst, '0'+byte(n/10), '0'+byte(n%10), '\r', '\n')
	case n < 1000:
		return append(dst, '0'+byte(n/100), '0'+byte(n/10%10), '0'+byte(n%10), '\r', '\n')
	}
	return append(strconv.AppendInt(dst, int64(length), 10), "\r\n"...)
}

// appendListed appends the fields that have no place of their own, the chunked coding and the Trailer field.
func appendListed(dst []byte, h *fields.Header, slots fields.Kinds, chunked bool) []byte {
	trailerNames := h.TrailerNames()
	closing := h.ImpliesClose()
	for i := range h.Fields.All {
		switch f := &h.Fields.All[i]; {
		case f.Kind == fields.Other:
			dst = appendSpelled(dst, h, f)
		case slots.Has(f.Kind) || !h.Listed(f):
		case f.Kind == fields.TransferEncoding:
			if chunked {
				dst, chunked = append(dst, chunkedLine...), false
			}
		case f.Kind == fields.Connection && closing && fields.EqualFold(mem.String(f.Value), "keep-alive"):
		default:
			dst = appendSpelled(dst, h, f)
		}
	}
	if chunked {
		dst = append(dst, chunkedLine...)
	}
	if len(trailerNames) > 0 {
		dst = append(h.AppendTrailerNames(append(dst, "Trailer: "...)), "\r\n"...)
	}
	return dst
}

const chunkedLine = "Transfer-Encoding: chunked\r\n"

func appendHeadEnd(dst []byte, h *fields.Header) []byte {
	if h.Close && h.ImpliesClose() {
		dst = append(dst, "Connection: close\r\n"...)
	}
	return append(dst, "\r\n"...)
}

var versionBytes = bytesconv.SetOf(bytesconv.Alphanumeric + "/.")

// appendProtocol falls back on HTTP/1.1 for a protocol that is not one word, that has no chunks
// for a body that needs them, or that is left over from the HTTP/2 stream on which the message came.
func appendProtocol(dst []byte, h *fields.Header) []byte {
	p := h.Protocol
	if len(p) == 0 || versionBytes.Skip(p, 0) < len(p) || h.Length == fields.Chunked && string(p) == "HTTP/1.0" ||
		h.HTTP2 && (string(p) == fields.ProtocolHTTP2 || string(p) == fields.ProtocolHTTP3) {
		return append(dst, "HTTP/1.1"...)
	}
	return append(dst, p...)
}

// AppendChunk appends data as one chunk. Empty data appends nothing, as that would end the body.
func AppendChunk(dst, data []byte) []byte {
	if len(data) == 0 {
		return dst
	}
	return appendValue(AppendChunkSize(dst, len(data)), data)
}

// AppendChunkSize appends the line before a chunk's data. The data and a CRLF must follow.
func AppendChunkSize(dst []byte, size int) []byte {
	return append(strconv.AppendInt(dst, int64(size), 16), "\r\n"...)
}

// AppendLastChunk appends the end of a chunked body, with the trailers of h.
func AppendLastChunk(dst []byte, h *fields.Header) []byte {
	return AppendTrailers(append(dst, "0\r\n"...), h)
}

// AppendTrailers appends the trailers of h, in the order of their announcement, and the empty line.
func AppendTrailers(dst []byte, h *fields.Header) []byte {
	for _, announced := range h.TrailerNames() {
		for value := range h.TrailerValues(mem.String(announced.Name)) {
			dst = AppendField(dst, &fields.Field{Name: announced.Name, Value: value})
		}
	}
	return append(dst, "\r\n"...)
}
