package proxy

import (
	"context"
	"fmt"
	"time"

	"github.com/brisk/brisk"
)

// keepChecking makes the active health checks until ctx ends.
func (b *backend) keepChecking(ctx context.Context) {
	ticker := time.NewTicker(b.config.HealthInterval)
	defer ticker.Stop()
	for {
		switch err := b.check(ctx); {
		case ctx.Err() != nil:
			return
		case err == brisk.ErrNoFreeConns:
		case err != nil:
			b.unreachable.Store(isDialError(err))
			b.Disabled.Store(true)
			b.logDown(err)
		case b.Disabled.Swap(false), b.down.Load() && !b.Ejected():
			b.succeeded()
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func (b *backend) check(ctx context.Context) error {
	req, resp := brisk.AcquireRequest(), brisk.AcquireResponse()
	defer brisk.ReleaseRequest(req)
	defer brisk.ReleaseResponse(resp)
	if b.config.GRPCHealth {
		askGRPCHealth(req, b.config.GRPCHealthService)
	} else {
		req.SetRequestURI(b.config.HealthPath)
	}
	req.Header.SetHost(b.host)
	req.Header.SetUserAgent("brisk-health-check")
	req.SetTimeout(b.config.HealthInterval)
	b.setScheme(req.URI())
	resp.StreamBody = true // so that a body of any size costs nothing
	if err := b.client.DoContext(ctx, req, resp); err != nil {
		return b.withHint(err, req)
	}
	if b.config.GRPCHealth {
		return judgeGRPCHealth(resp)
	}
	if status := resp.StatusCode(); status < 200 || status >= 400 {
		return fmt.Errorf("brisk: %s answered %d", b.config.HealthPath, status)
	}
	return nil
}
