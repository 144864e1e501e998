package websocket

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/exchange"
)

// A direction runs the reads or the writes, one at a time, and closes the connection if one outlasts its limits.
type direction struct {
	conn     *Conn
	turn     turn
	activity activity

	// These belong to whoever has the turn.
	waitsAs  waitKind
	timer    *time.Timer
	timed    bool
	lastDone <-chan struct{}

	watch  atomic.Pointer[contextWatch]
	active atomic.Pointer[contextWatch] // watch, during a call that it applies to
}

// A contextWatch costs allocations, so that of a context which is used call after call is kept.
type contextWatch struct {
	done <-chan struct{}
	stop func() bool
	keep bool
}

// begin starts an operation. Unless it fails, end must follow. A timeout of zero asks for the default.
func (d *direction) begin(ctx context.Context, timeout time.Duration) error {
	c := d.conn
	if err := d.turn.take(ctx, c, timeout); err != nil {
		return err
	}
	if done := ctx.Done(); done != nil && !c.ending.Owns(done) {
		d.active.Store(d.watchFor(ctx))
		if err := ctx.Err(); err != nil { // the watch may have fired before it was active
			d.end()
			return c.closedOr(err)
		}
	}
	d.waitsAs = waitUnwatched
	if timeout == 0 {
		d.waitsAs = waitInFrame
	}
	d.timed = timeout > 0
	if d.timed && d.timer == nil {
		d.timer = time.AfterFunc(timeout, c.timedOut)
	} else if d.timed {
		d.timer.Reset(timeout)
	}
	return nil
}

func (d *direction) end() {
	if d.timed {
		d.timer.Stop()
	}
	if w := d.active.Load(); w != nil {
		d.active.Store(nil)
		if !w.keep || d.conn.closed() != nil {
			d.forgetContext()
		}
	}
	d.turn.release()
}

func (d *direction) watchFor(ctx context.Context) *contextWatch {
	done := ctx.Done()
	if w := d.watch.Load(); w != nil && w.done == done {
		return w
	}
	d.forgetContext()
	// A RequestCtx is reused once its handler returns, so it is never kept.
	w := &contextWatch{done: done, keep: done == d.lastDone && exchange.Of(ctx) == nil}
	w.stop = context.AfterFunc(ctx, func() {
		if d.active.Load() == w {
			_ = d.conn.abort(ctx.Err())
		}
	})
	d.lastDone = done
	d.watch.Store(w)
	return w
}

func (d *direction) forgetContext() {
	if w := d.watch.Swap(nil); w != nil {
		w.stop()
	}
}
