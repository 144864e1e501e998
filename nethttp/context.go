package nethttp

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/brisk/brisk/internal/exchange"
)

// A connContext adds the local address, which it looks up only when it is asked.
type connContext struct {
	context.Context
	conn  net.Conn
	scope exchange.Scope // here, so that both are one allocation
}

func newScope(parent context.Context, nc net.Conn) *exchange.Scope {
	c := &connContext{Context: parent, conn: nc}
	c.scope.Context = c
	return &c.scope
}

func (c *connContext) Value(key any) any {
	if key == http.LocalAddrContextKey {
		return c.conn.LocalAddr()
	}
	return c.Context.Value(key)
}

// String keeps fmt from printing the fields, which other goroutines change.
func (*connContext) String() string { return "nethttp.connContext" }

// A requestContext is a call as its request's context. Most handlers never ask whether that is
// cancelled, so the cancellation, and the watch for the peer leaving, begin at the first Done or Err.
type requestContext call

type cancellation struct {
	context.Context
	cancel context.CancelFunc
}

func (c *requestContext) Deadline() (time.Time, bool) { return c.scope.Context.Deadline() }
func (c *requestContext) Done() <-chan struct{}       { return (*call)(c).cancellable().Done() }
func (c *requestContext) Err() error                  { return (*call)(c).cancellable().Err() }
func (*requestContext) String() string                { return "nethttp.requestContext" }

// Value also lets package context find the cancellation behind Done, which saves it a goroutine for each child.
func (c *requestContext) Value(key any) any {
	if made := c.cancellation.Load(); made != nil {
		return made.Value(key)
	}
	return c.scope.Context.Value(key)
}

func (c *call) cancellable() *cancellation {
	if made := c.cancellation.Load(); made != nil {
		return made
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cancellation.Load() == nil {
		made := new(cancellation)
		made.Context, made.cancel = context.WithCancel(c.scope.Context)
		if c.ended {
			made.cancel()
		} else if !c.hijacked {
			c.runner.Watch(func(error) { made.cancel() }) // the cause stays context.Canceled, as callers expect
		}
		c.cancellation.Store(made)
	}
	return c.cancellation.Load()
}

// CloseNotify implements http.CloseNotifier, which frameworks still assert.
func (w writer) CloseNotify() <-chan bool {
	c, gone := w.call, make(chan bool, 1)
	context.AfterFunc(c.cancellable(), func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.endedWell {
			gone <- true
		}
	})
	return gone
}
