package engine

import (
	"os"
	"sync"
	"sync/atomic"
	"time"
)

var (
	clockStart = time.Now().Add(-time.Second) // so that now is never zero
	noDeadline time.Time
)

// now reads the monotonic clock in nanoseconds.
func now() int64 { return int64(time.Since(clockStart)) }

// A direction is the reading or the writing half of a socket.
type direction struct {
	mu       sync.Mutex   // held for a whole call; the descriptor stays open meanwhile
	deadline atomic.Int64 // on the clock of now; zero for none
	waiter   atomic.Pointer[waiter]
}

// A waiter is borrowed for one wait, so that an idle socket has none. A signal that comes late wakes its next user in vain.
type waiter struct {
	wake  chan struct{}
	timer *time.Timer
}

var waiters = sync.Pool{New: func() any {
	w := &waiter{wake: make(chan struct{}, 1)}
	w.timer = time.AfterFunc(time.Hour, w.signal)
	return w
}}

func (d *direction) setDeadline(t time.Time) {
	var at int64
	if !t.IsZero() {
		at = max(1, int64(t.Sub(clockStart)))
	}
	d.deadline.Store(at)
	d.signal()
}

func (d *direction) deadlineTime() time.Time {
	if at := d.deadline.Load(); at != 0 {
		return clockStart.Add(time.Duration(at))
	}
	return noDeadline
}

func (d *direction) expired(at int64) bool {
	deadline := d.deadline.Load()
	return deadline != 0 && deadline <= at
}

// near reports whether the deadline may have passed, given a reading of the group's coarse clock.
func (d *direction) near(coarse int64) bool { return d.expired(coarse + int64(2*clockStep)) }

// signal makes a waiting goroutine look at the socket's state and the deadline again.
func (d *direction) signal() {
	if w := d.waiter.Load(); w != nil {
		w.signal()
	}
}

func (w *waiter) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// await blocks until state has one of flags, or the deadline passes. It needs d.mu.
func (d *direction) await(state *atomic.Uint32, flags uint32) error {
	w := waiters.Get().(*waiter)
	d.waiter.Store(w)
	defer func() {
		w.timer.Stop()
		d.waiter.Store(nil)
		waiters.Put(w)
	}()
	for state.Load()&flags == 0 {
		if deadline := d.deadline.Load(); deadline != 0 {
			left := time.Duration(deadline - now())
			if left <= 0 {
				return os.ErrDeadlineExceeded
			}
			w.timer.Reset(left)
		}
		<-w.wake
	}
	return nil
}
