package client

import (
	"context"
	"time"

	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/message"
)

// A call is what bounds and observes one use of a client. It lives on the caller's stack.
type call struct {
	ctx   context.Context // nil unless the caller gave one
	done  <-chan struct{} // ctx.Done()
	trace *Trace
	relay msgstate.Relay // ctx, if it is a proxy's

	start    instant // left to the HostClient if there is no deadline
	deadline instant
	timeout  time.Duration // from start to the first deadline; zero if there is none

	buffered bool // the body is read whole, whatever the client's setting
	fresh    bool // the next attempt needs a new connection
	lent     bool // the connection is for AcquireConn
	reused   bool // the last attempt had an old one

	offersHTTP2 bool // in the handshake of the connection that it is dialing
}

// callFor starts a call that is bounded by the request's own timeout, if it has one.
func callFor(req *message.Request) call {
	if timeout := req.GetTimeOut(); timeout > 0 {
		return callWithin(timeout)
	}
	return unbounded()
}

func unbounded() call { return call{deadline: never} }

func callWithin(timeout time.Duration) call {
	start := now()
	return call{start: start, deadline: start.add(timeout), timeout: timeout}
}

func callUntil(deadline time.Time) call {
	c := call{start: now(), deadline: instantOf(deadline)}
	if c.deadline > c.start {
		c.timeout = c.deadline.since(c.start)
	}
	return c
}

func callUnder(ctx context.Context, req *message.Request) call {
	c := callFor(req)
	if ctx != nil {
		c.ctx, c.done = ctx, ctx.Done()
		c.trace, _ = ctx.Value(traceKey{}).(*Trace)
		c.relay, _ = ctx.(msgstate.Relay)
	}
	return c
}

func (c *call) context() context.Context {
	if c.ctx == nil {
		return context.Background()
	}
	return c.ctx
}

// traceBy reports the call to the client's trace, unless its context brought one.
func (c *call) traceBy(trace *Trace) {
	if c.trace == nil {
		c.trace = trace
	}
	if c.trace == nil {
		c.trace = &noTrace
	}
}

// ended returns the error of a call that has been cancelled or has run out of time, or nil.
func (c *call) ended() error {
	t := now()
	if err := c.endedBy(t); err != nil {
		return err
	}
	if t >= c.contextDeadline() {
		return context.DeadlineExceeded // its timer is about to say so
	}
	return nil
}

func (c *call) endedBy(t instant) error {
	if c.done != nil {
		if err := c.ctx.Err(); err != nil {
			return err
		}
	}
	if t >= c.deadline {
		return ErrTimeout
	}
	return nil
}

// expiry returns a channel that fires at the deadline. It allocates, so it is for slow paths.
func (c *call) expiry() <-chan time.Time {
	if c.deadline == never {
		return nil
	}
	return time.After(c.deadline.left())
}

// remaining returns the time to the call's or its context's deadline, or zero if there is neither.
func (c *call) remaining() time.Duration { return min(c.deadline, c.contextDeadline()).left() }

func (c *call) contextDeadline() instant {
	if c.done != nil {
		if t, ok := c.ctx.Deadline(); ok {
			return instantOf(t)
		}
	}
	return never
}
