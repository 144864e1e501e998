package http1

import (
	"strconv"

	"github.com/brisk/brisk/internal/wire/fields"
)

// Continue is the interim response that asks for a request's body.
const Continue = "HTTP/1.1 100 Continue\r\n\r\n"

// AppendResponseHead appends the status line, the fields and the empty line.
// The framing comes from h.Length and h.Close, never from the list of fields, so the two cannot disagree.
// date stands in for a missing Date field.
func AppendResponseHead(dst []byte, h *fields.ResponseHeader, date []byte) []byte {
	return appendResponseHead(dst, h, date, !h.Bodiless())
}

// AppendStatedResponseHead is AppendResponseHead for a head that stands alone:
// it has a Content-Length only if one was stated, and a 304 keeps the framing of the body that it stands for.
func AppendStatedResponseHead(dst []byte, h *fields.ResponseHeader, date []byte) []byte {
	return appendResponseHead(dst, h, date, (h.Length != 0 || h.Sized) && (!h.Bodiless() || h.Status == 304))
}

func appendResponseHead(dst []byte, h *fields.ResponseHeader, date []byte, framed bool) []byte {
	return appendAfterPreamble(appendPreamble(dst, h, date), h, framed)
}

// appendPreamble appends the status line, Server, Date and Content-Type.
func appendPreamble(dst []byte, h *fields.ResponseHeader, date []byte) []byte {
	list := &h.Fields
	dst = appendStatusLine(dst, h)
	server := h.DefaultServer
	if list.Has(fields.Server) {
		server = h.Server()
	}
	if len(server) > 0 {
		dst = appendValue(append(dst, "Server: "...), server)
	}
	if list.Has(fields.Date) {
		dst = appendSlot(dst, list, fields.Date)
	} else if !h.NoDate && len(date) > 0 {
		dst = appendValue(append(dst, "Date: "...), date)
	}
	if contentType := h.SentContentType(); contentType != "" {
		dst = append(append(append(dst, "Content-Type: "...), contentType...), "\r\n"...)
	}
	return dst
}

func appendAfterPreamble(dst []byte, h *fields.ResponseHeader, framed bool) []byte {
	list := &h.Fields
	if list.Has(fields.ContentEncoding) {
		dst = appendEach(dst, list, fields.ContentEncoding)
	}
	if framed && h.Length >= 0 {
		dst = appendLength(dst, h.Length)
	}
	const slots = fields.ResponseSlots | 1<<fields.Date
	if list.Kinds()&^slots != 0 || h.Length == fields.Chunked || h.HasTrailers() {
		dst = appendListed(dst, &h.Header, slots, framed && h.Length == fields.Chunked)
	}
	if list.Has(fields.SetCookie) {
		dst = appendEach(dst, list, fields.SetCookie)
	}
	return appendHeadEnd(dst, &h.Header)
}

func appendStatusLine(dst []byte, h *fields.ResponseHeader) []byte {
	status := h.Status
	if status <= 0 {
		status = 200
	}
	if line := StatusLine(status); line != "" && len(h.Reason) == 0 && len(h.Protocol) == 0 {
		return append(dst, line...)
	}
	dst = append(appendProtocol(dst, &h.Header), ' ')
	dst = append(strconv.AppendInt(dst, int64(status), 10), ' ')
	if len(h.Reason) == 0 {
		return append(append(dst, StatusText(status)...), "\r\n"...)
	}
	return appendValue(dst, h.Reason)
}

// appendEach appends every field of the given kind.
func appendEach(dst []byte, list *fields.List, kind fields.Kind) []byte {
	for i := range list.All {
		if f := &list.All[i]; f.Kind == kind {
			dst = appendValue(append(append(dst, kind.String()...), ": "...), f.Value)
		}
	}
	return dst
}
