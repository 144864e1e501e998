package client

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/balance"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/nocopy"
	"github.com/brisk/brisk/internal/positive"
	"github.com/brisk/brisk/message"
)

// DefaultLBClientTimeout bounds LBClient.Do, unless its Timeout is set.
const DefaultLBClientTimeout = time.Second

// A backend that keeps failing is ejected for a time that doubles from one of these to the other.
const minEjection, maxEjection = 250 * time.Millisecond, 8 * time.Second

// A BalancingClient is a backend of an LBClient, such as a *HostClient or a *PipelineClient.
// If it has their DoContext method too, LBClient.DoContext can interrupt it.
type BalancingClient interface {
	DoDeadline(req *message.Request, resp *message.Response, deadline time.Time) error
	PendingRequests() int
}

// An LBClient gives each call to the backend with the fewest pending, and takes equals in turn.
//
// A backend that fails is set aside for 250 ms, and for twice as long with each further failure, up to 8 s.
// Then one call tries it. When all are set aside they are used anyway. A call that could not
// connect goes to another backend, since nothing was sent.
//
// It is safe for concurrent use. It must not be copied, and its fields must not change after the first call.
type LBClient struct {
	noCopy nocopy.Marker

	// Clients are the backends to begin with. AddClient and RemoveClients change the set later.
	Clients []BalancingClient

	// HealthCheck judges a backend by each call that it made. Nil takes any error for a failure.
	HealthCheck func(req *message.Request, resp *message.Response, err error) bool

	// Timeout bounds Do, and DoContext when the context has no deadline. Zero means DefaultLBClientTimeout.
	Timeout time.Duration

	mu       sync.Mutex                 // held to replace backends
	backends atomic.Pointer[[]*backend] // the slice is never changed
}

type backend struct {
	balance.Health
	client BalancingClient
}

func newBackend(c BalancingClient) *backend {
	return &backend{balance.Health{MaxFailures: 1, MinEjection: minEjection, MaxEjection: maxEjection, SingleTrial: true}, c}
}

// Do makes the call on one of the backends, within Timeout.
func (lb *LBClient) Do(req *message.Request, resp *message.Response) error {
	return lb.DoTimeout(req, resp, positive.Or(lb.Timeout, DefaultLBClientTimeout))
}

// DoTimeout is Do that returns ErrTimeout after timeout.
func (lb *LBClient) DoTimeout(req *message.Request, resp *message.Response, timeout time.Duration) error {
	return lb.do(callWithin(timeout), req, resp)
}

// DoDeadline is Do that returns ErrTimeout at deadline.
func (lb *LBClient) DoDeadline(req *message.Request, resp *message.Response, deadline time.Time) error {
	return lb.do(callUntil(deadline), req, resp)
}

// DoContext is Do that returns ctx.Err() as soon as ctx ends. A cancellation is not held against the backend.
func (lb *LBClient) DoContext(ctx context.Context, req *message.Request, resp *message.Response) error {
	call := callUnder(ctx, req)
	call.start = now()
	if call.remaining() == 0 {
		call.deadline = call.start.add(positive.Or(lb.Timeout, DefaultLBClientTimeout))
	}
	return lb.do(call, req, resp)
}

func (lb *LBClient) do(call call, req *message.Request, resp *message.Response) error {
	if err := call.endedBy(call.start); err != nil {
		return err
	}
	backends, err := lb.current(), ErrNoAvailableClients
	var tried []*backend
	pending := func(b *backend) int { return b.client.PendingRequests() }
	for b := balance.Pick(backends, nil, pending); b != nil; b = balance.Pick(backends, tried, pending) {
		start, streamed := now(), req.IsBodyStream()
		err = b.do(&call, req, resp)
		if err == context.Canceled || err == msgstate.ErrMissingHost || errors.Is(err, errs.NotReplayable) {
			return err // not the backend's fault
		}
		if lb.HealthCheck == nil && err == nil || lb.HealthCheck != nil && lb.HealthCheck(req, resp, err) {
			b.Succeeded()
		} else {
			b.Failed(start.time(), false)
		}
		usedUp := streamed && !req.IsBodyStream() && len(req.Body()) == 0
		if err == nil || !neverSent(err) || usedUp || call.ended() != nil {
			break
		}
		tried = append(tried, b)
	}
	return err
}

func (b *backend) do(call *call, req *message.Request, resp *message.Response) error {
	interruptible, ok := b.client.(interface {
		DoContext(context.Context, *message.Request, *message.Response) error
	})
	if !ok || call.ctx == nil {
		return b.client.DoDeadline(req, resp, min(call.deadline, call.contextDeadline()).time())
	}
	defer req.SetTimeout(req.GetTimeOut())
	req.SetTimeout(call.deadline.left())
	return interruptible.DoContext(call.ctx, req, resp)
}

func (lb *LBClient) current() []*backend {
	if backends := lb.backends.Load(); backends != nil {
		return *backends
	}
	return lb.change(func(backends []*backend) []*backend { return backends })
}

// change replaces the backends with what edit makes of a copy of them.
func (lb *LBClient) change(edit func([]*backend) []*backend) []*backend {
	lb.mu.Lock()
	defer lb.mu.Unlock()
	var backends []*backend
	if current := lb.backends.Load(); current != nil {
		backends = slices.Clone(*current)
	} else {
		for _, c := range lb.Clients {
			backends = append(backends, newBackend(c))
		}
	}
	backends = edit(backends)
	lb.backends.Store(&backends)
	return backends
}

// AddClient adds a backend, and returns how many there are.
func (lb *LBClient) AddClient(c BalancingClient) int {
	return len(lb.change(func(backends []*backend) []*backend { return append(backends, newBackend(c)) }))
}

// RemoveClients removes the backends for which remove is true, and returns how many are left.
// Calls that they are making go on.
func (lb *LBClient) RemoveClients(remove func(BalancingClient) bool) int {
	return len(lb.change(func(backends []*backend) []*backend {
		return slices.DeleteFunc(backends, func(b *backend) bool { return remove(b.client) })
	}))
}
