package brisk

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/positive"
)

// TimeoutError is TimeoutErrorWithCode with status 408.
func (ctx *RequestCtx) TimeoutError(msg string) { ctx.TimeoutErrorWithCode(msg, StatusRequestTimeout) }

// TimeoutErrorWithCode is TimeoutErrorWithResponse with a status and a plain-text message.
func (ctx *RequestCtx) TimeoutErrorWithCode(msg string, statusCode int) {
	late := new(Response)
	late.SetStatusCode(statusCode)
	late.SetBodyString(msg)
	ctx.live().Abandon(late, context.DeadlineExceeded)
}

// TimeoutErrorWithResponse has a copy of resp sent in place of ctx.Response, and cancels Context.
// The server never touches or reuses ctx again, so goroutines of the handler may go on using it.
func (ctx *RequestCtx) TimeoutErrorWithResponse(resp *Response) {
	late := new(Response)
	resp.CopyTo(late)
	ctx.live().Abandon(late, context.DeadlineExceeded)
}

// LastTimeoutErrorResponse returns the response of the last TimeoutError call, or nil.
func (ctx *RequestCtx) LastTimeoutErrorResponse() *Response { return ctx.live().Late() }

// TimeoutHandler is TimeoutWithCodeHandler with status 408.
func TimeoutHandler(h RequestHandler, timeout time.Duration, msg string) RequestHandler {
	return TimeoutWithCodeHandler(h, timeout, msg, StatusRequestTimeout)
}

// TimeoutWithCodeHandler answers with statusCode and msg if h has not returned within timeout.
// h runs on, and can learn of that from [RequestCtx.Context]; user values are closed once it has returned. While
// Server.Concurrency such handlers are running, further requests get 429 and msg. A timeout that is not positive means none.
func TimeoutWithCodeHandler(h RequestHandler, timeout time.Duration, msg string, statusCode int) RequestHandler {
	if timeout <= 0 {
		return h
	}
	return func(ctx *RequestCtx) {
		s := ctx.server
		if s == nil {
			s = &standaloneServer
		}
		if s.timedHandlers.Add(1) > int64(positive.Or(s.Concurrency, DefaultConcurrency)) {
			s.timedHandlers.Add(-1)
			ctx.refuse(msg, StatusTooManyRequests, nil)
			return
		}
		call := timedCall{server: s, ctx: ctx, ended: make(chan *carriedPanic), abandoned: make(chan struct{})}
		var asked *Request // for Server.ErrorWriter, which cannot read what h may be changing
		if ctx.server != nil && statusCode >= StatusBadRequest && ctx.exchange.Explains() {
			asked = AcquireRequest()
			defer ReleaseRequest(asked)
			ctx.Request.Header.CopyTo(&asked.Header)
		}
		ctx.exchange.Timed++
		go call.run(h)

		timer := time.NewTimer(timeout)
		defer timer.Stop()
		select {
		case crash := <-call.ended:
			if ctx.LastTimeoutErrorResponse() == nil { // otherwise an inner handler may be running still
				ctx.exchange.Timed--
			}
			if crash != nil {
				panic(crash)
			}
		case <-timer.C:
			call.abandon(asked, msg, statusCode)
		}
	}
}

// abandon answers in the handler's place, by Server.ErrorWriter if asked is set. It does so even if that panics.
func (c timedCall) abandon(asked *Request, msg string, statusCode int) {
	late := new(Response)
	late.SetStatusCode(statusCode)
	late.SetBodyString(msg)
	defer func() {
		c.ctx.live().Abandon(late, context.DeadlineExceeded)
		close(c.abandoned)
	}()
	if asked != nil {
		x := c.server.newExchange()
		x.StandIn(&c.ctx.exchange)
		asked.Header.CopyTo(&x.Request.Header)
		late.CopyTo(x.Response)
		x.Explain(context.DeadlineExceeded)
		late = x.Response
	}
}

// standaloneServer counts and logs for the timed handlers that no Server calls.
var standaloneServer Server

// A timedCall is a handler on a goroutine of its own.
type timedCall struct {
	server    *Server
	ctx       *RequestCtx
	ended     chan *carriedPanic // nil if the handler returned
	abandoned chan struct{}
}

func (c timedCall) run(h RequestHandler) {
	returned := false
	defer func() {
		var crash *carriedPanic
		if !returned {
			crash = &carriedPanic{recover(), debug.Stack()}
		}
		c.server.timedHandlers.Add(-1)
		select {
		case c.ended <- crash:
		case <-c.abandoned:
			c.cleanUp(crash)
		}
	}()
	h(c.ctx)
	returned = true
}

// cleanUp does for a handler that was too late what the server does for the others.
func (c timedCall) cleanUp(crash *carriedPanic) {
	if crash != nil {
		c.logPanic(crash)
	}
	defer func() {
		if value := recover(); value != nil { // in a Close method
			c.logPanic(&carriedPanic{value, debug.Stack()})
		}
	}()
	// A wrapper around the timeout may still be reading the messages, so write only where there is something to free.
	req, resp := &c.ctx.Request, &c.ctx.Response
	if resp.IsBodyStream() {
		_ = resp.CloseBodyStream() // nobody is left to tell
	}
	req.RemoveMultipartFormFiles()
	if msgstate.Of(req).Body.Spool != nil {
		req.ResetBody()
	}
	c.ctx.exchange.LetGo()
}

func (c timedCall) logPanic(crash *carriedPanic) {
	c.server.log(slog.LevelError, "panic in a handler that had timed out", "error", crash.value, "stack", string(crash.stack))
}

// A carriedPanic is a panic on its way from the goroutine where it happened to one that can answer for it.
type carriedPanic struct {
	value any
	stack []byte
}

func (p *carriedPanic) Error() string { return fmt.Sprintf("%v\n%s", p.value, p.stack) }
