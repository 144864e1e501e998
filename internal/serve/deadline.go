package serve

import (
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/errs"
)

// defaults holds the timeouts of a server that sets none.
var defaults = struct{ header, stall, idle time.Duration }{30 * time.Second, 60 * time.Second, 620 * time.Second}

// slack is added to a default timeout, so that a deadline set early in a tick still serves late in it.
const slack = time.Second

// longAgo is a deadline that has passed.
var longAgo = time.Unix(1, 0)

// A timeout is the user's setting for a wait, and the default that holds if that is zero.
type timeout struct{ set, otherwise time.Duration }

func (cfg *Config) idleTimeout() timeout {
	if cfg.IdleTimeout == 0 && cfg.ReadTimeout > 0 {
		return timeout{set: cfg.ReadTimeout}
	}
	return timeout{cfg.IdleTimeout, defaults.idle}
}

// sweepInterval keeps the engine's lateness in noticing a deadline to a small part of the timeout.
func (cfg *Config) sweepInterval() time.Duration {
	shortest := defaults.header
	for _, d := range []time.Duration{cfg.ReadTimeout, cfg.IdleTimeout} {
		if d > 0 {
			shortest = min(shortest, d)
		}
	}
	return max(shortest/16, time.Millisecond)
}

// What others have done to a deadline since the server last set it.
const (
	untouched uint32 = iota
	changed          // the server must set it again
	pinned           // a handler set it, and no default may replace it during this request
)

// A deadline remembers the last setting of a read or write deadline, so that most requests need not repeat it.
type deadline struct {
	tick    *tick
	timeout timeout
	others  atomic.Uint32
}

// holds reports whether the deadline that is set will do for a wait that starts now.
func (d *deadline) holds(t timeout, tick *tick) bool {
	return d.tick == tick && d.timeout == t && t.set <= 0 && d.others.Load() == untouched
}

// next returns the deadline for a wait that starts now, or false if a handler's stands in the way.
func (d *deadline) next(t timeout, tick *tick) (time.Time, bool) {
	others := d.others.Load()
	if others == pinned && t.set <= 0 || others != untouched && !d.others.CompareAndSwap(others, untouched) {
		return time.Time{}, false
	}
	d.timeout, d.tick = t, tick
	switch {
	case t.set > 0:
		return time.Now().Add(t.set), true
	case t.set < 0:
		return time.Time{}, true
	case others == changed: // perhaps because it has just passed, so don't count on the tick being on time
		return time.Now().Add(t.otherwise + slack), true
	}
	return tick.at.Add(t.otherwise + slack), true
}

// forget notes a change that bypassed next, and reports false if a handler's deadline stands in its way.
func (d *deadline) forget() bool {
	return d.others.CompareAndSwap(untouched, changed) || d.others.Load() == changed
}

// unpin ends a handler's hold on the deadline.
func (d *deadline) unpin() {
	if d.others.Load() == pinned {
		d.others.Store(changed)
	}
}

func (c *conn) armRead(t timeout) {
	if tick := c.server.clock.current.Load(); !c.reads.holds(t, tick) {
		if at, ok := c.reads.next(t, tick); ok {
			c.nc.SetReadDeadline(at)
		}
	}
}

// armHeader starts the request's clock, the first time that the request has to wait for input.
func (c *conn) armHeader() {
	if !c.readTimed {
		c.readTimed = true
		c.armRead(timeout{c.limits.ReadTimeout, defaults.header})
	}
}

// armBody allows the next read of a body its time. A ReadTimeout covers the whole request instead.
func (c *conn) armBody() {
	if c.limits.ReadTimeout > 0 {
		c.armHeader()
	} else {
		c.armRead(timeout{c.limits.ReadTimeout, defaults.stall})
	}
}

// armWrite allows the next write its time. A WriteTimeout covers the whole response instead.
func (c *conn) armWrite() {
	if c.writeTimed && c.limits.WriteTimeout > 0 {
		return
	}
	c.writeTimed = true
	t := timeout{c.limits.WriteTimeout, c.writeProbe()}
	if tick := c.server.clock.current.Load(); !c.writes.holds(t, tick) {
		if at, ok := c.writes.next(t, tick); ok {
			c.nc.SetWriteDeadline(at)
		}
	}
}

// writeProbe is how long a write waits before the server looks whether it has made progress.
// A timeout is fatal to TLS, and may be to any wrapper, so only a plain socket can be looked at often.
func (c *conn) writeProbe() time.Duration {
	if c.plain {
		return defaults.stall / 30
	}
	return defaults.stall
}

// mayRetryWrite reports whether a write that failed after n bytes was only stopped to be looked at.
// stalled adds up the time since the last progress.
func (c *conn) mayRetryWrite(n int, err error, stalled *time.Duration) bool {
	if !errs.IsTimeout(err) || c.limits.WriteTimeout != 0 || !c.writes.forget() {
		return false
	}
	*stalled += c.writeProbe() + slack
	if n > 0 {
		*stalled = 0
	}
	return *stalled < defaults.stall
}
