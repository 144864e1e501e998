package client

import (
	"context"
	"crypto/tls"
	"net/http"
	"time"

	"github.com/brisk/brisk/internal/nocopy"
	"github.com/brisk/brisk/message"
)

// A Client calls any host, over http or https. It makes a HostClient for each, with the settings
// below, which HostClient describes in full. It drops one that has no connections left.
//
// It is safe for concurrent use. It must not be copied, and its fields must not change after the first call.
// It needs no closing: idle connections expire, and then nothing of it is left running.
type Client struct {
	noCopy nocopy.Marker

	// ConfigureClient may change each new HostClient before its first call. Its error fails that call.
	ConfigureClient func(hc *HostClient) error

	// TLSConfig is the configuration for https.
	TLSConfig *tls.Config
	// HTTP2 offers HTTP/2 for https, and uses HTTP/1.1 with a server that declines.
	HTTP2 bool
	// H2C uses HTTP/2 for http, without asking: every such server must be known to speak it.
	H2C bool
	// PingTimeout is how long an HTTP/2 server may be silent before a ping, and after it. Zero means 10 s.
	PingTimeout time.Duration
	// Dial makes connections in place of the default dialer.
	Dial DialFunc
	// DialTimeout is like Dial, and is preferred to it.
	DialTimeout DialFuncWithTimeout
	// DialDualStack makes the default dialer try IPv4 and IPv6 in turn. Without it, IPv6 comes after all of IPv4.
	DialDualStack bool
	// Transport makes each attempt. Nil means DefaultTransport.
	Transport RoundTripper

	// MaxConnsPerHost is the most connections to one host. Zero means DefaultMaxConnsPerHost.
	MaxConnsPerHost int
	// MaxConnWaitTimeout is how long a call waits for a connection when all are busy. Zero means not at all.
	MaxConnWaitTimeout time.Duration
	// MaxConnDuration is the age after which a connection's next request is its last. Zero means no limit.
	MaxConnDuration time.Duration
	// MaxIdleConnDuration is how long an unused connection is kept. Zero means DefaultMaxIdleConnDuration.
	MaxIdleConnDuration time.Duration
	// ConnPoolStrategy says which idle connection a call takes.
	ConnPoolStrategy ConnPoolStrategyType

	// WriteTimeout bounds the sending of a request. Zero means no limit.
	WriteTimeout time.Duration
	// ReadTimeout bounds the time from the end of the request to the end of the response. Zero means no limit.
	ReadTimeout time.Duration

	// MaxIdemponentCallAttempts is the most attempts that a call makes. Zero means DefaultMaxIdemponentCallAttempts.
	MaxIdemponentCallAttempts int
	// RetryIf decides whether to retry, if neither hook below is set. No hook is asked about a failed dial.
	//
	// Deprecated: RetryIfErr is told more.
	RetryIf RetryIfFunc
	// RetryIfErr decides whether to retry, if RetryIfErrUpstream is not set.
	RetryIfErr RetryIfErrFunc
	// RetryIfErrUpstream decides whether to retry.
	RetryIfErrUpstream RetryIfErrUpstreamFunc

	// ReadBufferSize is the size of a read buffer, and the limit on a response header. Zero means 4 KB and 256 KB.
	ReadBufferSize int
	// WriteBufferSize is the size of a write buffer. Zero means 4 KB.
	WriteBufferSize int
	// MaxResponseBodySize makes a larger body ErrBodyTooLarge, unless it is streamed. Zero means no limit.
	MaxResponseBodySize int
	// StreamResponseBody makes the Do methods return after the header. Read Response.BodyStream to its end or close it.
	StreamResponseBody bool
	// Decompress asks for compressed responses and decodes them.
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
	// DisablePathNormalizing sends paths as they were given.
	DisablePathNormalizing bool

	hosts hosts
}

// Do sends req and fills resp, which may be nil. It follows no redirects. The host is that of
// req's URL, or else its Host header. Request.SetTimeout bounds the call.
func (c *Client) Do(req *message.Request, resp *message.Response) error {
	return c.do(callFor(req), req, resp)
}

// DoTimeout is Do that returns ErrTimeout after timeout.
func (c *Client) DoTimeout(req *message.Request, resp *message.Response, timeout time.Duration) error {
	return c.do(callWithin(timeout), req, resp)
}

