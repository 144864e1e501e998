package client

import (
	"context"
	"crypto/tls"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/nocopy"
	"github.com/brisk/brisk/message"
)

// A HostClient makes calls to Addr, whatever host their URLs name, over a pool of connections.
//
// It is safe for concurrent use. It must not be copied, and its fields must not change after the first call.
// It needs no closing: idle connections expire, and then nothing of it is left running.
type HostClient struct {
	noCopy nocopy.Marker

	// Addr is host:port, or several with commas between, which new connections take in turn.
	// If one cannot be reached the next is tried. The default dialer adds a missing port.
	Addr string

	// IsTLS makes the connections TLS. The URLs must then be https, and otherwise must not be.
	IsTLS bool

	// TLSConfig is copied, and given a server name and a session cache if it lacks them.
	TLSConfig *tls.Config

	// HTTP2 offers HTTP/2 in TLS handshakes, and uses HTTP/1.1 with a server that declines. Calls then
	// share a connection, and another is made only when the server's limit on streams is reached.
	// Upgrades, CONNECT and AcquireConn always use HTTP/1.1.
	HTTP2 bool

	// H2C is HTTP2 for connections without TLS. Nothing is negotiated: the server must be known to speak HTTP/2.
	H2C bool

	// PingTimeout is how long an HTTP/2 server that owes an answer may be silent before it is pinged,
	// and then how long it has to reply before its connection counts as dead. Zero means 10 s.
	PingTimeout time.Duration

	// Dial makes connections in place of the default dialer. A call that ends does not wait for it.
	Dial DialFunc

	// DialTimeout is like Dial, and is preferred to it.
	DialTimeout DialFuncWithTimeout

	// DialDualStack makes the default dialer try IPv4 and IPv6 in turn. Without it, IPv6 comes after all of IPv4.
	DialDualStack bool

	// Transport makes each attempt. Nil means DefaultTransport.
	Transport RoundTripper

	// MaxConns is the most connections, to all of Addr together. Zero means DefaultMaxConnsPerHost.
	// SetMaxConns changes it safely.
	MaxConns int

	// MaxConnWaitTimeout is how long a call waits its turn when all connections are busy,
	// before it fails with ErrNoFreeConns. Zero means not at all.
	MaxConnWaitTimeout time.Duration

	// MaxConnDuration is the age after which a connection's next request is its last. Zero means no limit.
	MaxConnDuration time.Duration

	// MaxIdleConnDuration is how long an unused connection is kept. Zero means DefaultMaxIdleConnDuration.
	MaxIdleConnDuration time.Duration

	// ConnPoolStrategy says which idle connection a call takes.
	ConnPoolStrategy ConnPoolStrategyType

	// WriteTimeout bounds the sending of a request with its body, and a TLS handshake. Zero means no limit.
	WriteTimeout time.Duration

	// ReadTimeout bounds the time from the end of the request to the end of the response,
	// even one that is streamed. Zero means no limit.
	ReadTimeout time.Duration

	// MaxIdemponentCallAttempts is the most attempts that a call makes, the first included.
	// Zero means DefaultMaxIdemponentCallAttempts.
	MaxIdemponentCallAttempts int

	// RetryIf decides whether to retry, if neither hook below is set. No hook is asked about a failed dial.
	//
	// Deprecated: RetryIfErr is told more.
	RetryIf RetryIfFunc

	// RetryIfErr decides whether to retry, if RetryIfErrUpstream is not set. With no hook at all,
	// idempotent requests are retried when their connection breaks.
	RetryIfErr RetryIfErrFunc

	// RetryIfErrUpstream decides whether to retry.
	RetryIfErrUpstream RetryIfErrUpstreamFunc

	// ReadBufferSize is the size of a connection's read buffer, and the limit on a response header.
	// Zero means a buffer of 4 KB, and headers of up to 256 KB.
	ReadBufferSize int

	// WriteBufferSize is the size of the largest write buffer that a connection keeps between calls,
	// and of the one through which chunks are written. Zero means 4 KB.
	WriteBufferSize int

	// MaxResponseBodySize makes a larger body ErrBodyTooLarge. Zero means no limit, so set one
	// for servers that you don't trust. It does not apply to a body that is streamed.
	MaxResponseBodySize int

	// StreamResponseBody makes the Do methods return after the header, as Response.StreamBody does.
	// Read Response.BodyStream to its end or close it: until then it holds the connection, and the
	// call's deadline and context still apply.
	StreamResponseBody bool

	// Decompress asks for gzip, br and zstd, and decodes the answer, unless the request has
	// its own Accept-Encoding or a Range. A buffered body may grow to MaxResponseBodySize, or 256 MB without one.
	Decompress bool

	// Jar, if set, keeps the cookies of responses and adds them to requests.
	Jar http.CookieJar

	// Trace, if set, is told of the phases of every call.
	Trace *Trace

	// Name is the User-Agent of requests that have none. Empty means the default one.
	Name string

	// NoDefaultUserAgentHeader sends no User-Agent where neither the request nor Name gives one.
	NoDefaultUserAgentHeader bool

	// DisableHeaderNamesNormalizing keeps the names in a response as they came.
	DisableHeaderNamesNormalizing bool

	// DisablePathNormalizing sends paths as they were given, with any "//", ".." and escapes.
	DisablePathNormalizing bool

	// SecureErrorLogMessage keeps the text of a malformed response out of errors.
	SecureErrorLogMessage bool

	pool      pool
	buffers   bufferPools
	pending   atomic.Int64
	clock     roughClock
	upstreams upstreams
	sessions  tls.ClientSessionCache // a Client's, which outlasts its hosts
}

