package brisk

import (
	"strconv"

	"github.com/brisk/brisk/internal/exchange"
)

// Stats is a snapshot of what a Server is doing and has done.
type Stats struct {
	// The open connections, by state.
	NewConns, ActiveConns, IdleConns int64
	// The same connections, by the path that serves them.
	EngineConns, PortableConns int64
	// BufferedBytes is how much of Server.MaxBufferedBytes is held or reserved.
	BufferedBytes int64

	// The rest are totals over the Server's life.

	AcceptedConns int64 // refused ones included
	HijackedConns int64
	Requests      int64 // passed to the handler
	HandOffs      int64 // times that another goroutine took over from a busy one, on the engine or an HTTP/2 connection
	Panics        int64 // in handlers, hooks, stream writers and hijack handlers

	RejectedConcurrency int64 // connections over Concurrency
	RejectedPerIP       int64 // connections over MaxConnsPerIP
	RejectedHandshake   int64 // connections whose TLS handshake failed
	RejectedMalformed   int64 // requests that were malformed or cut short
	RejectedHeaderSize  int64 // requests over MaxHeaderBytes
	RejectedBodySize    int64 // requests over MaxRequestBodySize
	RejectedMethod      int64 // requests that GetOnly refused
	RejectedTimeout     int64 // requests that came too slowly
	RejectedExpectation int64 // requests that ExpectHandler or ContinueHandler refused
	RejectedStorage     int64 // uploads that could not be written to disk
	RejectedMemory      int64 // requests for which MaxBufferedBytes had no room
	RejectedQueueWait   int64 // requests that waited longer than MaxQueueWait
	RejectedInFlight    int64 // requests that middleware.ConcurrencyLimit refused
}

// Stats returns the server's counts. It looks at each open connection, so call it per scrape, not per request.
func (s *Server) Stats() Stats { return Stats(s.core.Stats()) }

// GetOpenConnectionsCount returns the number of connections being served. Hijacked ones don't count.
func (s *Server) GetOpenConnectionsCount() int32 { return int32(s.core.OpenConns()) }

// GetCurrentConcurrency returns the same number, which is what Concurrency bounds.
func (s *Server) GetCurrentConcurrency() uint32 { return uint32(s.core.OpenConns()) }

// GetRejectedConnectionsCount returns the number of connections refused because of Concurrency.
func (s *Server) GetRejectedConnectionsCount() uint32 { return uint32(s.core.RefusedConns()) }

// The ordinary ends of a response that has none of its own, such as an event stream.
// They are found in Outcome.Err, and as the context.Cause of [RequestCtx.Context].
var (
	// ErrPeerLeft means that the peer closed the connection.
	ErrPeerLeft = exchange.ErrPeerLeft
	// ErrShuttingDown means that the server is shutting down.
	ErrShuttingDown = exchange.ErrShuttingDown
)

// ErrOverloaded is wrapped by the Outcome.Err of a request that got 503 because of
// Server.MaxBufferedBytes, Server.MaxQueueWait or middleware.ConcurrencyLimit.
var ErrOverloaded = exchange.ErrOverloaded

// An Outcome is how a request ended, for logs and metrics. It and its bytes are valid only
// during the call that gets it, and must not be changed. Its fields are:
//
//	Method, Target, Protocol []byte  the request line; a rejected request may lack any of them
//	Host, UserAgent, Referer []byte  those fields of the request, when OnEnd was first called
//	RequestID       []byte         from middleware.RequestID, if that ran
//	Pattern         string         of the route that matched, if any; safe to keep
//	RemoteAddr      net.Addr       as RequestCtx.RemoteAddr had it in the end; never nil
//	Status          int            the one that was sent, or zero if none was
//	BodyBytes       int64          handed to the connection, without framing
//	Duration        time.Duration  from the call of the handler to the end of the response
//	Backend         string         the last that package proxy tried, if any; safe to keep
//	BackendDuration time.Duration  the wait for backends, until the head of a response or a failure
//	Cache           string         what package cache did, such as "hit", if it ran; safe to keep
//	Rejected        bool           the server answered without calling the handler
//	Err             error          why it was rejected or cut short, or the handler's panic
type Outcome = exchange.Outcome

// OnEnd has f called once when the response has ended: after the last byte of a stream, when a
// connection is hijacked, and also if the handler times out or panics. f must not use ctx.
// The latest f is called first. OnEnd does not allocate.
//
// It reports false, and f is never called, if nothing serves ctx or its request has timed out already.
func (ctx *RequestCtx) OnEnd(f func(*Outcome)) bool { return ctx.live().OnEnd(f) }

// OnReject has f called for each request that the server answers without calling Handler: one that
// is malformed, too large or too slow, is shed, or whose connection is over a limit. Call it before serving.
func (s *Server) OnReject(f func(*Outcome)) { s.onReject = append(s.onReject, f) }

// ConnState is the state of a connection, as Server.ConnState reports it.
type ConnState int

// A connection starts new, alternates between active and idle, and ends hijacked or closed.
const (
	StateNew      ConnState = iota // accepted, and no request has begun
	StateActive                    // from a request's first byte to the end of its response
	StateIdle                      // between requests
	StateHijacked                  // given to a HijackHandler; no state follows
	StateClosed                    // closed; no state follows
)

// String returns the state's name in lower case.
func (c ConnState) String() string {
	if c < StateNew || c > StateClosed {
		return "ConnState(" + strconv.Itoa(int(c)) + ")"
	}
	return [...]string{"new", "active", "idle", "hijacked", "closed"}[c]
}
