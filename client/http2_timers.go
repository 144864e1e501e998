package client

import (
	"errors"
	"slices"
	"time"

	"github.com/brisk/brisk/internal/positive"
)

const (
	defaultPingTimeout = 10 * time.Second

	// gRPC servers drop a client that pings them more than quickPings times, less
	// than five minutes apart, while they have sent no message.
	quickPings = 3
	slowPing   = 5*time.Minute + 10*time.Second

	// stalledWrites is how many PingTimeouts one write may take.
	stalledWrites = 3
)

var (
	errSilent  = errors.New("the HTTP/2 connection is dead: the server does not answer")
	errStalled = errors.New("the HTTP/2 connection is stuck: the server does not read")
)

// muxTimers keeps all the deadlines of a mux and of its calls with one timer. Like a watchdog's,
// that is moved only to make it ring earlier. An instant is never where it does not apply.
type muxTimers struct {
	timer *time.Timer
	alarm instant

	idle    instant // when the last call ended
	owed    instant // since when a frame has been awaited
	pinged  instant // when the unanswered ping, or the greeting, was sent
	writing instant // when the write in progress began

	pings int  // since the server last sent part of a message
	asked bool // a request has gone since the last ping
}

func (h *HostClient) pingTimeout() time.Duration {
	return positive.Or(h.PingTimeout, defaultPingTimeout)
}

func (m *mux) startTimers() {
	t, wait := now(), m.host.pingTimeout()
	m.timers = muxTimers{timer: time.AfterFunc(wait, m.ring), alarm: t.add(wait), idle: t, owed: never, pinged: t, writing: never}
}

func (m *mux) wakeBy(t instant) {
	if v := &m.timers; t < v.alarm && m.err == nil {
		v.alarm = t
		v.timer.Reset(t.left())
	}
}

// noteRequest notes that a request has been sent.
func (m *mux) noteRequest() {
	v := &m.timers
	if v.owed == never {
		v.owed = now()
	}
	v.asked = true
	m.wakeBy(m.pingDue())
}

// noteFrames notes that frames came at t.
func (m *mux) noteFrames(t instant) {
	v := &m.timers
	v.owed, v.pinged = never, never
	if len(m.wire.Streams()) > 0 {
		v.owed = t
		m.wakeBy(m.pingDue())
	}
}

// pingDue returns when to ping, or to give up on the ping that was sent.
func (m *mux) pingDue() instant {
	switch v, wait := &m.timers, m.host.pingTimeout(); {
	case v.pinged != never:
		return v.pinged.add(wait)
	case v.pings == 0 || v.asked && v.pings < quickPings:
		return v.owed.add(wait)
	default:
		return v.owed.add(max(wait, slowPing))
	}
}

func (m *mux) writeDue() instant {
	due := m.timers.writing
	for range stalledWrites {
		due = due.add(m.host.pingTimeout())
	}
	return due
}

func (m *mux) idleDue() instant {
	if m.load() > 0 {
		return never
	}
	return m.timers.idle.add(m.host.maxIdle())
}

// ring acts on the deadlines that have passed. It takes the lock itself.
func (m *mux) ring() {
	m.mu.Lock()
	defer m.unlock()
	v, t := &m.timers, now()
	v.alarm = never
	next := never
	for _, s := range slices.Clone(m.wire.Streams()) {
		next = min(next, callOf(s).expire(t))
	}
	switch {
	case m.err != nil:
	case t >= m.idleDue():
		m.drain()
	case t >= m.writeDue():
		m.close(errStalled, 0)
	case t < m.pingDue():
	case v.pinged != never:
		m.close(errSilent, 0)
	default:
		m.wire.Ping([8]byte{})
		v.pinged, v.pings, v.asked = t, v.pings+1, false
	}
	m.wakeBy(min(next, m.idleDue(), m.writeDue(), m.pingDue()))
}

// limit sets one of the call's deadlines.
func (x *muxCall) limit(which *instant, deadline instant) {
	*which = deadline
	x.mux.wakeBy(deadline)
}

// expire acts on the call's deadlines at t, and returns the next.
func (x *muxCall) expire(t instant) instant {
	if t >= x.holdDue {
		x.proceed()
	}
	if due := min(x.callDue, x.phaseDue); t < due {
		return min(due, x.holdDue)
	}
	x.abort(ErrTimeout)
	return never
}
