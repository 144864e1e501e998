// Package fields stores the head of a message, whatever protocol carries it.
// It imports only mem and bytesconv.
package fields

import "github.com/brisk/brisk/internal/mem"

// The values of Header.Length that are no byte count.
const (
	Chunked    = -1
	UntilClose = -2
)

// Header is what the heads of requests and responses have in common.
// Every slice in it points into Arena, and holds no CR, LF or NUL, Raw aside.
type Header struct {
	Arena    mem.Arena
	Fields   List
	Trailers List

	Protocol []byte // empty means HTTP/1.1
	Raw      []byte // the field lines as they were received, with the empty line
	Length   int    // of the body: a byte count, Chunked or UntilClose
	HTTP10   bool
	Close    bool // the connection ends after this message

	// Settings, which outlast Clear.
	KeepNameCase  bool // names are neither normalised nor compared without case
	NoContentType bool // no Content-Type is supplied by default
}

// Clear empties the header and keeps its settings.
func (h *Header) Clear() {
	h.Arena.Reset()
	h.Fields.Reset()
	h.Trailers.Reset()
	h.Protocol, h.Raw = nil, nil
	h.Length, h.HTTP10, h.Close = 0, false, false
}

// RequestHeader is the head of a request.
type RequestHeader struct {
	Header
	Method []byte // empty means GET
	Target []byte // empty means /
}

// Clear empties the header and keeps its settings.
func (h *RequestHeader) Clear() {
	h.Header.Clear()
	h.Method, h.Target = nil, nil
}

// ExpectsContinue reports whether the sender waits for a 100 response before it sends the body.
// An HTTP/1.0 sender cannot (RFC 9110, 10.1.1).
func (h *RequestHeader) ExpectsContinue() bool {
	return h.Fields.Has(Expect) && !h.HTTP10 && h.Fields.HasToken(Expect, "100-continue")
}

// ResponseHeader is the head of a response.
type ResponseHeader struct {
	Header
	Status int    // zero means 200
	Reason []byte // empty means the usual one

	// Settings, which outlast Clear.
	DefaultServer []byte // stands in for a missing Server field; it belongs to the server
	NoDate        bool   // no Date is supplied by default
}

// Clear empties the header and keeps its settings.
func (h *ResponseHeader) Clear() {
	h.Header.Clear()
	h.Status, h.Reason = 0, nil
}

// Bodiless reports whether the status rules out a body (RFC 9112, 6.3).
func (h *ResponseHeader) Bodiless() bool {
	return h.Status == 204 || h.Status == 304 || h.Status >= 100 && h.Status < 200
}
