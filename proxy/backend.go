package proxy

import (
	"errors"
	"fmt"
	"net"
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
	address
	name   string // of the address, for logs
	config *Config
	client *brisk.HostClient

	load        atomic.Int64 // requests, streams and tunnels under way, if the Balance is LeastConns
	down        atomic.Bool  // what the log said last
	unreachable atomic.Bool  // the latest health check failed to connect, which any answer disproves
}

func newBackend(a address, config *Config) *backend {
	secure := a.scheme == "https"
	b := &backend{address: a, name: a.String(), config: config, client: &brisk.HostClient{
		Addr:                      brisk.AddMissingPort(a.host, secure),
		IsTLS:                     secure,
		TLSConfig:                 config.TLSConfig,
		HTTP2:                     secure,
		H2C:                       a.scheme == "h2c",
		Dial:                      config.Dial,
		DialDualStack:             true,
		MaxConns:                  config.MaxConns,
		ConnPoolStrategy:          brisk.LIFO,
		MaxIdemponentCallAttempts: 2, // a kept connection may be closed just as a request leaves
		DisablePathNormalizing:    true,
		NoDefaultUserAgentHeader:  true,
	}}
	b.MaxFailures, b.MinEjection, b.MaxEjection = maxFailures, config.HealthInterval, config.HealthInterval
	b.SingleTrial = true // or a backend that hangs would take its full share again, each for a whole Timeout
	b.ID = balance.Hash([]byte(b.name))
	if a.socket != "" {
		b.client.Addr = "the socket" // only errors show it
		b.client.Dial = func(string) (net.Conn, error) { return net.DialTimeout("unix", a.socket, brisk.DefaultDialTimeout) }
	}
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
		b.config.logf("brisk: proxy: backend %s is up", b.name)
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
		b.config.logf("brisk: proxy: backend %s is down: %q", b.name, errs.Text(err))
	}
}

func isDialError(err error) bool {
	_, dialing := errors.AsType[*brisk.ErrDialWithUpstream](err)
	return dialing || err == brisk.ErrDialTimeout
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
	if b.scheme != "http" || isDialError(err) || err == brisk.ErrNoFreeConns {
		return err
	}
	mediaType, _, _ := strings.Cut(string(req.Header.ContentType()), "+")
	syntax, _ := errors.AsType[*http1.Error](err)
	gotFrame := syntax != nil && strings.HasPrefix(syntax.Input, "\x00") // the high byte of its length
	if gotFrame || mediaType == "application/grpc" && !errs.IsTimeout(err) {
		return fmt.Errorf("%w; if it speaks HTTP/2, as gRPC servers do, give it as %s", err, address{"h2c", b.host, b.socket})
	}
	return err
}

// A backendError names the backend at which a request failed.
type backendError struct {
	backend string
	cause   error
}

func (b *backend) wrap(err error) error { return &backendError{b.name, err} }

func (e *backendError) Error() string {
	return fmt.Sprintf("brisk: backend %s: %s", e.backend, errs.Text(e.cause))
}

func (e *backendError) Unwrap() error { return e.cause }