// DoDeadline is Do that returns ErrTimeout at deadline.
func (c *Client) DoDeadline(req *message.Request, resp *message.Response, deadline time.Time) error {
	return c.do(callUntil(deadline), req, resp)
}

// DoContext is Do that returns ctx.Err() as soon as ctx ends, whatever the call is waiting for.
func (c *Client) DoContext(ctx context.Context, req *message.Request, resp *message.Response) error {
	return c.do(callUnder(ctx, req), req, resp)
}

// DoRedirects is Do that follows up to maxRedirectsCount redirects, and leaves req as the last one made it.
// Request.SetTimeout bounds each hop.
//
// A 303, and a 301 or 302 of a POST, turn the request into a GET without a body. Others keep both.
// Authorization and Cookie headers never follow to another host or port, nor from https to http.
func (c *Client) DoRedirects(req *message.Request, resp *message.Response, maxRedirectsCount int) error {
	return follow(c, callFor(req), req, resp, maxRedirectsCount)
}

// Get fetches url, following up to DefaultMaxRedirectsCount redirects. The body replaces the
// contents of dst, which may be nil, and is in new memory if dst is too small.
func (c *Client) Get(dst []byte, url string) (statusCode int, body []byte, err error) {
	return get(c, unbounded(), dst, url)
}

// GetTimeout is Get that returns ErrTimeout after timeout.
func (c *Client) GetTimeout(dst []byte, url string, timeout time.Duration) (statusCode int, body []byte, err error) {
	return get(c, callWithin(timeout), dst, url)
}

// GetDeadline is Get that returns ErrTimeout at deadline.
func (c *Client) GetDeadline(dst []byte, url string, deadline time.Time) (statusCode int, body []byte, err error) {
	return get(c, callUntil(deadline), dst, url)
}

// Post is like Get, but posts postArgs as a form. Nil posts an empty one.
func (c *Client) Post(dst []byte, url string, postArgs *message.Args) (statusCode int, body []byte, err error) {
	return post(c, dst, url, postArgs)
}

func (c *Client) do(call call, req *message.Request, resp *message.Response) error {
	uri, err := parseURI(req)
	if err != nil {
		return err
	}
	h, err := c.enter(uri)
	if err != nil {
		return err
	}
	defer h.pending.Add(-1)
	return h.serve(&call, req, resp)
}

func (c *Client) newHostClient(addr string, isTLS bool) *HostClient {
	return &HostClient{
		Addr:                          addr,
		IsTLS:                         isTLS,
		TLSConfig:                     c.TLSConfig,
		HTTP2:                         c.HTTP2,
		H2C:                           c.H2C,
		PingTimeout:                   c.PingTimeout,
		Dial:                          c.Dial,
		DialTimeout:                   c.DialTimeout,
		DialDualStack:                 c.DialDualStack,
		Transport:                     c.Transport,
		MaxConns:                      c.MaxConnsPerHost,
		MaxConnWaitTimeout:            c.MaxConnWaitTimeout,
		MaxConnDuration:               c.MaxConnDuration,
		MaxIdleConnDuration:           c.MaxIdleConnDuration,
		ConnPoolStrategy:              c.ConnPoolStrategy,
		WriteTimeout:                  c.WriteTimeout,
		ReadTimeout:                   c.ReadTimeout,
		MaxIdemponentCallAttempts:     c.MaxIdemponentCallAttempts,
		RetryIf:                       c.RetryIf,
		RetryIfErr:                    c.RetryIfErr,
		RetryIfErrUpstream:            c.RetryIfErrUpstream,
		ReadBufferSize:                c.ReadBufferSize,
		WriteBufferSize:               c.WriteBufferSize,
		MaxResponseBodySize:           c.MaxResponseBodySize,
		StreamResponseBody:            c.StreamResponseBody,
		Decompress:                    c.Decompress,
		Jar:                           c.Jar,
		Trace:                         c.Trace,
		Name:                          c.Name,
		NoDefaultUserAgentHeader:      c.NoDefaultUserAgentHeader,
		DisableHeaderNamesNormalizing: c.DisableHeaderNamesNormalizing,
		DisablePathNormalizing:        c.DisablePathNormalizing,
	}
}
