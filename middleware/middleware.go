package middleware

import (
	"fmt"
	"slices"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
)

// A Middleware wraps a handler. Those of this package may wrap many, which then share its state.
type Middleware = func(brisk.RequestHandler) brisk.RequestHandler

// Wrap returns handler inside middleware, the first outermost.
func Wrap(handler brisk.RequestHandler, middleware ...Middleware) brisk.RequestHandler {
	for _, wrap := range slices.Backward(middleware) {
		handler = wrap(handler)
	}
	return handler
}

// callNext calls next, and returns the response that will be sent. That is nil if
// a TimeoutHandler further out has answered already, and ctx must then be left alone.
func callNext(ctx *brisk.RequestCtx, next brisk.RequestHandler) *brisk.Response {
	x := exchange.Of(ctx)
	timed := x.Timed > 0
	next(ctx)
	switch late := x.Late(); {
	case late == nil:
		return &ctx.Response
	case timed:
		return nil
	default:
		return late
	}
}

// refuse answers with a status and its usual text, or by Server.ErrorWriter. cause may be nil.
func refuse(ctx *brisk.RequestCtx, status int, cause error) {
	setRefusal(ctx, status)
	exchange.Of(ctx).Explain(cause)
}

// setRefusal is the first half of refuse, for a caller that has fields to add before it calls Explain.
func setRefusal(ctx *brisk.RequestCtx, status int) { ctx.Error(brisk.StatusMessage(status), status) }

func badConfig(constructor, format string, args ...any) {
	panic(fmt.Errorf("brisk: middleware."+constructor+": "+format, args...))
}

// wholeSeconds rounds up.
func wholeSeconds(d time.Duration) int64 {
	if d%time.Second > 0 {
		return int64(d/time.Second) + 1
	}
	return int64(d / time.Second)
}