// Do sends req and fills resp, which may be nil. It follows no redirects.
// req needs a URL with a host, or a Host header. Request.SetTimeout bounds the call.
func (h *HostClient) Do(req *message.Request, resp *message.Response) error {
	return h.do(callFor(req), req, resp)
}

// DoTimeout is Do that returns ErrTimeout after timeout.
func (h *HostClient) DoTimeout(req *message.Request, resp *message.Response, timeout time.Duration) error {
	return h.do(callWithin(timeout), req, resp)
}

// DoDeadline is Do that returns ErrTimeout at deadline.
func (h *HostClient) DoDeadline(req *message.Request, resp *message.Response, deadline time.Time) error {
	return h.do(callUntil(deadline), req, resp)
}

// DoContext is Do that returns ctx.Err() as soon as ctx ends, whatever the call is waiting for.
func (h *HostClient) DoContext(ctx context.Context, req *message.Request, resp *message.Response) error {
	return h.do(callUnder(ctx, req), req, resp)
}

// DoRedirects is as Client.DoRedirects, but every hop goes to Addr.
func (h *HostClient) DoRedirects(req *message.Request, resp *message.Response, maxRedirectsCount int) error {
	return follow(h, callFor(req), req, resp, maxRedirectsCount)
}

// Get is as Client.Get.
func (h *HostClient) Get(dst []byte, url string) (statusCode int, body []byte, err error) {
	return get(h, unbounded(), dst, url)
}

// GetTimeout is Get that returns ErrTimeout after timeout.
func (h *HostClient) GetTimeout(dst []byte, url string, timeout time.Duration) (statusCode int, body []byte, err error) {
	return get(h, callWithin(timeout), dst, url)
}

// GetDeadline is Get that returns ErrTimeout at deadline.
func (h *HostClient) GetDeadline(dst []byte, url string, deadline time.Time) (statusCode int, body []byte, err error) {
	return get(h, callUntil(deadline), dst, url)
}

// Post is as Client.Post.
func (h *HostClient) Post(dst []byte, url string, postArgs *message.Args) (statusCode int, body []byte, err error) {
	return post(h, dst, url, postArgs)
}

// PendingRequests returns how many calls are in progress.
func (h *HostClient) PendingRequests() int { return int(max(h.pending.Load(), 0)) }

// LastUseTime returns roughly when the client was last used. It is zero before the first call.
func (h *HostClient) LastUseTime() time.Time {
	if t := instant(h.clock.latest.Load()); t != 0 {
		return t.time()
	}
	return time.Time{}
}

func (h *HostClient) do(call call, req *message.Request, resp *message.Response) error {
	h.pending.Add(1)
	defer h.pending.Add(-1)
	return h.serve(&call, req, resp)
}

// serve makes a call that has been counted in pending.
func (h *HostClient) serve(call *call, req *message.Request, resp *message.Response) error {
	if err := call.endedBy(call.start); err != nil {
		return err
	}
	h.begin(call)

	uri, err := parseURI(req)
	if err != nil {
		return err
	}
	if h.IsTLS != (string(uri.Scheme()) == "https") {
		return ErrHostClientRedirectToDifferentScheme
	}
	h.applyDefaults(req, uri)

	if resp == nil {
		resp = message.AcquireResponse()
		defer message.ReleaseResponse(resp)
	}
	resp.StreamBody = (resp.StreamBody || h.StreamResponseBody) && !call.buffered
	if h.Jar != nil || h.Decompress {
		return h.callDecoding(call, req, resp)
	}
	return h.retry(call, req, resp)
}

// begin gives a call its trace, and its start if it has none.
func (h *HostClient) begin(call *call) {
	call.traceBy(h.Trace)
	switch rough := h.clock.now(false); {
	case call.deadline != never:
	case call.trace.FirstByte != nil || h.MaxConnDuration > 0:
		call.start = now()
	default:
		call.start = rough
	}
}

// defaultUserAgent names this library to servers.
const defaultUserAgent = "brisk"

func (h *HostClient) applyDefaults(req *message.Request, uri *message.URI) {
	uri.DisablePathNormalizing = h.DisablePathNormalizing || msgstate.Of(req).KeepPath
	if len(req.Header.UserAgent()) > 0 {
		return
	}
	if h.Name != "" {
		req.Header.SetUserAgent(h.Name)
	} else if !h.NoDefaultUserAgentHeader {
		req.Header.SetUserAgent(defaultUserAgent)
	}
}
