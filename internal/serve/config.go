// Package serve drives a server's connections: it accepts them, reads requests, calls the
// application and writes responses. The same code runs on the engine and on the portable path;
// the two differ only in how a connection waits for its next request.
//
// It imports message, engine and the packages below them.
package serve

import (
	"crypto/tls"
	"log/slog"
	"net"
	"time"
)

// App is the user's side of a server. The root package provides it.
type App interface {
	// NewExchange returns an exchange that has been given its messages with Bind.
	NewExchange() *Exchange
	// Handle answers a request.
	Handle(*Exchange)
	// HandlerName names the handler in diagnostics.
	HandlerName() string
	// HandleError answers a request that was refused, or reports false to leave that to the server.
	HandleError(*Exchange, error) bool
	// Expect returns 100 if the body of a request that waits for that is wanted, or else the final status.
	Expect(*Exchange) int
	// RequestLimits returns a request's own limits. It is called if Config.PerRequestLimits is set.
	RequestLimits(*Exchange) Limits
	// Protocol returns the handler for a protocol negotiated by ALPN, or nil.
	Protocol(name string) func(net.Conn) error
	// RejectionWatchers returns who is to be told of requests that the handler will not see.
	RejectionWatchers() []func(*Outcome)
	// StateChanged is told of each change of state. It is called if Config.ReportStates is set.
	StateChanged(net.Conn, State)
	// Log records an event, with slog's alternating keys and values.
	Log(level slog.Level, message string, args ...any)
}

// State is a connection's state as App.StateChanged sees it.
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

// Config is a server's settings, with the defaults of its sizes filled in. The root's Server documents them.
type Config struct {
	App App
	TLS *tls.Config // if set, accepted connections are wrapped with it
	Limits

	Name               string
	Concurrency        int
	MaxConnsPerIP      int
	MaxRequestsPerConn int
	MaxHeaderBytes     int
	ReadBufferSize     int
	WriteBufferSize    int
	IdleTimeout        time.Duration
	WorkerIdle         time.Duration
	PauseWhenFull      time.Duration
	KeepAlivePeriod    time.Duration

	KeepHijacked *bool // read when a hijacker returns: frameworks set it while the server runs

	HTTP2              bool
	H2C                bool
	TCPKeepAlive       bool
	ReportStates       bool
	PerRequestLimits   bool
	OneRequestPerConn  bool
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
}
