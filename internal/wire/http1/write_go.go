package http1

import (
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// AppendGoResponseHead is AppendStatedResponseHead in the order of net/http, whose users' tests compare bytes: the
// handler's fields, and then those that the server adds. A Content-Length field only says where h.Length goes.
// A refusal has neither a date nor a length, and h.Close must be set for it.
func AppendGoResponseHead(dst []byte, h *fields.ResponseHeader, date []byte, refusal bool) []byte {
	list := &h.Fields
	sized := !refusal && (h.Length > 0 || h.Length == 0 && h.Sized) && !h.Bodiless()
	dst = appendStatusLine(dst, h)
	for i := range list.All {
		switch f := &list.All[i]; {
		case !isHandlers(f), f.Kind == fields.Date && len(f.Value) == 0:
		case f.Kind == fields.Connection && h.Close && fields.EqualFold(mem.String(f.Value), "keep-alive"):
		case f.Kind != fields.ContentLength:
			dst = AppendField(dst, f)
		case sized:
			dst, sized = appendLength(dst, h.Length), false
		}
	}
	if !refusal && !list.Has(fields.Date) {
		dst = appendValue(append(dst, "Date: "...), date)
	}
	if sized {
		dst = appendLength(dst, h.Length)
	}
	for i := range list.All {
		if f := &list.All[i]; !isHandlers(f) && f.Kind != fields.ContentLength && f.Kind != fields.TransferEncoding {
			dst = AppendField(dst, f)
		}
	}
	if h.Close && string(h.Protocol) != "HTTP/1.0" && !list.HasToken(fields.Connection, "close") {
		dst = append(dst, "Connection: close\r\n"...)
	}
	if h.Length == fields.Chunked && !h.Bodiless() {
		dst = append(dst, chunkedLine...)
	}
	return append(dst, "\r\n"...)
}

// isHandlers reports whether f was taken from an http.Header, and not set or guessed by the server.
func isHandlers(f *fields.Field) bool { return f.Spelled && !f.Local }
