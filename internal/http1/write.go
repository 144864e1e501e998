package http1

import (
	"strconv"

	"github.com/brisk/brisk/internal/fields"
)

// Continue is the interim response that asks for a request's body.
const Continue = "HTTP/1.1 100 Continue\r\n\r\n"

// DefaultContentType is the type of a response that names none.
const DefaultContentType = "text/plain; charset=utf-8"

// AppendResponseHead appends the status line, the fields and the empty line.
// The framing comes from h.Length and h.Close, never from the list of fields, so the two cannot disagree.
// date stands in for a missing Date field.
func AppendResponseHead(dst []byte, h *fields.ResponseHeader, date []byte) []byte {
	list := &h.Fields
	dst = appendStatusLine(dst, h)
	if server := firstOr(list, fields.Server, h.DefaultServer); len(server) > 0 {
		dst = appendValue(append(dst, "Server: "...), server)
	}
	if h.NoDate {
		date = nil
	}
	if date = firstOr(list, fields.Date, date); len(date) > 0 {
		dst = appendValue(append(dst, "Date: "...), date)
	}
	if contentType := list.First(fields.ContentType); len(contentType) > 0 {
		dst = appendValue(append(dst, "Content-Type: "...), contentType)
	} else if h.Length != 0 && !h.NoContentType && !h.Bodiless() {
		dst = append(dst, "Content-Type: "+DefaultContentType+"\r\n"...)
	}
	if !h.Bodiless() {
		dst = appendFraming(dst, h.Length)
	}
	for i := range list.All {
		switch f := &list.All[i]; f.Kind {
		case fields.Server, fields.Date, fields.ContentType, fields.ContentLength, fields.TransferEncoding:
		case fields.Connection:
			if !h.Close {
				dst = AppendField(dst, f)
			}
		default:
			dst = AppendField(dst, f)
		}
	}
	if h.Close {
		dst = append(dst, "Connection: close\r\n"...)
	}
	return append(dst, "\r\n"...)
}

func appendStatusLine(dst []byte, h *fields.ResponseHeader) []byte {
	status := h.Status
	if status <= 0 {
		status = 200
	}
	if line := StatusLine(status); line != "" && len(h.Reason) == 0 {
		return append(dst, line...)
	}
	dst = append(strconv.AppendInt(append(dst, "HTTP/1.1 "...), int64(status), 10), ' ')
	if len(h.Reason) == 0 {
		return append(append(dst, StatusText(status)...), "\r\n"...)
	}
	return appendValue(dst, h.Reason)
}

func firstOr(list *fields.List, kind fields.Kind, otherwise []byte) []byte {
	if list.Has(kind) {
		return list.First(kind)
	}
	return otherwise
}

func appendFraming(dst []byte, length int) []byte {
	switch {
	case length >= 0:
		return append(strconv.AppendInt(append(dst, "Content-Length: "...), int64(length), 10), "\r\n"...)
	case length == fields.Chunked:
		return append(dst, "Transfer-Encoding: chunked\r\n"...)
	}
	return dst
}

// AppendField appends one field line.
func AppendField(dst []byte, f *fields.Field) []byte {
	return appendValue(append(append(dst, f.Name...), ": "...), f.Value)
}

func appendValue(dst, value []byte) []byte { return append(append(dst, value...), "\r\n"...) }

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
	dst = append(dst, "0\r\n"...)
	for i := range h.Trailers.All {
		dst = AppendField(dst, &h.Trailers.All[i])
	}
	return append(dst, "\r\n"...)
}
