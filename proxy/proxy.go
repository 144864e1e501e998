package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"sync"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/msgstate"
)

// maxDeliveries is how many backends may be sent one request or time out on it,
// so that one that crashes them cannot take all down, and its peer does not wait for each.
const maxDeliveries = 2

// statusPeerLeft is nginx's status for a request whose peer left before its answer began. Log tools know it.
const statusPeerLeft = 499

var (
	errConnect = errors.New("brisk: a reverse proxy does not serve CONNECT")
	errTrace   = errors.New("brisk: Max-Forwards is zero, and the proxy does not answer TRACE itself")
)

// A Proxy passes requests on to its backends. It is safe for concurrent use. Make one with New.
type Proxy struct {
	config   Config
	backends []*backend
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
		a, err := parseBackend(text)
		if err != nil {
			return nil, err
		}
		if config.GRPCHealth && a.scheme == "http" {
			return nil, fmt.Errorf("brisk: backend %q: gRPC health checks need HTTP/2, so give it as %s", text, address{"h2c", a.host, a.socket})
		}
		p.backends = append(p.backends, newBackend(a, &p.config))
	}
	for i, weight := range config.Weights {
		p.backends[i].Weight = int32(weight)
	}
	p.flights.New = func() any { return newFlight(p) }

	var checking context.Context
	checking, p.stopChecks = context.WithCancel(context.Background())
	if config.HealthPath != "" || config.GRPCHealth {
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

	if ctx.IsOptions() && isLastHop(&ctx.Request.Header) {
		ctx.SetStatusCode(brisk.StatusOK)
		return
	}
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
func (f *flight) fetch() (err error) {
	if f.ctx.IsConnect() {
		return refusal{brisk.StatusNotImplemented, errConnect}
	}
	if f.ctx.IsTrace() && isLastHop(&f.ctx.Request.Header) {
		return refusal{brisk.StatusNotImplemented, errTrace}
	}
	if err := f.buildRequest(); err != nil {
		return err
	}
	f.startClock()
	var tried []*backend
	for deliveries := 0; ; {
		b := f.pick(tried)
		if b == nil {
			return err
		}
		if err = f.send(b); err == nil {
			b.succeeded()
			return nil
		}
		timeout := context.Cause(f.calls) // any other cause is the peer's fault
		if fault := f.peerFault(); fault != nil {
			return fault
		}
		err = cmp.Or(timeout, err)
		sent := f.wasSent(err)
		err = b.withHint(err, &f.request)
		b.failed(err, sent)
		if err, tried = b.wrap(err), append(tried, b); !f.mayRetry(sent, timeout != nil) {
			return err
		}
		if sent || timeout != nil {
			if deliveries++; deliveries == maxDeliveries {
				return err
			}
		}
		f.restartClock()
	}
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
	case errors.Is(err, brisk.ErrOverloaded):
		return refusal{brisk.StatusServiceUnavailable, err}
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
	case errors.Is(err, brisk.ErrNoFreeConns):
		status = brisk.StatusServiceUnavailable
	case errs.IsTimeout(err):
		status = brisk.StatusGatewayTimeout
	case err == exchange.ErrPeerLeft:
		status = statusPeerLeft
	}
	text := brisk.StatusMessage(status)
	if status == statusPeerLeft {
		text = "Client Closed Request" // a peer that has only half-closed reads it
	}
	ctx.Error(text, status)
	earlier.restore(&ctx.Response.Header)
	if errors.Is(err, brisk.ErrOverloaded) {
		ctx.Response.Header.Set(brisk.HeaderRetryAfter, "1")
	}
	if (isRefusal || status == statusPeerLeft) && !msgstate.RequestHeadOf(&ctx.Request.Header).HTTP2 {
		ctx.SetConnectionClose()
	}
	if status == statusPeerLeft {
		ctx.Response.Header.SetStatusMessage([]byte(text))
		return
	}
	if !isRefusal {
		p.logFailure(ctx, status, err)
	}
	if p.config.ErrorHandler != nil {
		p.config.ErrorHandler(ctx, err)
	} else {
		exchange.Of(ctx).Explain(err)
	}
}

// logFailure leaves out the query and any credentials of the target, which are often secret.
func (p *Proxy) logFailure(ctx *brisk.RequestCtx, status int, err error) {
	logger := p.config.Logger
	if logger == nil {
		logger = serverLog{exchange.Of(ctx)}
	}
	logger.Printf("brisk: proxy: %d for %s %.200q: %q", status, ctx.Method(), ctx.URI().PathOriginal(), errs.Text(err))
}

// serverLog writes where a request's Server does.
type serverLog struct{ *exchange.Exchange }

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
