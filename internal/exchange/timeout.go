package exchange

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/bytesconv"
)

// The timeouts of a server that sets none.
const (
	DefaultHeaderTimeout = 30 * time.Second
	DefaultStallTimeout  = 60 * time.Second // for each step of progress in a body
	DefaultIdleTimeout   = 620 * time.Second
)

// TickLength is how often a server's Clock advances.
const TickLength = time.Second

// LongAgo is a deadline that has passed.
var LongAgo = time.Unix(1, 0)

// A Tick is one second of a server's life. Its requests share the text of Date and the default deadlines,
// so that most of them need not move a deadline. Those are a second late, to serve at the end of the tick too.
type Tick struct {
	At          time.Time
	Date        []byte
	Micros      int64 // At, as Unix microseconds
	stall, idle time.Time
}

// NewTick returns the tick that starts now.
func NewTick(now time.Time) *Tick {
	end := now.Add(TickLength)
	return &Tick{now, bytesconv.AppendHTTPDate(nil, now), now.UnixMicro(), end.Add(DefaultStallTimeout), end.Add(DefaultIdleTimeout)}
}

// A Clock holds the current tick. A server stores a new one each second, while it has connections.
type Clock struct{ atomic.Pointer[Tick] }

// Now returns the current tick, or a new one if nobody runs the clock.
func (c *Clock) Now() *Tick {
	if tick := c.Load(); tick != nil {
		return tick
	}
	return NewTick(time.Now())
}

// HeaderDeadline returns when a header, or a TLS handshake, that began at start must be complete.
func (cfg *Config) HeaderDeadline(start time.Time) time.Time {
	switch timeout := cmp.Or(cfg.HeaderTimeout, cfg.ReadTimeout); {
	case timeout > 0:
		return start.Add(timeout)
	case timeout < 0:
		return time.Time{}
	}
	return start.Add(DefaultHeaderTimeout)
}

// IdleDeadline returns when a connection that becomes idle now is closed.
func (cfg *Config) IdleDeadline() time.Time {
	switch {
	case cfg.IdleTimeout > 0:
		return time.Now().Add(cfg.IdleTimeout)
	case cfg.IdleTimeout < 0:
		return time.Time{}
	case cfg.ReadTimeout > 0:
		return time.Now().Add(cfg.ReadTimeout)
	}
	return cfg.Clock.Now().idle
}

// A Timer is the time limit for reading one request's body, or for writing its response.
// Reset must not overlap other calls; the rest is safe for concurrent use.
type Timer struct {
	Clock *Clock // for the default

	timeout time.Duration // as in Limits
	expired *atomic.Bool  // if set and true, the default allows no more time

	fixed  atomic.Bool // at is the deadline: the timeout has started, or the handler has set one
	mu     sync.Mutex  // guards what follows
	at     time.Time
	pinned bool // by the handler
}

// Reset gives the timer a timeout that has not started.
func (t *Timer) Reset(timeout time.Duration) {
	t.timeout = timeout
	if t.fixed.Load() {
		t.fixed.Store(false)
	}
}

// Start starts a positive timeout at the given time, unless the deadline is fixed already.
func (t *Timer) Start(at time.Time) {
	if t.timeout > 0 && !t.fixed.Load() {
		t.set(at.Add(t.timeout), false)
	}
}

// Pin sets the deadline as a handler does, but tells no transport: a wait that is under way must be woken.
func (t *Timer) Pin(at time.Time) { t.set(at, true) }

func (t *Timer) set(at time.Time, pinned bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.at, t.pinned = at, pinned
	t.fixed.Store(true)
}

// restart makes a positive timeout begin again at the next wait, in place of any deadline.
func (t *Timer) restart() {
	if t.timeout > 0 {
		t.fixed.Store(false)
	}
}

// IsDefault reports whether neither a timeout nor a deadline has been set.
func (t *Timer) IsDefault() bool { return t.timeout == 0 && !t.fixed.Load() }

// Fixed reports whether the deadline no longer depends on when a wait begins.
func (t *Timer) Fixed() bool { return t.fixed.Load() }

// Pinned reports whether the handler has set the deadline.
func (t *Timer) Pinned() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.fixed.Load() && t.pinned
}

// Deadline returns when a wait that begins now must end, or the zero time.
// It reports whether that is the default, which any progress renews.
func (t *Timer) Deadline() (at time.Time, renewable bool) {
	switch {
	case t.fixed.Load():
	case t.timeout > 0:
		t.Start(time.Now())
	case t.timeout < 0:
		return time.Time{}, false
	case t.expired != nil && t.expired.Load():
		return LongAgo, false
	default:
		return t.Clock.Now().stall, true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.at, false
}
