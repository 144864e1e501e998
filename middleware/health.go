package middleware

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
)

// HealthConfig configures [Health].
type HealthConfig struct {
	// LivePath always gets 200. The default is "/livez".
	LivePath string
	// ReadyPath gets 200 if the service wants requests, and otherwise 503. The default is "/readyz".
	ReadyPath string
	// Ready, if set, checks what the service depends on. It must return when its context ends.
	// An error is logged, and not sent.
	Ready func(context.Context) error
	// Timeout ends the context of Ready, by default after 2 s.
	Timeout time.Duration
	// Draining, once closed, fails readiness. Close it some seconds before Shutdown closes the
	// listeners, so that a balancer stops sending first. signal.NotifyContext's Done will do.
	Draining <-chan struct{}
	// Logger gets the errors of Ready. The default is slog's.
	Logger *slog.Logger
}

// Health answers liveness and readiness probes, by GET or HEAD, and passes other requests on.
// Readiness fails once the server has begun to shut down, or Draining is closed.
func Health(config HealthConfig) Middleware {
	live, ready := cmp.Or(config.LivePath, "/livez"), cmp.Or(config.ReadyPath, "/readyz")
	if live[0] != '/' || ready[0] != '/' || live == ready || strings.Contains(live+ready, "?") {
		badConfig("Health", "LivePath %q and ReadyPath %q must be two paths, each starting with a slash", live, ready)
	}
	if config.Timeout < 0 {
		badConfig("Health", "Timeout is negative")
	}
	faults := &faultLog{logger: config.Logger}
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			path := ctx.Path()
			isProbe := (string(path) == live || string(path) == ready) && (ctx.IsGet() || ctx.IsHead())
			if !isProbe {
				next(ctx)
				return
			}
			status, text := brisk.StatusServiceUnavailable, "not ready\n"
			if string(path) == live || config.isReady(ctx, faults) {
				status, text = brisk.StatusOK, "ok\n"
			}
			ctx.Error(text, status)
			ctx.Response.Header.Set(brisk.HeaderCacheControl, "no-store")
		}
	}
}

// isReady looks twice for a drain, since one may begin while Ready runs.
func (c *HealthConfig) isReady(ctx *brisk.RequestCtx, faults *faultLog) bool {
	return !c.draining(ctx) && c.passes(faults) && !c.draining(ctx)
}

func (c *HealthConfig) draining(ctx *brisk.RequestCtx) bool {
	select {
	case <-c.Draining:
		return true
	default:
		return exchange.Of(ctx).Draining()
	}
}

func (c *HealthConfig) passes(faults *faultLog) bool {
	if c.Ready == nil {
		return true
	}
	bounded, cancel := context.WithTimeout(context.Background(), cmp.Or(c.Timeout, 2*time.Second))
	defer cancel()
	err := c.Ready(bounded)
	if err != nil {
		faults.report("the service is not ready", err)
	}
	return err == nil
}
