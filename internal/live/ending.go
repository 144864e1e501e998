package live

import (
	"context"
	"sync/atomic"
)

// An Ending is why a connection ended, and a context that ends with it. Most connections are never asked
// for their context, so it is made on first use. The zero value is ready, and safe for concurrent use.
type Ending struct {
	cause   atomic.Pointer[error]
	context atomic.Pointer[cancelable]
}

type cancelable struct {
	context.Context
	cancel context.CancelCauseFunc
}

// Inherit makes the context a child of parent. It must come before any other call.
func (e *Ending) Inherit(parent context.Context) {
	ctx, cancel := context.WithCancelCause(parent)
	if !e.context.CompareAndSwap(nil, &cancelable{ctx, cancel}) {
		cancel(nil)
	}
}

// Context returns the context, whose cause is that of End.
func (e *Ending) Context() context.Context {
	if e.context.Load() == nil {
		e.Inherit(context.Background())
	}
	c := e.context.Load()
	if cause := e.Err(); cause != nil {
		c.cancel(cause)
	}
	return c.Context
}

// Owns reports whether done is the channel of the context.
func (e *Ending) Owns(done <-chan struct{}) bool {
	c := e.context.Load()
	return c != nil && c.Done() == done
}

// End reports whether it is the first call, whose cause is the one that counts.
func (e *Ending) End(cause error) bool {
	first := e.cause.CompareAndSwap(nil, &cause)
	if c := e.context.Load(); c != nil {
		c.cancel(e.Err())
	}
	return first
}

// Err returns the cause, or nil before End.
func (e *Ending) Err() error {
	if cause := e.cause.Load(); cause != nil {
		return *cause
	}
	return nil
}
