package proxy

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/errs"
)

// maxFailures is how many requests in a row a backend may take and not answer before it is left out.
// One that cannot be reached is left out at once.
const maxFailures = 3

// A backend is one server behind the proxy, and what is known of its health.
type backend struct {
	config *Config
	url    *url.URL
	client *brisk.HostClient

	failures atomic.Int32 // in a row
	resting  stopwatch    // runs from the latest failure that left it out, until a success
	unfit    atomic.Bool  // its latest health check failed
}

func newBackend(u *url.URL, config *Config) *backend {
	secure := u.Scheme == "https"
	return &backend{config: config, url: u, client: &brisk.HostClient{
		Addr:                      brisk.AddMissingPort(u.Host, secure),
		IsTLS:                     secure,
		TLSConfig:                 config.TLSConfig,
		HTTP2:                     secure,
		H2C:                       u.Scheme == "h2c",
		Dial:                      config.Dial,
		DialDualStack:             true,
		MaxConns:                  config.MaxConns,
		ConnPoolStrategy:          brisk.LIFO,
		MaxIdemponentCallAttempts: 2, // a kept connection may be closed just as a request leaves
		DisablePathNormalizing:    true,
		NoDefaultUserAgentHeader:  true,
	}}
}

func (b *backend) isUp() bool {
	rested, resting := b.resting.read()
	return !b.unfit.Load() && (!resting || rested >= b.config.HealthInterval)
}

func appendUntried(dst, all, tried []*backend, fit func(*backend) bool) []*backend {
	for _, b := range all {
		if fit(b) && !slices.Contains(tried, b) {
			dst = append(dst, b)
		}
	}
	return dst
}

func (b *backend) succeeded() {
	if b.failures.Load() == 0 {
		return
	}
	b.failures.Store(0)
	if b.resting.stop() && !b.unfit.Load() {
		b.logUp()
	}
}

func (b *backend) failed(err error, sent bool) {
	if err == brisk.ErrNoFreeConns {
		return // busy is not broken
	}
	if b.failures.Add(1) >= maxFailures || !sent {
		if wasResting := b.resting.start(); !wasResting && !b.unfit.Load() {
			b.logDown(err)
		}
	}
}

func (b *backend) logUp() { b.config.logf("brisk: proxy: backend %s is up", b.url) }

func (b *backend) logDown(err error) {
	b.config.logf("brisk: proxy: backend %s is down: %q", b.url, errs.Text(err))
}

// keepChecking makes the active health checks until ctx ends.
func (b *backend) keepChecking(ctx context.Context) {
	ticker := time.NewTicker(b.config.HealthInterval)
	defer ticker.Stop()
	for {
		err := b.check(ctx)
		if ctx.Err() != nil {
			return
		}
		switch unfit := err != nil; {
		case err == brisk.ErrNoFreeConns, b.unfit.Swap(unfit) == unfit:
		case unfit:
			b.logDown(err)
		default:
			b.resting.stop()
			b.failures.Store(0)
			b.logUp()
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
	req.SetRequestURI(b.config.HealthPath)
	req.Header.SetHost(b.url.Host)
	req.Header.SetUserAgent("brisk-health-check")
	req.SetTimeout(b.config.HealthInterval)
	b.setScheme(req.URI())
	resp.StreamBody = true // so that a body of any size costs nothing
	if err := b.client.DoContext(ctx, req, resp); err != nil {
		return err
	}
	if status := resp.StatusCode(); status < 200 || status >= 400 {
		return fmt.Errorf("brisk: %s answered %d", b.config.HealthPath, status)
	}
	return nil
}

func (b *backend) setScheme(uri *brisk.URI) {
	scheme := "http"
	if b.client.IsTLS {
		scheme = "https"
	}
	if string(uri.Scheme()) != scheme {
		uri.SetScheme(scheme)
	}
}

// A backendError names the backend at which a request failed.
type backendError struct {
	backend *url.URL
	cause   error
}

func (b *backend) blame(err error) error { return &backendError{b.url, err} }

func (e *backendError) Error() string {
	return fmt.Sprintf("brisk: backend %s: %s", e.backend, errs.Text(e.cause))
}

func (e *backendError) Unwrap() error { return e.cause }
