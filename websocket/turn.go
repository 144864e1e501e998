package websocket

import (
	"context"
	"os"
	"sync/atomic"
	"time"
)

// A turn is a fair lock for which one can give up waiting. The zero value is free.
//
// It is a channel with room for its holder. Most are never waited for, so until then it is only nil or takenAlone.
type turn struct{ line atomic.Pointer[chan struct{}] }

var takenAlone = new(chan struct{})

// take waits until it has the turn, ctx ends, a positive timeout passes or c closes.
func (t *turn) take(ctx context.Context, c *Conn, timeout time.Duration) error {
	if err := c.closed(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil || t.tryTake() {
		return err
	}
	var expired <-chan time.Time
	if timeout > 0 {
		expired = time.After(timeout)
	}
	select {
	case t.channel() <- struct{}{}:
		err := c.closed()
		if err != nil {
			t.release()
		}
		return err
	case <-expired:
		return os.ErrDeadlineExceeded
	case <-c.Context().Done():
		return c.closed()
	case <-ctx.Done():
		return c.closedOr(ctx.Err())
	}
}

// channel makes the turn a channel for good.
func (t *turn) channel() chan struct{} {
	for {
		old := t.line.Load()
		if old != nil && old != takenAlone {
			return *old
		}
		line := make(chan struct{}, 1)
		if old == takenAlone {
			line <- struct{}{}
		}
		t.line.CompareAndSwap(old, &line)
	}
}

func (t *turn) tryTake() bool {
	if t.line.CompareAndSwap(nil, takenAlone) {
		return true
	}
	select {
	case t.channel() <- struct{}{}:
		return true
	default:
		return false
	}
}

func (t *turn) release() {
	if !t.line.CompareAndSwap(takenAlone, nil) {
		<-*t.line.Load()
	}
}
