package serve

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/msgstate"
)

// The causes with which a request's context is cancelled.
var (
	ErrPeerLeft      = errors.New("brisk: the peer closed the connection")
	ErrResponseEnded = errors.New("brisk: the response has ended")
	ErrShuttingDown  = errors.New("brisk: the server is shutting down")
)

// departure is who wants to know when the peer leaves during a request. Nobody looks unless someone does.
type departure struct {
	cancel context.CancelCauseFunc // of the request's context, if it has one
	stream io.Reader               // the response's, while it is being sent
	events bool                    // it is an event stream, which has no end of its own
	cause  error                   // why the stream was interrupted

	// These need no lock.
	wanted      atomic.Bool // the peer's leaving matters
	uploading   atomic.Bool // the handler's own reads will show it
	interrupted atomic.Bool
	watcher     atomic.Pointer[watcher]
}

// A watcher is a read of one byte, which is how the portable path learns that the peer has left.
// It is never cancelled: the connection's next read takes its result.
type watcher struct {
	done chan struct{}
	got  [1]byte
	n    int
	err  error
}

func (w *watcher) Read(p []byte) (int, error) {
	<-w.done
	if w.n > 0 {
		return copy(p, w.got[:]), nil
	}
	return 0, w.err
}

// watch makes sure that peerLeft is called if the peer leaves. It needs c.mu.
func (c *conn) watch() {
	c.wanted.Store(true)
	if c.onEngine() {
		if c.socket.WatchHangup() {
			c.notifyDeparture()
		}
		return
	}
	if w := c.watcher.Load(); w != nil {
		if isDone(w.done) && w.n == 0 && !errs.IsTimeout(w.err) {
			c.notifyDeparture()
		}
		return
	}
	if c.uploading.Load() || c.isTestConn() {
		return
	}
	w := &watcher{done: make(chan struct{})}
	c.watcher.Store(w)
	c.escaped.Store(true)
	if c.reads.forget() {
		c.nc.SetReadDeadline(time.Time{})
	}
	go func() {
		for w.n == 0 && w.err == nil {
			w.n, w.err = c.nc.Read(w.got[:])
		}
		close(w.done)
		if w.n == 0 && !errs.IsTimeout(w.err) {
			c.peerLeft()
		}
	}()
}

// watchAgain is for when the way to watch has changed.
func (c *conn) watchAgain() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.wanted.Load() {
		c.watch()
	}
}

func (c *conn) uploadEnded() {
	c.uploading.Store(false)
	c.watchAgain()
}

// HungUp is called by the engine, which must not be kept waiting.
func (c *conn) HungUp() {
	if c.wanted.Load() {
		go c.peerLeft()
	}
}

func (c *conn) peerLeft() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notifyDeparture()
}

// notifyDeparture needs c.mu. A peer that has only stopped sending may still
// want its answer, so of the streams only those that would never end are interrupted.
func (c *conn) notifyDeparture() {
	if c.cancel != nil {
		c.cancel(ErrPeerLeft)
	}
	if c.events && c.hasRealPeer() {
		c.interrupt(ErrPeerLeft)
	}
}

// hasRealPeer is false for the canned connections of tests, whose input ends with the request.
func (c *conn) hasRealPeer() bool {
	_, isSocket := bareConn(c.nc).(syscall.Conn)
	return c.accepted || isSocket
}

// isTestConn recognises the connection of a test helper such as Fiber's App.Test, which claims to be TCP
// and has no port. Its input ends with the request, and that is no departure.
func (c *conn) isTestConn() bool {
	local, ok := c.nc.LocalAddr().(*net.TCPAddr)
	return ok && local.Port == 0 && !c.hasRealPeer()
}

// interrupt ends the response's stream, if there is one. It needs c.mu.
func (c *conn) interrupt(cause error) {
	if c.stream == nil || c.cause != nil {
		return
	}
	c.cause = cause
	c.interrupted.Store(true)
	if c.cancel != nil {
		c.cancel(cause)
	}
	if stream, ok := c.stream.(msgstate.Interrupter); ok {
		c.guard(func() { _ = stream.CloseWithError(cause) })
	}
}

func (c *conn) beginStream(stream io.Reader, events bool) {
	c.phase.Store(phaseStreaming)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stream, c.events = stream, events
	if events && c.hasRealPeer() {
		c.watch()
	}
	if events && c.epoch.overdue.Load() {
		c.interrupt(ErrShuttingDown)
	}
}

// endStream returns why the stream was interrupted, or nil.
func (c *conn) endStream() error {
	c.phase.Store(phaseActive)
	c.mu.Lock()
	defer c.mu.Unlock()
	cause := c.cause
	c.stream, c.events, c.cause = nil, false, nil
	c.interrupted.Store(false)
	c.wanted.Store(c.cancel != nil)
	return cause
}

func (c *conn) cancelOnDeparture(cancel context.CancelCauseFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cancel = cancel
	if c.config.CancelOnDisconnect && c.epoch.draining.Load() {
		cancel(ErrShuttingDown)
	}
	c.watch()
}

func (c *conn) forgetDeparture() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cancel = nil
	c.wanted.Store(false)
}

// HalfClosed reports, of a peer that has left, whether it may only have stopped sending and still wants its answer.
func (x *Exchange) HalfClosed() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	c := x.conn
	if c == nil || x.stream != nil {
		return false
	}
	if c.onEngine() {
		return !c.socket.Broken()
	}
	w := c.watcher.Load()
	return w != nil && isDone(w.done) && (w.err == io.EOF || w.err == io.ErrUnexpectedEOF) // the second is TLS cut short
}

// Followed reports whether other connections were waiting for the engine when this request's turn came.
func (x *Exchange) Followed() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.conn != nil && x.stream == nil && x.conn.socket != nil && x.conn.socket.Followed()
}
