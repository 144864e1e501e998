package middleware

import (
	"context"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
)

// timeoutGrace is how long after its deadline a handler may still give an answer of its own.
const timeoutGrace = 50 * time.Millisecond

const timedOut = "The request timed out"

// Timeout gives ctx.Context() a deadline, which ends the calls that are made with it. If the handler then
// answers 500, or has not returned 50 ms later, the response is a 503. A late handler runs on, as under
// [brisk.TimeoutHandler]. The deadline stays for a streamed response, and an inner Timeout can only shorten it.
func Timeout(limit time.Duration) Middleware {
	if limit <= 0 {
		badConfig("Timeout", "the limit is %v: it must be positive", limit)
	}
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		timed := brisk.TimeoutWithCodeHandler(next, max(limit, limit+timeoutGrace), timedOut, brisk.StatusServiceUnavailable)
		return func(ctx *brisk.RequestCtx) {
			limited, cancel := context.WithTimeout(ctx.Context(), limit)
			_ = cancel // the parent is cancelled when the response ends, which a stream does after this returns
			ctx.SetContext(limited)
			timed(ctx)
			x := exchange.Of(ctx)
			if x.Late() == nil && limited.Err() == context.DeadlineExceeded && ctx.Response.StatusCode() == brisk.StatusInternalServerError {
				ctx.Fail(context.DeadlineExceeded)
			}
		}
	}
}
