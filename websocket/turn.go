package websocket

import (
	"context"
	"os"
	"time"
)

// A turn is a lock for which one can give up waiting.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

// take waits until it has the turn, ctx ends, a positive timeout passes or c closes.
func (t turn) take(ctx context.Context, c *Conn, timeout time.Duration) error {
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
	case t <- struct{}{}:
		err := c.closed()
		if err != nil {
			t.release()
		}
		return err
	case <-expired:
		return os.ErrDeadlineExceeded
	case <-c.ctx.Done():
		return c.closed()
	case <-ctx.Done():
		return c.closedOr(ctx.Err())
	}
}

func (t turn) tryTake() bool {
	select {
	case t <- struct{}{}:
		return true
	default:
		return false
	}
}

func (t turn) release() { <-t }
