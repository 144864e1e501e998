package middleware

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
)

// ConcurrencyLimitConfig configures [ConcurrencyLimit]. Only Limit must be set.
type ConcurrencyLimitConfig struct {
	// Limit is how many requests may be inside the handler at a time.
	Limit int
	// MaxWait is how long a further request waits for a place, by default 1 s. Negative means not at all.
	MaxWait time.Duration
	// MaxWaiting is how many requests may wait, by default ten times Limit.
	MaxWaiting int
}

// ConcurrencyLimit protects what handlers wait on, such as a database. Requests over the limit wait in the order
// of their arrival, and then get 503 with Retry-After. One whose peer disconnects stops waiting.
// The Server's ProbePaths pass without a place.
//
// A request has its place until the handler returns, which may be before a streamed response ends.
// The handlers that one Middleware wraps share its places.
func ConcurrencyLimit(config ConcurrencyLimitConfig) Middleware {
	if config.Limit <= 0 || config.MaxWaiting < 0 {
		badConfig("ConcurrencyLimit", "Limit is %d and MaxWaiting %d: they must be at least 1 and 0", config.Limit, config.MaxWaiting)
	}
	p := &places{
		taken:      make(chan struct{}, config.Limit),
		maxWait:    cmp.Or(config.MaxWait, time.Second),
		maxWaiting: cmp.Or(int64(config.MaxWaiting), 10*int64(min(config.Limit, 1<<30))),
	}
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			select {
			case p.taken <- struct{}{}:
			default:
				x := exchange.Of(ctx)
				if x.IsProbe() {
					next(ctx)
					return
				}
				if !p.await(x) {
					x.RefuseForOverload(exchange.ErrNoFreeSlots)
					return
				}
			}
			defer func() { <-p.taken }()
			next(ctx)
		}
	}
}

// places is the state of one limit. It is safe for concurrent use.
type places struct {
	taken      chan struct{} // has an element for each
	waiting    atomic.Int64
	maxWait    time.Duration
	maxWaiting int64
}

// await reports whether the request has got a place.
func (p *places) await(x *exchange.Exchange) bool {
	defer p.waiting.Add(-1)
	if p.waiting.Add(1) > p.maxWaiting || p.maxWait < 0 {
		return false
	}
	timer := time.NewTimer(p.maxWait)
	defer timer.Stop()
	select {
	case p.taken <- struct{}{}:
		return true
	case <-timer.C:
	case <-x.Context().Done():
	}
	return false
}
