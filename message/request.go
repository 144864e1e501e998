package message

import (
	"io"
	"sync"
	"time"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/nocopy"
	"github.com/brisk/brisk/internal/wire/fields"
)

// A Request is an HTTP request: a header and a body, which may be set in any order.
//
// The bytes that it returns are valid until it is reset, read into, copied into or released; for a served request,
// until its handler returns. It must not be copied (use CopyTo), or used by two goroutines at once.
type Request struct {
	noCopy nocopy.Marker

	// Header is the request line and the fields.
	Header RequestHeader

	// KeepBodyBuffer makes Reset keep a body buffer of any size, whatever SetBodySizePoolLimit says.
	// Without it only one of up to 16 KB is kept. It outlasts Reset, but not ReleaseRequest.
	KeepBodyBuffer bool

	// UseHostHeader sends the Host field of Header even if the URI names another host.
	UseHostHeader bool

	// DisableRedirectPathNormalizing makes a client follow a redirect to its path byte for byte. Without it
	// the path still keeps its escapes, but "." and ".." are resolved and what cannot stand in a URI is escaped.
	DisableRedirectPathNormalizing bool

	uriParsed  bool // uri, and no longer the header, says where the request goes
	timeout    time.Duration
	userValues userValues
	content
	uri      URI
	postArgs Args
}

var requestPool = sync.Pool{New: func() any { return new(Request) }}

// AcquireRequest returns an empty Request from a pool.
func AcquireRequest() *Request { return requestPool.Get().(*Request) }

// ReleaseRequest resets req and returns it to the pool. Neither req nor any bytes that it returned may be used afterwards.
func ReleaseRequest(req *Request) {
	req.KeepBodyBuffer = false
	req.Reset()
	req.uri.Reset()
	requestPool.Put(req)
}

func (req *Request) head() *fields.RequestHeader { return msgstate.RequestHeadOf(&req.Header) }

// Reset empties req. It closes its stream and its user values, and removes its temporary files.
func (req *Request) Reset() {
	if len(req.userValues) > 0 {
		req.ResetUserValues()
	}
	req.resetContent()
	req.Header.Reset()
	req.UseHostHeader, req.DisableRedirectPathNormalizing, req.timeout = false, false, 0
}

// resetContent resets all that follows from the message itself, but for the header.
func (req *Request) resetContent() {
	state := req.state()
	state.Body.Reset(req.KeepBodyBuffer, requestPoolLimit.get())
	if state.PostArgs != nil {
		req.postArgs.Reset()
		state.PostArgs = nil
	}
	state.TLS, state.Received, state.KeepPath, req.uriParsed = false, false, false, false
	state.Route.Reset()
	if mem.Debug {
		req.uri.Reset() // otherwise the next parse does it
	}
}

// CopyTo makes dst a copy of req that shares no memory with it. It leaves out
// a body stream, the user values, the timeout and KeepBodyBuffer.
func (req *Request) CopyTo(dst *Request) {
	if dst == req {
		return
	}
	dst.Reset()
	req.Header.CopyTo(&dst.Header)
	dst.UseHostHeader, dst.DisableRedirectPathNormalizing = req.UseHostHeader, req.DisableRedirectPathNormalizing
	from, to := req.state(), dst.state()
	from.Body.CopyTo(&to.Body)
	to.TLS, to.Received, to.URIError = from.TLS, from.Received, from.URIError
	dst.uriParsed = req.uriParsed
	if req.uriParsed {
		req.uri.CopyTo(&dst.uri)
	}
	if from.PostArgs != nil {
		req.postArgs.CopyTo(&dst.postArgs)
		to.PostArgs = &dst.postArgs
	}
}

// URI returns the request's URI, which it parses from the header on first use.
// Changes to it take effect when the request is written.
func (req *Request) URI() *URI {
	if !req.uriParsed {
		req.parseURI()
	}
	return &req.uri
}

func (req *Request) parseURI() {
	state, head := req.state(), req.head()
	host := head.Fields.Last(fields.Host)
	if head.Verbatim {
		host = req.Header.Host()
	}
	req.uriParsed = true
	if target := req.Header.RequestURI(); len(host) == 0 && state.Received {
		state.URIError = req.uri.parseHostless(target, state.TLS)
	} else {
		state.URIError = req.uri.parse(host, target, state.TLS)
	}
}

// SetURI makes the request's URI a copy of newURI. With nil it is again the one in the header.
func (req *Request) SetURI(newURI *URI) {
	req.uriParsed = newURI != nil
	if req.uriParsed {
		newURI.CopyTo(&req.uri)
		req.state().URIError = nil
	}
}

// RequestURI returns the request's target: as it was set or received, or the
// normalised path and query once URI has been called.
func (req *Request) RequestURI() []byte {
	if req.uriParsed {
		req.Header.SetRequestURIBytes(req.uri.RequestURI())
		// The header takes over again, unless the URI knows more than it does.
		req.uriParsed = len(req.uri.Host()) > 0 && len(req.Header.Host()) == 0
	}
	return req.Header.RequestURI()
}

// SetRequestURI sets the target, which is a whole URL or a path and query. It replaces the URI.
func (req *Request) SetRequestURI(requestURI string) {
	req.Header.SetRequestURI(requestURI)
	req.uriParsed = false
}

// SetRequestURIBytes is SetRequestURI for bytes.
func (req *Request) SetRequestURIBytes(requestURI []byte) { req.SetRequestURI(mem.String(requestURI)) }

// Host returns the host of the URI.
func (req *Request) Host() []byte { return req.URI().Host() }

// SetHost sets the host of the URI.
func (req *Request) SetHost(host string) { req.URI().SetHost(host) }

// SetHostBytes is SetHost for bytes.
func (req *Request) SetHostBytes(host []byte) { req.URI().SetHostBytes(host) }

// PostArgs returns the arguments of an application/x-www-form-urlencoded body, which it parses on
// first use. For any other body they start empty. A request that has no body sends them as its body.
func (req *Request) PostArgs() *Args {
	if state := req.state(); state.PostArgs == nil {
		state.PostArgs = &req.postArgs
		if fields.IsURLEncoded(mem.String(req.Header.ContentType())) && state.Body.Load() == nil {
			req.postArgs.ParseBytes(state.Body.Bytes())
		}
	}
	return &req.postArgs
}

// SetBodyStream makes bodyStream the body. It is closed, if it is an io.Closer, when it has been read or is replaced.
//
// It must give exactly bodySize bytes; only an *os.File may have more, which are not sent. With a negative size
// it is read to its end and sent in chunks, unless it is an *io.LimitedReader, whose limit then is the size.
func (req *Request) SetBodyStream(bodyStream io.Reader, bodySize int) {
	req.Header.SetContentLength(req.setStream(bodyStream, bodySize))
}

// SetBodyStreamWriter starts sw, and makes what it writes the body.
func (req *Request) SetBodyStreamWriter(sw StreamWriter) { req.SetBodyStream(NewStreamReader(sw), -1) }

// ConnectionClose reports whether the connection ends after this request.
func (req *Request) ConnectionClose() bool { return req.Header.ConnectionClose() }

// SetConnectionClose asks for the connection to end after this request.
func (req *Request) SetConnectionClose() { req.Header.SetConnectionClose() }

// SetTimeout limits how long a client spends on the request, its response's body included. Zero means no limit.
func (req *Request) SetTimeout(t time.Duration) { req.timeout = t }

// GetTimeOut returns what SetTimeout has set.
func (req *Request) GetTimeOut() time.Duration { return req.timeout }
