package brisk

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/certs"
	"github.com/brisk/brisk/internal/nocopy"
	"github.com/brisk/brisk/internal/serve"
)

// The defaults of a Server's limits.
const (
	DefaultConcurrency        = 256 * 1024
	DefaultMaxRequestBodySize = 4 * 1024 * 1024
	DefaultMaxHeaderBytes     = 64 * 1024
)

// RequestHandler answers a request by filling in ctx.Response. It may block or compute for as long
// as it likes. It must not keep ctx, or bytes from it, unless it calls [RequestCtx.TimeoutError].
type RequestHandler func(ctx *RequestCtx)

// RequestConfig holds one request's own limits. A field that is zero leaves the Server's in force.
type RequestConfig struct {
	// ReadTimeout is the time allowed for the body.
	ReadTimeout time.Duration
	// WriteTimeout is the time allowed for writing the response.
	WriteTimeout time.Duration
	// MaxRequestBodySize is the largest body allowed, in bytes.
	MaxRequestBodySize int
}

// A Server serves HTTP. Only Handler must be set: the defaults are safe on an open network.
//
// Set its fields before it serves, and do not copy it. Its methods are safe for concurrent use,
// and it may serve several listeners at once.
type Server struct {
	noCopy nocopy.Marker

	// Handler answers each request. If it panics, that is logged and the peer gets a 500.
	Handler RequestHandler
	// ErrorHandler, if set, writes the response to a request that could not be read. The status is
	// set already, and the connection closes afterwards. Among the errors are [ErrBodyTooLarge],
	// [ErrGetOnly], *[ErrSmallBuffer], [ErrBrokenChunk], io.ErrUnexpectedEOF, and a *net.OpError for a timeout.
	ErrorHandler func(ctx *RequestCtx, err error)
	// ErrorWriter, if set, writes the body of every refusal: those of [RequestCtx.Fail], the router, the middleware, FS and
	// TimeoutHandler, a panic's 500, and the server's own but for those that ErrorHandler takes. [WriteProblem] is a ready one.
	// The status is set already, and so are such fields as Allow, Retry-After, the request id and those of CORS.
	// After a panic or a timeout ctx is a new one, with a copy of the request's header and no body or user values.
	// If it panics, the response is a plain 500. It is not used where a more specific hook is set, such as the router's
	// Fallback or FS.PathNotFound, nor for health probes or a file's 412 and 416.
	ErrorWriter func(ctx *RequestCtx, err *StatusError)
	// HeaderReceived, if set, chooses a request's limits before its body is read.
	HeaderReceived func(header *RequestHeader) RequestConfig
	// ExpectHandler, if set, decides on a request with "Expect: 100-continue". It returns
	// StatusContinue to get the body, or the status with which to refuse it and close the connection.
	ExpectHandler func(ctx *RequestCtx) int
	// ContinueHandler is a simpler ExpectHandler, used if that is nil: false refuses with 417.
	ContinueHandler func(header *RequestHeader) bool
	// ConnState, if set, is told of each change in a connection's state. A connection on the
	// engine is a handle that has SyscallConn, and not a *net.TCPConn; [RequestCtx.Conn] returns the same one.
	ConnState func(net.Conn, ConnState)
	// FormValueFunc, if set, replaces the search that [RequestCtx.FormValue] makes.
	FormValueFunc FormValueFunc

	// TLSConfig is the base for the TLS entry points, which use a copy of it.
	TLSConfig *tls.Config
	// HTTP2 offers HTTP/2 by ALPN, unless [Server.NextProto] has a handler for "h2". Several requests of
	// a connection are then served at a time, and [RequestCtx.Hijack] is refused on it. On a TLS listener
	// of your own, its NextProtos decide: a client that has agreed on "h2" there is served in HTTP/2.
	HTTP2 bool
	// H2C serves HTTP/2 without TLS to the clients that start with its preface, beside HTTP/1 to the others.
	H2C bool
	// HTTP2WebSockets lets a client open WebSockets as streams of its HTTP/2 connection (RFC 8441), as browsers
	// then do. It implies HTTP2. The handler sees the usual handshake of HTTP/1.1, and [RequestCtx.Hijack] gives it the stream.
	// Its 101 is sent as a 200, and a 2xx as a 400, which the client cannot mistake for an open WebSocket.
	// Shutdown resets a hijacked stream, unless package websocket or the proxy has it.
	HTTP2WebSockets bool

	// Logger gets the server's errors and what handlers write to [RequestCtx.Logger].
	// The default writes to standard error.
	Logger Logger
	// Slog, if set, gets them in place of Logger, with levels and attributes.
	Slog *slog.Logger
	// LogAllErrors also logs what is routine: resets, timeouts and requests cut short.
	LogAllErrors bool
	// SecureErrorLogMessage keeps the text of a malformed request out of errors and logs.
	SecureErrorLogMessage bool

	// ReadTimeout is the time allowed for a whole request, from the connection's start or, on a
	// reused one, from the request's first byte. Zero allows 30 s for the header and handshake,
	// and then 60 s for each step of progress in the body. Negative allows any time.
	ReadTimeout time.Duration
	// WriteTimeout is the time allowed for a whole response, from the handler's return.
	// Zero allows 60 s for each step of progress. Negative allows any time.
	WriteTimeout time.Duration
	// IdleTimeout is the time allowed between requests. Zero means ReadTimeout if that is
	// positive, and otherwise 620 s, which outlasts cloud balancers. Negative allows any time.
	IdleTimeout time.Duration

	// MaxHeaderBytes bounds a request's line and header, and its trailers; more gets 431.
	// The default is ReadBufferSize if that is set, and otherwise DefaultMaxHeaderBytes. A request may have
	// 2,048 fields, 8,192 cookies and 8,192 query arguments, or more in proportion if this is above 64 KB.
	MaxHeaderBytes int
	// MaxRequestBodySize bounds a body that is not streamed; more gets 413. Unless it is
	// positive, DefaultMaxRequestBodySize holds. Memory is taken as the bytes arrive.
	// A urlencoded form may have 131,072 values, or more in proportion if this is above 4 MB.
	MaxRequestBodySize int
	// MaxBufferedBytes bounds the memory that all peers together can make the server hold: partial headers, request
	// bodies, unread responses and WebSocket messages. Near it large bodies wait, for at most 10 s, and then get 503;
	// small requests pass. The default is half of GOMEMLIMIT, or 1 GB without that, and at least twice
	// MaxRequestBodySize. Negative means no bound.
	//
	// Once a quarter is in use, a body over 64 KB must reserve its whole size before it is read. From three quarters
	// it waits, oldest first, and a response over 64 KB is replaced by a 503 if its method is idempotent, or else has 10 s
	// to be read. When all is in use, a request with a large header, or one that keeps the server waiting for 100 ms,
	// gets 503 too. A request that arrives whole, with a body and a response of at most 16 KB, always passes.
	MaxBufferedBytes int
	// MaxQueueWait, if positive, sheds load. Once requests have been waiting longer than this for their handler to start,
	// for 100 ms or for twice this time if that is more, each that has gets 503 at once.
	// On Linux the wait counts from when the kernel received the request. On other systems, and for a connection
	// that is not a TCP socket, it is only the time that the server can see or estimate.
	MaxQueueWait time.Duration
	// ProbePaths are the paths of health probes, such as "/livez". Neither MaxQueueWait nor middleware.ConcurrencyLimit refuses them.
	ProbePaths []string
	// Concurrency bounds the open connections; a further one gets 503. The default is DefaultConcurrency.
	Concurrency int
	// SleepWhenConcurrencyLimitsExceeded is how long accepting pauses after such a refusal.
	SleepWhenConcurrencyLimitsExceeded time.Duration
	// MaxConnsPerIP, if positive, bounds the open connections from one address; a further one gets 429.
	MaxConnsPerIP int
	// MaxRequestsPerConn, if positive, closes a connection with the response to that many requests.
	MaxRequestsPerConn int
	// DisableKeepalive closes each connection after one response.
	DisableKeepalive bool
	// GetOnly refuses every method but GET and HEAD, before the body is read.
	GetOnly bool

	// StreamRequestBody calls the handler as soon as the header is in. It reads the body, of any size,
	// from [RequestCtx.RequestBodyStream], and the peer sends no faster than it reads.
	StreamRequestBody bool
	// DisablePreParseMultipartForm keeps a multipart body over 4 MB in memory like any other,
	// rather than on disk. Either way the form is parsed on first use.
	DisablePreParseMultipartForm bool
	// CancelOnDisconnect makes [RequestCtx.Done] close also when [RequestCtx.Context] is cancelled.
	// A request that uses either then costs a new RequestCtx.
	CancelOnDisconnect bool
	// KeepHijackedConns leaves a connection open when its [HijackHandler] returns.
	KeepHijackedConns bool
	// CloseOnShutdown stops connections from being hijacked during a shutdown.
	// Responses sent during one say "Connection: close" whether it is set or not.
	CloseOnShutdown bool

	// Name is the default Server field of a response. Empty means "brisk".
	Name string
	// NoDefaultServerHeader leaves the Server field out if Name is empty.
	NoDefaultServerHeader bool
	// NoDefaultDate leaves the Date field out.
	NoDefaultDate bool
	// NoDefaultContentType leaves Content-Type out unless the handler sets it.
	NoDefaultContentType bool
	// DisableHeaderNamesNormalizing keeps the case of field names, and makes lookups match it.
	DisableHeaderNamesNormalizing bool
	// LazyRequestTime reads the clock at the first call of [RequestCtx.Time], not before each handler.
	LazyRequestTime bool

	// TCPKeepalive turns on TCP keep-alive probes where the listener has not.
	TCPKeepalive bool
	// TCPKeepalivePeriod is the silence before the first probe, if TCPKeepalive is set.
	TCPKeepalivePeriod time.Duration
	// ReadBufferSize is the size at which the input buffer starts, by default 4 KB. It grows as a header
	// needs, so a size over 16 KB only raises the default of MaxHeaderBytes.
	ReadBufferSize int
	// WriteBufferSize is how many bytes of pipelined responses are gathered before a write, by default 32 KB.
	WriteBufferSize int
	// ReduceMemoryUsage makes an idle connection on the portable path give up its buffers,
	// for one more read a request. On the engine idle connections never have any.
	ReduceMemoryUsage bool
	// MaxIdleWorkerDuration is how long the engine keeps a spare goroutine, by default 10 s.
	MaxIdleWorkerDuration time.Duration
	// MaxKeepaliveDuration has no effect, as in fasthttp.
	//
	// Deprecated: Use IdleTimeout.
	MaxKeepaliveDuration time.Duration

	core          serve.Server
	keptHooks     atomic.Pointer[serverHooks]
	timedHandlers atomic.Int64 // running under a TimeoutHandler
	onReject      []func(*Outcome)

	mu           sync.Mutex
	certificates certs.Store
	protocols    map[string]ServeHandler
}

// shutdownIdleGrace lets a busy keep-alive peer get one more response, which tells it to leave.
const shutdownIdleGrace = 25 * time.Millisecond

// Shutdown is [Server.ShutdownWithContext] with no deadline. WebSockets are closed within 6 s.
// A streamed response of unknown length, which may never end by itself, has 30 s more and is then cut
// off. So has a request's body that no ReadTimeout bounds.
func (s *Server) Shutdown() error { return s.ShutdownWithContext(context.Background()) }

// ShutdownWithContext stops the server without losing a request that it has begun to read.
//
// It closes the listeners, which makes Serve return nil, and [RequestCtx.Done], which tells
// handlers and streams. It closes idle connections and waits for the others, but not for hijacked ones.
// The connections of package websocket get a Close frame, and their handlers are waited for.
// If ctx ends first, it closes those, cuts off the streamed responses and returns ctx.Err(); handlers that
// are still running may finish. Afterwards the Server can serve again.
func (s *Server) ShutdownWithContext(ctx context.Context) error {
	return s.core.Shutdown(ctx, serve.Drain{IdleGrace: shutdownIdleGrace})
}
