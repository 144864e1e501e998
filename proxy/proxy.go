package proxy

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/serve"
)

// maxDeliveries is how many backends may be sent one request, so that one that crashes them cannot take all down.
const maxDeliveries = 2

var errConnect = errors.New("brisk: a reverse proxy does not serve CONNECT")

// A Proxy passes requests on to its backends. It is safe for concurrent use. Make one with New.
type Proxy struct {
	config   Config
	backends []*backend
	turn     atomic.Uint32
	flights  sync.Pool

	stopChecks context.CancelFunc
	checks     sync.WaitGroup
}

// New returns a Proxy, or an error that says what to change in config. The backends need not be up yet.
func New(config Config) (*Proxy, error) {
	p := &Proxy{config: config}
	if err := p.config.complete(); err != nil {
		return nil, err
	}
	for _, text := range config.Backends {
		u, err := parseBackend(text)
		if err != nil {
			return nil, err
		}
		p.backends = append(p.backends, newBackend(u, &p.config))
	}
	p.flights.New = func() any { return newFlight(p) }

	var checking context.Context
	checking, p.stopChecks = context.WithCancel(context.Background())
	if config.HealthPath != "" {
		for _, b := range p.backends {
			p.checks.Go(func() { b.keepChecking(checking) })
		}
	}
	return p, nil
}

// Close stops the health checks and closes idle connections. Requests that are under way go on.
func (p *Proxy) Close() {
	p.stopChecks()
	p.checks.Wait()
	for _, b := range p.backends {
		b.client.CloseIdleConnections()
	}
}

// Handle is the RequestHandler. It leaves ctx.Request's header as it is, and uses up a streamed body.
// Fields that ctx.Response has already are kept, unless the backend sends its own of that name.
func (p *Proxy) Handle(ctx *brisk.RequestCtx) {
	f := p.flights.Get().(*flight)
	f.begin(ctx)
	defer f.handlerDone()

	earlier := saveFields(&ctx.Response.Header)
	err := f.fetch()
	if err == nil {
		if err = f.acceptResponse(); err == nil {
			earlier.restore(&ctx.Response.Header)
			err = f.deliver()
		}
	}
	if err != nil {
		p.fail(ctx, err, earlier)
	}
}

// fetch fills ctx.Response from the first backend that answers.
func (f *flight) fetch() error {
	if f.ctx.IsConnect() {
		return refusal{brisk.StatusNotImplemented, errConnect}
	}
	if err := f.buildRequest(); err != nil {
		return err
	}
	p := f.proxy
	f.startClock()
	var tried []*backend
	for b, deliveries := p.pick(nil), 0; ; {
		err := f.send(b)
		if err == nil {
			b.succeeded()
			return nil
		}
		if own := f.ownFault(); own != nil {
			return own
		}
		if cause := context.Cause(f); cause != nil {
			err = cause
		}
		sent := f.wasSent(err)
		if sent {
			deliveries++
		}
		b.failed(err, sent)
		err = b.blame(err)
		tried = append(tried, b)
		if !f.mayRetry(sent) || deliveries == maxDeliveries {
			return err
		}
		b = p.pick(tried)
		if b == nil {
			return err
		}
	}
}

// pick returns the next backend that is up and not among tried. If all are down, any is better than none.
func (p *Proxy) pick(tried []*backend) *backend {
	if len(p.backends) == 1 && tried == nil {
		return p.backends[0]
	}
	var room [16]*backend
	choice := appendUntried(room[:0], p.backends, tried, (*backend).isUp)
	if len(choice) == 0 {
		choice = appendUntried(choice, p.backends, tried, func(*backend) bool { return true })
	}
	if len(choice) == 0 {
		return nil
	}
	return choice[p.turn.Add(1)%uint32(len(choice))]
}

// A refusal is a failure that is the request's own fault.
type refusal struct {
	status int
	error
}

func (r refusal) Unwrap() error { return r.error }

// badBody is the refusal of a request whose body could not be read.
func badBody(err error) error {
	switch {
	case errors.Is(err, errs.BodyTooLarge):
		return refusal{brisk.StatusRequestEntityTooLarge, err}
	case errs.IsTimeout(err):
		return refusal{brisk.StatusRequestTimeout, err}
	}
	return refusal{brisk.StatusBadRequest, err}
}

// fail answers a request that has no answer from a backend. The cause goes to the log, never to the peer.
func (p *Proxy) fail(ctx *brisk.RequestCtx, err error, earlier savedFields) {
	status := brisk.StatusBadGateway
	refused, isRefusal := err.(refusal)
	switch {
	case isRefusal:
		status = refused.status
	case errors.Is(err, brisk.ErrNoFreeConns), errors.Is(err, serve.ErrShuttingDown):
		status = brisk.StatusServiceUnavailable
	case errs.IsTimeout(err), err == serve.ErrPeerLeft: // after a half-close it was our patience that ended
		status = brisk.StatusGatewayTimeout
	}
	ctx.Error(brisk.StatusMessage(status), status)
	earlier.restore(&ctx.Response.Header)
	if isRefusal || err == serve.ErrPeerLeft {
		ctx.SetConnectionClose()
	}
	if err == serve.ErrPeerLeft {
		return
	}
	if !isRefusal {
		p.logFailure(ctx, status, err)
	}
	if p.config.ErrorHandler != nil {
		p.config.ErrorHandler(ctx, err)
	}
}

// logFailure leaves out the query and any credentials of the target, which are often secret.
func (p *Proxy) logFailure(ctx *brisk.RequestCtx, status int, err error) {
	logger := p.config.Logger
	if logger == nil {
		logger = serverLog{serve.ExchangeOf(ctx)}
	}
	logger.Printf("brisk: proxy: %d for %s %.200q: %q", status, ctx.Method(), ctx.URI().PathOriginal(), errs.Text(err))
}

// serverLog writes where a request's Server does.
type serverLog struct{ *serve.Exchange }

func (l serverLog) Printf(format string, args ...any) {
	l.LogError(strings.TrimPrefix(fmt.Sprintf(format, args...), "brisk: "))
}

func (c *Config) logf(format string, args ...any) {
	if c.Logger != nil {
		c.Logger.Printf(format, args...)
	} else {
		log.Printf(format, args...)
	}
}
