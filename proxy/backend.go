package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/balance"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/wire/http1"
)

// maxFailures is how many requests in a row a backend may take and not answer before it is ejected.
const maxFailures = 3

// A backend is one server behind the proxy. Any goroutine may use it: what changes is atomic.
// It is Disabled while its latest health check has failed.
type backend struct {
	balance.Health
	config *Config
	url    *url.URL
	client *brisk.HostClient

	down        atomic.Bool // what the log said last
	unreachable atomic.Bool // the latest health check failed to connect, which any answer disproves
}

func newBackend(u *url.URL, config *Config) *backend {
	secure := u.Scheme == "https"
	b := &backend{config: config, url: u, client: &brisk.HostClient{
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
	b.MaxFailures, b.MinEjection, b.MaxEjection = maxFailures, config.HealthInterval, config.HealthInterval
	return b
}

func (b *backend) succeeded() {
	b.Succeeded()
	if !b.down.Load() {
		return
	}
	if b.unreachable.Swap(false) {
		b.Disabled.Store(false)
	}
	if !b.Disabled.Load() && b.down.Swap(false) {
		b.config.logf("brisk: proxy: backend %s is up", b.url)
	}
}

// failed counts err against the backend, unless that is only busy or was retiring a connection.
func (b *backend) failed(err error, sent bool) {
	if err != brisk.ErrNoFreeConns && !errors.Is(err, errs.NotReplayable) && b.Failed(time.Now(), !sent) {
		b.logDown(err)
	}
}

func (b *backend) logDown(err error) {
	if !b.down.Swap(true) {
		b.config.logf("brisk: proxy: backend %s is down: %q", b.url, errs.Text(err))
	}
}

func isDialError(err error) bool {
	_, dialing := errors.AsType[*brisk.ErrDialWithUpstream](err)
	return dialing || err == brisk.ErrDialTimeout
}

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
	req.SetRequestURI(b.config.HealthPath)
	req.Header.SetHost(b.url.Host)
	req.Header.SetUserAgent("brisk-health-check")
	req.SetTimeout(b.config.HealthInterval)
	b.setScheme(req.URI())
	resp.StreamBody = true // so that a body of any size costs nothing
	if err := b.client.DoContext(ctx, req, resp); err != nil {
		return b.withHint(err, req)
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

// withHint suggests h2c:// if an http backend, which failed req with err, seems to speak only HTTP/2.
func (b *backend) withHint(err error, req *brisk.Request) error {
	if b.url.Scheme != "http" || isDialError(err) || err == brisk.ErrNoFreeConns {
		return err
	}
	mediaType, _, _ := strings.Cut(string(req.Header.ContentType()), "+")
	syntax, _ := errors.AsType[*http1.Error](err)
	gotFrame := syntax != nil && strings.HasPrefix(syntax.Input, "\x00") // the high byte of its length
	if gotFrame || mediaType == "application/grpc" && !errs.IsTimeout(err) {
		return fmt.Errorf("%w; if it speaks HTTP/2, as gRPC servers do, give it as h2c://%s", err, b.url.Host)
	}
	return err
}

// A backendError names the backend at which a request failed.
type backendError struct {
	backend *url.URL
	cause   error
}

func (b *backend) wrap(err error) error { return &backendError{b.url, err} }

func (e *backendError) Error() string {
	return fmt.Sprintf("brisk: backend %s: %s", e.backend, errs.Text(e.cause))
}

func (e *backendError) Unwrap() error { return e.cause }
