package websocket

import (
	"sync"
	"sync/atomic"
	"time"
)

// The default timeouts. They equal the server's for a body and for an idle connection.
const (
	stallLimit   = 60 * time.Second
	silenceLimit = 620 * time.Second
	pingInterval = time.Minute

	// watchPeriod is how late they can be.
	watchPeriod = 10 * time.Second
)

// A waitKind says which default applies to a call of the transport.
type waitKind uint64

const (
	waitUnwatched waitKind = iota
	waitInFrame
	waitForFrame
	waitKinds = 4
)

// An activity shows the watchdog a direction's calls of the transport, without a look at the clock.
type activity struct {
	calls uint64
	now   atomic.Uint64 // calls*waitKinds + the kind, or zero between calls

	// These are the watchdog's.
	seen   uint64
	waited time.Duration
}

func (a *activity) enter(c *Conn, kind waitKind) {
	if kind != waitUnwatched {
		a.calls++
		a.now.Store(a.calls*waitKinds + uint64(kind))
		c.watchdog.start(c)
	}
}

func (a *activity) leave() { a.now.Store(0) }

// look returns the kind of the present call, and at least how long it has lasted.
func (a *activity) look() (waitKind, time.Duration) {
	now := a.now.Load()
	a.waited += watchPeriod
	if now != a.seen {
		a.seen, a.waited = now, 0
	}
	return waitKind(now % waitKinds), a.waited
}

// A watchdog applies the default timeouts. It runs only while the connection is in use, so that it keeps none alive.
type watchdog struct {
	running atomic.Bool
	mu      sync.Mutex
	timer   *time.Timer
	stopped bool
}

func (w *watchdog) start(c *Conn) {
	if w.running.Load() || w.running.Swap(true) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.stopped:
	case w.timer == nil:
		w.timer = time.AfterFunc(watchPeriod, c.inspect)
	default:
		w.timer.Reset(watchPeriod)
	}
}

func (w *watchdog) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	if w.timer != nil {
		w.timer.Stop()
	}
}

// inspect is one round of the watchdog.
func (c *Conn) inspect() {
	w := &c.watchdog
	w.running.Store(false) // first, so that a call which look misses starts it again
	w.mu.Lock()
	read, reading := c.reads.activity.look()
	write, writing := c.writes.activity.look()
	w.mu.Unlock()
	if read != waitUnwatched || write != waitUnwatched {
		w.start(c)
	}
	switch {
	case read == waitInFrame && reading >= stallLimit, write == waitInFrame && writing >= stallLimit,
		read == waitForFrame && reading >= silenceLimit:
		c.timedOut()
	case read == waitForFrame && reading > 0 && reading%pingInterval == 0:
		c.nudge()
	}
}
