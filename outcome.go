package brisk

import "github.com/brisk/brisk/internal/serve"

// The ordinary ends of a response that has none of its own, such as an event stream.
// They are found in Outcome.Err, and as the context.Cause of [RequestCtx.Context].
var (
	// ErrPeerLeft means that the peer closed the connection.
	ErrPeerLeft = serve.ErrPeerLeft
	// ErrShuttingDown means that the server is shutting down.
	ErrShuttingDown = serve.ErrShuttingDown
)

// An Outcome is how a request ended, for logs and metrics. It and its bytes are valid only
// during the call that gets it, and must not be changed. Its fields are:
//
//	Method, Target, Protocol []byte  the request line; a rejected request may lack any of them
//	RequestID  []byte         from middleware.RequestID, if that ran
//	Pattern    string         of the route that matched, if any; safe to keep
//	RemoteAddr net.Addr       as RequestCtx.RemoteAddr had it in the end; never nil
//	Status     int            the one that was sent, or zero if none was
//	BodyBytes  int64          handed to the connection, without framing
//	Duration   time.Duration  from the call of the handler to the end of the response
//	Rejected   bool           the server answered without calling the handler
//	Err        error          why it was rejected or cut short, or the handler's panic
type Outcome = serve.Outcome

// OnEnd has f called once when the response has ended: after the last byte of a stream, when a
// connection is hijacked, and also if the handler times out or panics. f must not use ctx.
// The latest f is called first. OnEnd does not allocate.
//
// It reports false, and f is never called, if nothing serves ctx or its request has timed out already.
func (ctx *RequestCtx) OnEnd(f func(*Outcome)) bool { return ctx.live().OnEnd(f) }

// OnReject has f called for each request that the server answers without calling Handler: one that
// is malformed, too large or too slow, or whose connection is over a limit. Call it before serving.
func (s *Server) OnReject(f func(*Outcome)) { s.onReject = append(s.onReject, f) }
