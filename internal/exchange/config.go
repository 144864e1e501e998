package exchange

import (
	"cmp"
	"crypto/tls"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/wire/http2"
)

// Hooks is the user's side of a server. Those marked optional may be nil.
type Hooks struct {
	// NewExchange returns an exchange that has been given its messages with Bind.
	NewExchange func() *Exchange
	// Handle answers a request.
	Handle func(*Exchange)
	// HandlerName names the handler in the diagnostics of a briskdebug build.
	HandlerName func() string
	// Log records an event, with slog's alternating keys and values.
	Log func(level slog.Level, message string, args ...any)

	// HandleError, optional, writes the response to a request that is refused.
	HandleError func(*Exchange, error)
	// WriteError, optional, writes the body of every other refusal; see Exchange.Explain.
	WriteError func(*Exchange, Refusal)
	// Expect, optional, returns 100 if the body of a request that waits for that is wanted, or else the final status.
	Expect func(*Exchange) int
	// RequestLimits, optional, returns a request's own limits.
	RequestLimits func(*Exchange) Limits
	// IsProbe, optional, reports whether a request is exempt from refusals for overload.
	IsProbe func(*Exchange) bool
	// Rejected, optional, is told of each request that the handler does not see.
	Rejected func(*Outcome)
	// StateChanged, optional, is told of each change in a connection's state.
	StateChanged func(net.Conn, State)
	// Protocol, which only a server needs, returns the handler for a protocol negotiated by ALPN, or nil.
	Protocol func(c *Conn, name string) func(net.Conn) error
	// Admitted, optional, is called for each connection of a listener, before the next is accepted.
	Admitted func(*Conn)
	// Fault, optional, is told why a connection or a stream failed, in place of Log.
	Fault func(*Conn, error)
}

// State is a connection's state as Hooks.StateChanged sees it.
type State int

// The states, with the values of the root's ConnState.
const (
	StateNew State = iota
	StateActive
	StateIdle
	StateHijacked
	StateClosed
)

// Limits bounds one request. A timeout of zero means the default, and a negative one means none.
type Limits struct {
	ReadTimeout  time.Duration
	WriteTimeout time.Duration
	MaxBodyBytes int
}

// or returns l, with the limits of base where l has none.
func (l Limits) or(base Limits) Limits {
	return Limits{cmp.Or(l.ReadTimeout, base.ReadTimeout), cmp.Or(l.WriteTimeout, base.WriteTimeout), cmp.Or(max(l.MaxBodyBytes, 0), base.MaxBodyBytes)}
}

// Config is a server's settings, with the defaults of its sizes filled in. The root's Server documents them.
// It does not change once a connection has it.
type Config struct {
	*Hooks
	*Shared
	Limits
	TLS *tls.Config // if set, accepted connections are wrapped with it

	Name               string
	Concurrency        int
	MaxConnsPerIP      int
	MaxRequestsPerConn int
	MaxHeaderBytes     int
	MaxBufferedBytes   int
	MaxQueueWait       time.Duration
	ReadBufferSize     int
	WriteBufferSize    int
	IdleTimeout        time.Duration
	WorkerIdle         time.Duration
	PauseWhenFull      time.Duration
	KeepAlivePeriod    time.Duration
	HeaderTimeout      time.Duration // unless it is zero, it limits a header in place of ReadTimeout
	HandshakeTimeout   time.Duration // if positive, it limits a TLS handshake in place of the header's timeout

	HTTP2 HTTP2Settings

	KeepHijacked *bool // read when a hijacker returns: frameworks set it while the server runs

	H2C                bool
	HTTP2WebSockets    bool
	QUIC               bool
	TCPKeepAlive       bool
	GetOnly            bool
	StreamBodies       bool
	NoSpooling         bool
	ReduceMemory       bool
	LazyTime           bool
	KeepNameCase       bool
	NoDate             bool
	NoContentType      bool
	NoHijackOnShutdown bool
	CancelOnDisconnect bool
	LogAllErrors       bool
	SecureErrors       bool

	// What net/http's semantics need.
	Portable       bool // the engine is not used, so the hooks see the listener's own connections
	LazyContinue   bool // the handler sends 100 Continue itself
	PatientContext bool // a read of the body that times out does not cancel the context
	Unvetted       bool // Hooks.Handle checks a request's target, Host and Content-Type
	GoWire         bool // an HTTP/1 response's head, the close after it and the errors of an HTTP/2 body are as net/http's
	PassPreface    bool // only HTTP/2's own preface counts as one, and without H2C its start reaches the handler as a request
}

// HTTP2Settings tunes the connections that speak HTTP/2. Zero means the default.
type HTTP2Settings struct {
	MaxStreams    int
	StreamWindow  int
	Bounds        http2.Bounds
	PingAfter     time.Duration // the silence after which the peer is pinged; by default it is not
	PingTimeout   time.Duration // the further silence after which it is taken for gone
	WriteStall    time.Duration // the time for each frame's worth of a write, in place of WriteTimeout
	StrictCiphers bool          // the cipher suites that RFC 9113, 9.2.2 prohibits are refused
}

// IsLast reports whether a connection ends with the request that has the given number.
func (cfg *Config) IsLast(number uint64) bool {
	return cfg.MaxRequestsPerConn > 0 && number >= uint64(cfg.MaxRequestsPerConn)
}

// Shared is the state that all the requests of one server share. The zero value is ready, and safe for concurrent use.
type Shared struct {
	Clock  Clock
	Count  Counters
	Budget Budget
	// AltSvc is the Alt-Svc field of responses over TLS and TCP, while the server also listens for HTTP/3.
	AltSvc  atomic.Pointer[string]
	shedder shedder
}

// Counters counts what is rare enough to share a cache line. Each connection counts its own requests.
type Counters struct {
	Hijacked, HandOffs, Panics                                            atomic.Int64
	RejectedConcurrency, RejectedPerIP, RejectedHandshake                 atomic.Int64
	RejectedMalformed, RejectedHeaderSize, RejectedBodySize               atomic.Int64
	RejectedMethod, RejectedTimeout, RejectedExpectation, RejectedStorage atomic.Int64
	RejectedMemory, RejectedQueueWait, RejectedInFlight                   atomic.Int64
}
