package middleware

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"log/slog"
	"net/netip"
	"strconv"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
)

// RateLimitConfig configures [RateLimit]. Only Limit must be set.
type RateLimitConfig struct {
	// Limit is how many requests a client may make in a window.
	Limit int
	// Window starts with a client's first request. The default is a minute.
	Window time.Duration
	// Key tells clients apart; the store sees only a digest of it. The default is RemoteIP,
	// or its /64 for IPv6. Behind a proxy, put [ClientAddr] further out.
	Key func(ctx *brisk.RequestCtx) string
	// Store holds the counts. The default is a memory store of its own, so each prefork worker counts by itself.
	Store Store
	// Name keeps apart limits that have the same Store, Limit and Window, and would otherwise count together.
	Name string
	// AllowOnStoreError lets requests through while the store fails. By default they get 503.
	AllowOnStoreError bool
	// Logger gets the store's errors. The default is slog's.
	Logger *slog.Logger
}

// RateLimit lets exactly Limit requests of a client through in each window, and answers the rest with
// 429 and Retry-After. Responses have X-Ratelimit-Limit and X-Ratelimit-Remaining.
func RateLimit(config RateLimitConfig) Middleware {
	l := newLimiter(config)
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			count, left, err := l.Store.Increment(l.key(ctx), l.Window)
			switch {
			case err != nil:
				l.storeFailed(ctx, next, err)
			case count > int64(l.Limit):
				setRefusal(ctx, brisk.StatusTooManyRequests)
				ctx.Response.Header.Set(brisk.HeaderRetryAfter, strconv.FormatInt(max(1, wholeSeconds(left)), 10))
				l.describe(&ctx.Response, 0)
				exchange.Of(ctx).Explain(nil)
			default:
				if resp := callNext(ctx, next); resp != nil {
					l.describe(resp, int64(l.Limit)-count)
				}
			}
		}
	}
}

type limiter struct {
	RateLimitConfig
	prefix, limitText string
	faults            faultLog
}

func newLimiter(config RateLimitConfig) *limiter {
	config.Window = cmp.Or(config.Window, time.Minute)
	if config.Limit <= 0 || config.Window < time.Millisecond {
		badConfig("RateLimit", "Limit is %d and Window %v: they must be at least 1 and 1ms", config.Limit, config.Window)
	}
	if config.Store == nil {
		config.Store = NewMemoryStore(MemoryStoreConfig{})
	}
	return &limiter{
		RateLimitConfig: config,
		prefix:          fmt.Sprintf("rate:%s:%d/%v:", config.Name, config.Limit, config.Window),
		limitText:       strconv.Itoa(config.Limit),
		faults:          faultLog{logger: config.Logger},
	}
}

func (l *limiter) key(ctx *brisk.RequestCtx) string {
	key := append(make([]byte, 0, 128), l.prefix...)
	if l.Key != nil {
		digest := sha256.Sum256(mem.Bytes(l.Key(ctx)))
		return string(hex.AppendEncode(key, digest[:16]))
	}
	addr, _ := netip.AddrFromSlice(ctx.RemoteIP())
	addr = addr.Unmap()
	if addr.Is6() {
		addr = netip.PrefixFrom(addr, 64).Masked().Addr() // one customer has at least that many
	}
	return string(addr.AppendTo(key))
}

// describe leaves the fields of a limit further in.
func (l *limiter) describe(resp *brisk.Response, remaining int64) {
	var digits [20]byte
	setDefault(resp, "X-Ratelimit-Limit", l.limitText)
	setDefault(resp, "X-Ratelimit-Remaining", mem.String(strconv.AppendInt(digits[:0], remaining, 10)))
}

func (l *limiter) storeFailed(ctx *brisk.RequestCtx, next brisk.RequestHandler, err error) {
	l.faults.report("the rate limit's store has failed", err)
	if l.AllowOnStoreError {
		next(ctx)
	} else {
		refuse(ctx, brisk.StatusServiceUnavailable, err)
	}
}
