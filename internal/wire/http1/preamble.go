package http1

import "github.com/brisk/brisk/internal/wire/fields"

// A ResponseWriter is AppendResponseHead for a sender of many responses. Most begin as the one
// before did, up to the end of Content-Type, so it keeps that text. BenchmarkRequest pays for it.
type ResponseWriter struct {
	text         []byte
	status       int
	server, date []byte // compared by address: their owners never change them
	contentType  []byte // the part of text that is the value
}

// AppendHead is AppendResponseHead.
func (w *ResponseWriter) AppendHead(dst []byte, h *fields.ResponseHeader, date []byte) []byte {
	const unusual = 1<<fields.Server | 1<<fields.Date
	contentType := h.SentContentType()
	if h.Fields.Kinds()&unusual != 0 || len(h.Reason)+len(h.Protocol) > 0 || h.NoDate || contentType == "" {
		return AppendResponseHead(dst, h, date)
	}
	if h.Status != w.status || !sameSlice(date, w.date) || !sameSlice(h.DefaultServer, w.server) || contentType != string(w.contentType) {
		w.text = appendPreamble(w.text[:0], h, date)
		end := len(w.text) - len("\r\n")
		w.status, w.server, w.date, w.contentType = h.Status, h.DefaultServer, date, w.text[end-len(contentType):end]
	}
	dst = append(dst, w.text...)
	if h.Fields.Kinds()&^(1<<fields.ContentType) == 0 && h.Length >= 0 && !h.Close && !h.Bodiless() && !h.HasTrailers() {
		return append(appendLength(dst, h.Length), "\r\n"...)
	}
	return appendAfterPreamble(dst, h, !h.Bodiless())
}

func sameSlice(a, b []byte) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }
