package brisk

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/nocopy"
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

	exchange exchange.Exchange
	server   *Server // nil unless a Server made it
	logger   Logger  // set by Init and Init2
}

// live returns the exchange, after a briskdebug build has checked that its handler has not returned.
func (ctx *RequestCtx) live() *exchange.Exchange {
	if mem.Debug {
		msgstate.Of(&ctx.Request)
	}
	return &ctx.exchange
}

// ID returns a number for the request: ConnID in the high 32 bits, and ConnRequestNum in the low.
func (ctx *RequestCtx) ID() uint64 { return ctx.ConnID()<<32 | ctx.ConnRequestNum()&(1<<32-1) }

// Time returns when the handler was called. See also Server.LazyRequestTime. If the very first call
// on a server is for a request that arrived in one batch with others, it may return the time of the first of those.
func (ctx *RequestCtx) Time() time.Time { return ctx.live().Time() }

// Context returns a standard context for the request, which is safe to keep. It is cancelled when
// the peer disconnects or stops sending, when the request times out, and when the response ends;
// for an event stream, also when the server shuts down. It has no values but those of SetContext. Until it is called it costs nothing.
func (ctx *RequestCtx) Context() context.Context { return ctx.live().Context() }

// SetContext makes c what Context returns for the rest of the request. That is how middleware passes on
// values, a deadline or a span. Derive c from ctx.Context(), so that it is cancelled with the request.
// It panics if c is nil or derives from ctx itself, which is not safe to keep.
func (ctx *RequestCtx) SetContext(c context.Context) {
	x := ctx.live()
	if c == nil || exchange.Of(c) == x {
		panic(errors.New("brisk: SetContext needs a context that derives from ctx.Context(), not from ctx"))
	}
	x.SetContext(c)
}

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

// SetUserValue stores a value for the rest of the request. If it is an io.Closer, it is closed then,
// unless the request has timed out and its handler may still need it.
func (ctx *RequestCtx) SetUserValue(key, value any) { ctx.Request.SetUserValue(key, value) }

// SetUserValueBytes is SetUserValue with a key that counts as a string.
func (ctx *RequestCtx) SetUserValueBytes(key []byte, value any) {
	ctx.Request.SetUserValueBytes(key, value)
}

// UserValue returns the value stored under key, or nil.
func (ctx *RequestCtx) UserValue(key any) any { return ctx.Request.UserValue(key) }

// UserValueBytes is UserValue with a key that counts as a string.
func (ctx *RequestCtx) UserValueBytes(key []byte) any { return ctx.Request.UserValueBytes(key) }

// RemoveUserValue forgets the value stored under key.
func (ctx *RequestCtx) RemoveUserValue(key any) { ctx.Request.RemoveUserValue(key) }

// RemoveUserValueBytes is RemoveUserValue with a key that counts as a string.
func (ctx *RequestCtx) RemoveUserValueBytes(key []byte) { ctx.Request.RemoveUserValueBytes(key) }

// ResetUserValues forgets all user values.
func (ctx *RequestCtx) ResetUserValues() { ctx.Request.ResetUserValues() }

// VisitUserValues calls visitor for each user value whose key is a string.
func (ctx *RequestCtx) VisitUserValues(visitor func([]byte, any)) {
	ctx.Request.VisitUserValues(visitor)
}

// VisitUserValuesAll calls visitor for each user value.
func (ctx *RequestCtx) VisitUserValuesAll(visitor func(any, any)) {
	ctx.Request.VisitUserValuesAll(visitor)
}

// Init prepares ctx for a handler that no Server calls, with a copy of req. remoteAddr and logger may be nil.
func (ctx *RequestCtx) Init(req *Request, remoteAddr net.Addr, logger Logger) {
	ctx.Init2(&addressOnly{remoteAddr}, logger, true)
	req.CopyTo(&ctx.Request)
}

// Init2 prepares ctx for a handler that no Server calls, as a request that came on conn. logger may be nil.
// With reduceMemoryUsage false, the bodies keep their buffers when they are reset.
func (ctx *RequestCtx) Init2(conn net.Conn, logger Logger, reduceMemoryUsage bool) {
	ctx.exchange.Adopt(conn)
	ctx.logger = logger
	ctx.Request.KeepBodyBuffer, ctx.Response.KeepBodyBuffer = !reduceMemoryUsage, !reduceMemoryUsage
}

// addressOnly is the connection of a RequestCtx made by Init.
type addressOnly struct{ remote net.Addr }

func (c *addressOnly) RemoteAddr() net.Addr {
	if c.remote == nil {
		return exchange.UnknownAddr
	}
	return c.remote
}

func (*addressOnly) LocalAddr() net.Addr { return exchange.UnknownAddr }

func (*addressOnly) Read([]byte) (int, error) { return 0, ErrNilConnection }

func (*addressOnly) Write([]byte) (int, error) { return 0, ErrNilConnection }

func (*addressOnly) Close() error { return nil }

func (*addressOnly) SetDeadline(time.Time) error { return nil }

func (*addressOnly) SetReadDeadline(time.Time) error { return nil }

func (*addressOnly) SetWriteDeadline(time.Time) error { return nil }
