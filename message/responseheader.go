package message

import (
	"bufio"
	"io"
	"time"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/nocopy"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

// A ResponseHeader is the status line and the fields of a response.
//
// No text that is set can split the message: CR, LF and NUL become spaces, and in a field's name
// each byte that no name may hold becomes '_'. The bytes that it returns are valid until it is reset,
// read into or copied into; for a served request, until the handler returns.
// It must not be copied (use CopyTo), or used by two goroutines at once.
type ResponseHeader struct {
	noCopy nocopy.Marker

	header
	responseHeaderState //nolint:unused // head reaches it through an interface
}

type responseHeaderState = msgstate.ResponseHeader //nolint:unused // embedded above

func (h *ResponseHeader) head() *fields.ResponseHeader { return msgstate.ResponseHeadOf(h) }

// Reset empties h, restores its default settings, and keeps its memory for reuse.
func (h *ResponseHeader) Reset() {
	head := h.head()
	head.Clear()
	head.KeepNameCase, head.NoContentType, head.NoDate, head.DefaultServer = false, false, false, nil
}

// CopyTo makes dst a copy of h, with its settings.
func (h *ResponseHeader) CopyTo(dst *ResponseHeader) { h.head().CopyTo(dst.head()) }

// Swap exchanges the contents and settings of h and other. Bytes that either has returned go with the contents.
func (h *ResponseHeader) Swap(other *ResponseHeader) {
	*h.head(), *other.head() = *other.head(), *h.head()
}

// StatusCode returns the status code, which is 200 by default.
func (h *ResponseHeader) StatusCode() int {
	if status := h.head().Status; status != 0 {
		return status
	}
	return StatusOK
}

// SetStatusCode sets the status code.
func (h *ResponseHeader) SetStatusCode(statusCode int) { h.head().Status = statusCode }

// StatusMessage returns the reason phrase that was received or set. If it is empty, the usual one is sent.
func (h *ResponseHeader) StatusMessage() []byte { return h.head().Reason }

// SetStatusMessage sets the reason phrase.
func (h *ResponseHeader) SetStatusMessage(statusMessage []byte) {
	h.head().Replace(&h.head().Reason, mem.String(statusMessage))
}

// SetProtocol sets the version in the status line.
func (h *ResponseHeader) SetProtocol(protocol []byte) {
	h.head().Replace(&h.head().Protocol, mem.String(protocol))
}

// ContentLength returns the length of the body. It is -1 for a chunked body, and -2 for one that ends with the connection.
func (h *ResponseHeader) ContentLength() int { return h.head().Length }

// SetContentLength sets the length of the body: -1 makes it chunked, and -2 makes it end with the connection.
// It does nothing while the status is one that has no body.
func (h *ResponseHeader) SetContentLength(contentLength int) {
	if head := h.head(); !head.Bodiless() {
		head.SetLength(max(contentLength, fields.UntilClose))
		head.Close = head.Close || head.Length == fields.UntilClose
	}
}

// ContentType returns the Content-Type field. Without one it returns "text/plain; charset=utf-8",
// unless SetNoDefaultContentType turned that off.
func (h *ResponseHeader) ContentType() []byte {
	head := h.head()
	if contentType := head.Fields.Last(fields.ContentType); len(contentType) > 0 || head.NoContentType {
		return contentType
	}
	return defaultContentType
}

// ContentEncoding returns the Content-Encoding field. Several lines are joined by commas.
func (h *ResponseHeader) ContentEncoding() []byte {
	return h.head().Codings()
}

// SetContentEncoding sets the Content-Encoding field.
func (h *ResponseHeader) SetContentEncoding(contentEncoding string) {
	h.head().Put(fields.ContentEncoding, contentEncoding)
}

// SetContentEncodingBytes is SetContentEncoding for bytes.
func (h *ResponseHeader) SetContentEncodingBytes(contentEncoding []byte) {
	h.SetContentEncoding(mem.String(contentEncoding))
}

// Server returns the Server field.
func (h *ResponseHeader) Server() []byte { return h.head().Server() }

// SetServer sets the Server field.
func (h *ResponseHeader) SetServer(server string) { h.head().Put(fields.Server, server) }

// SetServerBytes is SetServer for bytes.
func (h *ResponseHeader) SetServerBytes(server []byte) { h.SetServer(mem.String(server)) }

// SetLastModified sets the Last-Modified field.
func (h *ResponseHeader) SetLastModified(t time.Time) {
	h.SetBytesV(HeaderLastModified, AppendHTTPDate(make([]byte, 0, 32), t))
}

// SetContentRange sets the Content-Range field: the body is the bytes from startPos to endPos,
// both included, of a whole of contentLength bytes.
func (h *ResponseHeader) SetContentRange(startPos, endPos, contentLength int) {
	text := AppendUint(append(make([]byte, 0, 72), "bytes "...), startPos)
	text = AppendUint(append(text, '-'), endPos)
	h.SetBytesV(HeaderContentRange, AppendUint(append(text, '/'), contentLength))
}

// Read replaces h with the next response header in r, and consumes not a byte more. The header may be
// as large as 256 KB or r's buffer. Read returns io.EOF if r ends before it starts. After an error h is empty.
func (h *ResponseHeader) Read(r *bufio.Reader) error {
	return whileReading(ErrReadingResponseHeaders, msgstate.ReadResponseHead(h.head(), r, max(r.Size(), msgstate.MaxResponseHead)))
}

// AppendBytes appends the header as it is sent: the status line, the fields and the empty line.
// The Date is the present time, unless one was received.
func (h *ResponseHeader) AppendBytes(dst []byte) []byte {
	return http1.AppendStatedResponseHead(dst, h.head(), presentDate())
}

// Header returns what AppendBytes appends.
func (h *ResponseHeader) Header() []byte { return h.head().Show(h.AppendBytes(h.scratch())) }

// String returns a copy of what Header returns.
func (h *ResponseHeader) String() string { return string(h.Header()) }

// Write writes what Header returns to w, and does not flush it.
func (h *ResponseHeader) Write(w *bufio.Writer) error {
	_, err := w.Write(h.Header())
	return err
}

// WriteTo writes what Header returns to w.
func (h *ResponseHeader) WriteTo(w io.Writer) (int64, error) { return writeRendering(w, h.Header()) }
