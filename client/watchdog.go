package client

import (
	"net"
	"sync"
	"time"
)

// A limit names one of the deadlines that can run on a connection at the same time.
type limit int

const (
	callLimit limit = iota
	writeLimit
	readLimit
	limitCount
)

// A watchdog closes a connection when a deadline passes or a call is cancelled. Such a connection
// could not be reused anyway, and closing it ends any read or write, on any kind of net.Conn.
//
// Its timer is moved only to make it ring earlier. When it rings too early it sets itself again,
// so a run of calls with timeouts touches no timer and makes no SetDeadline call.
type watchdog struct {
	wire net.Conn

	mu        sync.Mutex
	deadlines [limitCount]instant
	timer     *time.Timer
	alarm     instant // when the timer rings
	reason    error   // why the connection was closed
}

var noDeadlines = [limitCount]instant{never, never, never}

func (w *watchdog) init(wire net.Conn) { w.wire, w.deadlines, w.alarm = wire, noDeadlines, never }

func (w *watchdog) set(which limit, deadline instant) {
	w.mu.Lock()
	w.deadlines[which] = deadline
	if deadline < w.alarm && w.reason == nil {
		w.arm(deadline)
	}
	w.mu.Unlock()
}

// clear lifts every deadline, and reports whether the connection is still open.
func (w *watchdog) clear() bool {
	w.mu.Lock()
	w.deadlines = noDeadlines
	open := w.reason == nil
	w.mu.Unlock()
	return open
}

func (w *watchdog) arm(deadline instant) {
	w.alarm = deadline
	if w.timer == nil {
		w.timer = time.AfterFunc(deadline.left(), w.ring)
	} else {
		w.timer.Reset(deadline.left())
	}
}

func (w *watchdog) ring() {
	w.mu.Lock()
	w.alarm = never
	next := min(w.deadlines[callLimit], w.deadlines[writeLimit], w.deadlines[readLimit])
	due := w.reason == nil && next <= now()
	if due {
		w.reason = ErrTimeout
	} else if w.reason == nil && next != never {
		w.arm(next)
	}
	w.mu.Unlock()
	if due {
		w.cut()
	}
}

// abort closes the connection, unless that has been done. It may be called from any goroutine.
func (w *watchdog) abort(reason error) {
	if w.retire(reason) {
		w.cut()
	}
}

// Abort implements msg.Aborter.
func (w *watchdog) Abort(reason error) { w.abort(reason) }

// retire stops the watch for good, and reports whether closing the connection is left to the caller.
func (w *watchdog) retire(reason error) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
	open := w.reason == nil
	if open {
		w.reason = reason
	}
	return open
}

func (w *watchdog) cut() {
	// The deadlines are for connections whose Close waits for a read or a write.
	past := time.Unix(1, 0)
	w.wire.SetReadDeadline(past)
	w.wire.SetWriteDeadline(past)
	w.wire.Close()
}

// cause returns why the connection was closed, or nil.
func (w *watchdog) cause() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.reason
}
