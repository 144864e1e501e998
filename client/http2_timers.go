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

// http2Timers keeps all the deadlines of an http2Conn and of its calls with one timer. That is only ever
// moved earlier, so most calls do not touch it. An instant that does not apply is set to never.
type http2Timers struct {
	timer *time.Timer
	alarm instant // when timer fires

	idle        instant // when the last call ended
	silentSince instant // since when a frame from the server has been awaited
	pinged      instant // when the unanswered ping, or the preface, was sent
	writing     instant // when the write in progress began

	pings     int  // since the server last sent part of a message
	requested bool // a request has gone since the last ping
}

func (h *HostClient) pingTimeout() time.Duration {
	return positive.Or(h.PingTimeout, defaultPingTimeout)
}

func (h2 *http2Conn) startTimers() {
	t, wait := now(), h2.host.pingTimeout()
	h2.timers = http2Timers{timer: time.AfterFunc(wait, h2.onTimer), alarm: t.add(wait), idle: t, silentSince: never, pinged: t, writing: never}
}

// fireBy makes sure that the timer fires by t.
func (h2 *http2Conn) fireBy(t instant) {
	if v := &h2.timers; t < v.alarm && h2.err == nil {
		v.alarm = t
		v.timer.Reset(t.left())
	}
}

// noteRequest starts the wait for a frame from the server, unless that has begun.
func (h2 *http2Conn) noteRequest() {
	v := &h2.timers
	if v.silentSince == never {
		v.silentSince = now()
	}
	v.requested = true
	h2.fireBy(h2.pingDue())
}

// noteFrames starts that wait again, since frames came at t.
func (h2 *http2Conn) noteFrames(t instant) {
	v := &h2.timers
	v.silentSince, v.pinged = never, never
	if len(h2.wire.Streams()) > 0 {
		v.silentSince = t
		h2.fireBy(h2.pingDue())
	}
}

// pingDue returns when to ping, or to give up on the ping that was sent.
func (h2 *http2Conn) pingDue() instant {
	switch v, wait := &h2.timers, h2.host.pingTimeout(); {
	case v.pinged != never:
		return v.pinged.add(wait)
	case v.pings == 0 || v.requested && v.pings < quickPings:
		return v.silentSince.add(wait)
	default:
		return v.silentSince.add(max(wait, slowPing))
	}
}

func (h2 *http2Conn) writeDue() instant {
	due := h2.timers.writing
	for range stalledWrites {
		due = due.add(h2.host.pingTimeout())
	}
	return due
}

func (h2 *http2Conn) idleDue() instant {
	if h2.load() > 0 {
		return never
	}
	return h2.timers.idle.add(h2.host.maxIdle())
}

// onTimer acts on the deadlines that have passed. It takes the lock itself.
func (h2 *http2Conn) onTimer() {
	h2.mu.Lock()
	defer h2.unlock()
	v, t := &h2.timers, now()
	v.alarm = never
	next := never
	for _, s := range slices.Clone(h2.wire.Streams()) {
		next = min(next, callOf(s).expire(t))
	}
	switch {
	case h2.err != nil:
	case t >= h2.idleDue():
		h2.drain()
	case t >= h2.writeDue():
		h2.close(errStalled, 0)
	case t < h2.pingDue():
	case v.pinged != never:
		h2.close(errSilent, 0)
	default:
		h2.wire.Ping([8]byte{})
		v.pinged, v.pings, v.requested = t, v.pings+1, false
	}
	h2.fireBy(min(next, h2.idleDue(), h2.writeDue(), h2.pingDue()))
}

// limit sets one of the call's deadlines.
func (x *http2Call) limit(which *instant, deadline instant) {
	*which = deadline
	x.h2.fireBy(deadline)
}

// expire acts on the call's deadlines at t, and returns the next.
func (x *http2Call) expire(t instant) instant {
	if t >= x.holdDue {
		x.releaseBody()
	}
	if due := min(x.callDue, x.phaseDue); t < due {
		return min(due, x.holdDue)
	}
	x.abort(ErrTimeout)
	return never
}
