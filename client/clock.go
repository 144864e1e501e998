package client

import (
	"math"
	"sync/atomic"
	"time"
)

// An instant is a reading of the monotonic clock. It costs half of what time.Now does, and compares as a number.
type instant int64

// never is the deadline of what has none.
const never instant = math.MaxInt64

var epoch = time.Now()

func now() instant { return instant(time.Since(epoch)) }

func instantOf(t time.Time) instant { return instant(t.Sub(epoch)) }

func (t instant) time() time.Time { return epoch.Add(time.Duration(t)) }

// add returns the instant d after t, or never if that is out of range.
func (t instant) add(d time.Duration) instant {
	if later := t + instant(d); d <= 0 || later > t {
		return later
	}
	return never
}

func (t instant) since(earlier instant) time.Duration { return time.Duration(t - earlier) }

// left returns the time until t, but at least a nanosecond, because zero stands for no timeout.
func (t instant) left() time.Duration {
	if t == never {
		return 0
	}
	return max(t.since(now()), 1)
}

// after returns the deadline for a timeout that starts now. One that isn't positive sets none.
func after(timeout time.Duration) instant {
	if timeout <= 0 {
		return never
	}
	return now().add(timeout)
}

const (
	// A roughClock that is read twice within busyGap repeats that reading for roughness.
	busyGap   = time.Millisecond
	roughness = 20 * time.Millisecond
)

// A roughClock tells the time where some milliseconds don't matter. It is exact, and sets no timer,
// until its host is busy. BenchmarkCannedCall pays for it, and socket.receive relies on its timer.
type roughClock struct {
	held   atomic.Bool
	latest atomic.Int64
	timer  *time.Timer // belongs to whoever set held
}

// now returns the time. mayHold is for the end of a call, where a short gap shows that calls are quick or many.
func (c *roughClock) now(mayHold bool) instant {
	if c.held.Load() {
		return instant(c.latest.Load())
	}
	return c.read(mayHold)
}

func (c *roughClock) read(mayHold bool) instant {
	t := now()
	gap := t.since(instant(c.latest.Swap(int64(t))))
	if mayHold && gap < busyGap && c.held.CompareAndSwap(false, true) {
		if c.timer == nil {
			c.timer = time.AfterFunc(time.Hour, func() { c.held.Store(false) })
		}
		c.timer.Reset(roughness)
	}
	return t
}
