package brisk

import (
	"context"
	"time"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/nocopy"
	"github.com/brisk/brisk/internal/serve"
)

// A RequestCtx holds a request and the response to it.
//
// It and every byte slice that it hands out belong to the handler until that returns, and are then
// reused. It is for one goroutine at a time; only TimeoutError and its variants, Context, Done and
// Err may be called beside other uses. Do not copy it. The zero value is a request with no connection.
type RequestCtx struct {
	noCopy nocopy.Marker

	// Response is sent when the handler returns.
	Response Response
	// Request is what the peer sent.
	Request Request

	exchange serve.Exchange
	server   *Server // nil unless a Server made it
	logger   Logger  // set by Init and Init2
}

// live returns the exchange, after a briskdebug build has checked that its handler has not returned.
func (ctx *RequestCtx) live() *serve.Exchange {
	if mem.Debug {
		msgstate.Of(&ctx.Request)
	}
	return &ctx.exchange
}

// ID returns a number for the request: ConnID in the high 32 bits, and ConnRequestNum in the low.
func (ctx *RequestCtx) ID() uint64 { return ctx.ConnID()<<32 | ctx.ConnRequestNum()&(1<<32-1) }

// Time returns when the handler was called. See also Server.LazyRequestTime.
func (ctx *RequestCtx) Time() time.Time { return ctx.live().Time() }

// Context returns a standard context for the request, which is safe to keep. It is cancelled when
// the peer disconnects or stops sending, when the request times out, and when the response ends;
// for an event stream, also when the server shuts down. It has no values. Until it is called it costs nothing.
func (ctx *RequestCtx) Context() context.Context { return ctx.live().Context() }

// Done returns a channel that is closed when the server shuts down. See also Server.CancelOnDisconnect.
//
// With Deadline, Err and Value it makes a RequestCtx a context.Context, but one that must not
// outlive the handler. Prefer [RequestCtx.Context].
func (ctx *RequestCtx) Done() <-chan struct{} { return ctx.exchange.Done() }

// Err returns context.Canceled once Done is closed, and nil before.
func (ctx *RequestCtx) Err() error { return ctx.exchange.Err() }

// Deadline reports that there is none: a handler is never timed.
func (ctx *RequestCtx) Deadline() (deadline time.Time, ok bool) { return time.Time{}, false }

// Value returns the user value for key.
func (ctx *RequestCtx) Value(key any) any {
	if value := ctx.exchange.Value(key); value != nil {
		return value
	}
	return ctx.UserValue(key)
}
