package message

import (
	"bufio"
	"io"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/nocopy"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

// A RequestHeader is the first line and the fields of a request.
//
// No text that is set can split the message: CR, LF and NUL become spaces, and in a field's name
// each byte that no name may hold becomes '_'. The bytes that it returns are valid until it is reset,
// read into or copied into; for a served request, until the handler returns.
// It must not be copied (use CopyTo), or used by two goroutines at once.
type RequestHeader struct {
	noCopy nocopy.Marker

	header
	requestHeaderState //nolint:unused // head reaches it through an interface
}

type requestHeaderState = msgstate.RequestHeader //nolint:unused // embedded above

func (h *RequestHeader) head() *fields.RequestHeader { return msgstate.RequestHeadOf(h) }

// Reset empties h, restores its default settings, and keeps its memory for reuse.
func (h *RequestHeader) Reset() {
	head := h.head()
	if len(head.Trailers.All) > 0 && !head.Trailers.All[0].Local {
		// Fiber drops received trailers by resetting and refilling the header, while its handler holds values from it.
		head.Arena = mem.Arena{}
	}
	head.Clear()
	head.KeepNameCase, head.NoContentType, head.Verbatim = false, false, false
}

// CopyTo makes dst a copy of h, with its settings.
func (h *RequestHeader) CopyTo(dst *RequestHeader) { h.head().CopyTo(dst.head()) }

// Swap exchanges the contents and settings of h and other. Bytes that either has returned go with the contents.
func (h *RequestHeader) Swap(other *RequestHeader) {
	*h.head(), *other.head() = *other.head(), *h.head()
}

// Method returns the method, which is GET by default.
func (h *RequestHeader) Method() []byte {
	if method := h.head().Method; len(method) > 0 {
		return method
	}
	return methodGet
}

// SetMethod sets the method.
func (h *RequestHeader) SetMethod(method string) { h.head().Replace(&h.head().Method, method) }

// SetMethodBytes is SetMethod for bytes.
func (h *RequestHeader) SetMethodBytes(method []byte) { h.SetMethod(mem.String(method)) }

// IsGet reports whether the method is GET.
func (h *RequestHeader) IsGet() bool { return string(h.Method()) == MethodGet }

// IsHead reports whether the method is HEAD.
func (h *RequestHeader) IsHead() bool { return string(h.Method()) == MethodHead }

// IsPost reports whether the method is POST.
func (h *RequestHeader) IsPost() bool { return string(h.Method()) == MethodPost }

// IsPut reports whether the method is PUT.
func (h *RequestHeader) IsPut() bool { return string(h.Method()) == MethodPut }

// IsPatch reports whether the method is PATCH.
func (h *RequestHeader) IsPatch() bool { return string(h.Method()) == MethodPatch }

// IsDelete reports whether the method is DELETE.
func (h *RequestHeader) IsDelete() bool { return string(h.Method()) == MethodDelete }

// IsConnect reports whether the method is CONNECT.
func (h *RequestHeader) IsConnect() bool { return string(h.Method()) == MethodConnect }

// IsOptions reports whether the method is OPTIONS.
func (h *RequestHeader) IsOptions() bool { return string(h.Method()) == MethodOptions }

// IsTrace reports whether the method is TRACE.
func (h *RequestHeader) IsTrace() bool { return string(h.Method()) == MethodTrace }

// IsQuery reports whether the method is QUERY.
func (h *RequestHeader) IsQuery() bool { return string(h.Method()) == MethodQuery }

// RequestURI returns the target in the request line, which is "/" by default.
func (h *RequestHeader) RequestURI() []byte {
	if target := h.head().Target; len(target) > 0 {
		return target
	}
	return rootPath
}

// SetRequestURI sets the target in the request line. It should be encoded already, as URI.RequestURI is:
// only spaces and control characters are encoded when it is sent.
func (h *RequestHeader) SetRequestURI(requestURI string) {
	h.head().Replace(&h.head().Target, requestURI)
}

// SetRequestURIBytes is SetRequestURI for bytes.
func (h *RequestHeader) SetRequestURIBytes(requestURI []byte) {
	h.SetRequestURI(mem.String(requestURI))
}

// SetProtocol sets the version in the request line.
func (h *RequestHeader) SetProtocol(protocol string) {
	head := h.head()
	head.Replace(&head.Protocol, protocol)
	head.HTTP10 = protocol != "HTTP/1.1"
}

// SetProtocolBytes is SetProtocol for bytes.
func (h *RequestHeader) SetProtocolBytes(protocol []byte) { h.SetProtocol(mem.String(protocol)) }

// DisableSpecialHeader leaves Host, User-Agent, Content-Type, Cookie and Connection to the caller, who then
// controls their order and case: only what Set and Add store from now on is sent. The length of a body is
// still sent, in the place of a Content-Length that was set. It reports whether that was so already.
func (h *RequestHeader) DisableSpecialHeader() bool { return h.setVerbatim(true) }

// EnableSpecialHeader undoes DisableSpecialHeader, and reports whether that was in effect.
func (h *RequestHeader) EnableSpecialHeader() bool { return h.setVerbatim(false) }

func (h *RequestHeader) setVerbatim(verbatim bool) (was bool) {
	was, h.head().Verbatim = h.head().Verbatim, verbatim
	return was
}

// Read replaces h with the next request header in r, and consumes not a byte more. The header may be
// as large as 64 KB or r's buffer. Read returns io.EOF if r ends before it starts. After an error h is empty.
func (h *RequestHeader) Read(r *bufio.Reader) error {
	return msgstate.ReadRequestHead(h.head(), r, max(r.Size(), msgstate.MaxRequestHead))
}

// RawHeaders returns the field lines and the empty line as they were received, or nil if no field was.
func (h *RequestHeader) RawHeaders() []byte {
	if raw := h.head().Raw; len(raw) > len("\r\n") {
		return raw
	}
	return nil
}

// AppendBytes appends the header as it is sent: the request line, the fields and the empty line.
func (h *RequestHeader) AppendBytes(dst []byte) []byte { return http1.AppendRequestHead(dst, h.head()) }

// Header returns what AppendBytes appends.
func (h *RequestHeader) Header() []byte { return h.head().Show(h.AppendBytes(h.scratch())) }

// String returns a copy of what Header returns.
func (h *RequestHeader) String() string { return string(h.Header()) }

// Write writes what Header returns to w, and does not flush it.
func (h *RequestHeader) Write(w *bufio.Writer) error {
	_, err := w.Write(h.Header())
	return err
}

// WriteTo writes what Header returns to w.
func (h *RequestHeader) WriteTo(w io.Writer) (int64, error) { return writeRendering(w, h.Header()) }
