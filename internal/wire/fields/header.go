// Package fields stores the head of a message, whatever protocol carries it.
// It imports only mem and bytesconv.
package fields

import "github.com/brisk/brisk/internal/mem"

// The values of Header.Length that are no byte count.
const (
	Chunked    = -1
	UntilClose = -2
)

// ProtocolHTTP2 is the Protocol of a message that was received over HTTP/2.
const ProtocolHTTP2 = "HTTP/2.0"

// ProtocolHTTP3 is the Protocol of a message that was received over HTTP/3.
const ProtocolHTTP3 = "HTTP/3.0"

// The content types of a response, and of a request with a body, that name none.
const (
	DefaultResponseType = "text/plain; charset=utf-8"
	DefaultRequestType  = "application/octet-stream"
)

// largeHead is a size of received fields whose memory is not kept for the next message.
const largeHead = 32 << 10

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
	HTTP2    bool // the message was received over HTTP/2 or HTTP/3, which no HTTP/1 first line may claim
	Close    bool // the connection ends after this message
	Sized    bool // Length was stated, so even zero is shown as a Content-Length field
	Unframed bool // the message was received with neither a length nor chunks
	renamed  bool // a name was changed to make it a token
	rare     *rareState

	// Settings, which outlast Clear.
	KeepNameCase  bool // names are neither normalised nor compared without case
	NoContentType bool // no Content-Type is supplied by default
}

// Clear empties the header and keeps its settings.
func (h *Header) Clear() {
	if len(h.Raw) > largeHead {
		h.Fields.All = nil // its spare capacity would keep the text alive
	}
	h.Arena.Reset()
	h.Fields.Reset()
	h.Trailers.Reset()
	h.Protocol, h.Raw = nil, nil
	h.Length, h.HTTP10, h.HTTP2, h.Close = 0, false, false, false
	h.Sized, h.Unframed, h.renamed = false, false, false
	if h.rare != nil {
		h.rare.clear()
	}
}

// SetLength sets the length of the body: a byte count, Chunked or UntilClose.
func (h *Header) SetLength(length int) {
	h.Length, h.Sized, h.Unframed = length, length >= 0, false
	h.Fields.Remove(ContentLength)
	if length != Chunked {
		h.Fields.Remove(TransferEncoding)
	} else if h.Fields.Repeats(TransferEncoding) || !EqualFold(mem.String(h.Fields.First(TransferEncoding)), "chunked") {
		h.Put(TransferEncoding, "chunked") // this only keeps the field's place among the others
	}
}

// StatesLength reports whether the header has a Content-Length to show.
func (h *Header) StatesLength() bool { return h.Length > 0 || h.Length == 0 && h.Sized }

// ImpliesClose reports whether "Connection: close" belongs after the fields: the connection ends,
// and no field that is Listed says so.
func (h *Header) ImpliesClose() bool {
	if h.Close && h.Fields.Has(Connection) {
		for i := range h.Fields.All {
			if f := &h.Fields.All[i]; f.Kind == Connection && h.Listed(f) && HasToken(mem.String(f.Value), "close") {
				return false
			}
		}
	}
	return h.Close
}

// Listed reports whether f is shown where it stands in the list. Length and Close overrule the fields that state them.
func (h *Header) Listed(f *Field) bool { return f.Kind == Other || h.listedKind(f) }

func (h *Header) listedKind(f *Field) bool {
	switch f.Kind {
	case ContentLength, Trailer:
		return false
	case TransferEncoding:
		return h.Length == Chunked
	case Connection:
		return !EqualFold(mem.String(f.Value), "close")
	}
	return true
}

// RequestHeader is the head of a request.
type RequestHeader struct {
	Header
	Method []byte // empty means GET
	Target []byte // empty means /

	// Settings, which outlast Clear.
	Verbatim bool // the fields of VerbatimKinds are the user's to write, as fields of kind Other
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

// IsIdempotent reports whether sending the request twice means what sending it once does (RFC 9110, 9.2.2).
func (h *RequestHeader) IsIdempotent() bool {
	switch string(h.Method) {
	case "", "GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE":
		return true
	}
	return false
}

// ResponseHeader is the head of a response.
type ResponseHeader struct {
	Header
	Status int    // zero means 200
	Reason []byte // empty means the usual one

	// NoServer makes an empty Server field leave DefaultServer out.
	NoServer bool

	// Settings, which outlast Clear.
	DefaultServer []byte // stands in for a missing Server field; it belongs to the server
	NoDate        bool   // no Date is supplied by default
}

// Clear empties the header and keeps its settings.
func (h *ResponseHeader) Clear() {
	h.Header.Clear()
	h.Status, h.Reason, h.NoServer = 0, nil, false
}

// Bodiless reports whether the status rules out a body (RFC 9112, 6.3).
func (h *ResponseHeader) Bodiless() bool {
	return h.Status == 204 || h.Status == 304 || h.Status >= 100 && h.Status < 200
}

// IsEventStream reports whether the body is server-sent events, and so has no end of its own.
func (h *ResponseHeader) IsEventStream() bool {
	return HasPrefixFold(mem.String(h.Fields.First(ContentType)), "text/event-stream")
}

// Server returns the Server field, or else DefaultServer.
func (h *ResponseHeader) Server() []byte {
	if server := h.Fields.Last(Server); len(server) > 0 || h.NoServer {
		return server
	}
	return h.DefaultServer
}

// SentContentType returns the type that goes on the wire: the field, the default for a body, or nothing.
func (h *ResponseHeader) SentContentType() string {
	if contentType := h.Fields.Last(ContentType); len(contentType) > 0 {
		return mem.String(contentType)
	}
	if h.Length != 0 && !h.NoContentType && !h.Bodiless() {
		return DefaultResponseType
	}
	return ""
}
