package client

import (
	"io"
	"net"
	"sync"
	"time"

	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/positive"
	"github.com/brisk/brisk/internal/wire/http2"
)

const (
	// maxStreams is the most calls on one connection, whatever the server allows.
	maxStreams = 1000

	// streamWindow is how much of a streamed body may arrive before it is read.
	streamWindow = 1 << 20

	// closingWriteTimeout is how long the last frames of a connection may take to write.
	closingWriteTimeout = time.Second
)

// An http2Conn is an HTTP/2 connection, which many calls share. One goroutine reads it and another writes it,
// so a call waits for neither, and can end at any time without harm to the others.
//
// Callers, uploads, the timer and those two goroutines all use it under mu, which guards its http2Calls too.
// The methods of both types need mu unless they say otherwise, and whoever changes anything releases it
// with unlock. The lock order is pool.mu, mu, watchdog.mu. No hook or body stream runs under mu.
type http2Conn struct {
	host *HostClient
	conn *conn
	io   io.ReadWriter // of conn

	mu           sync.Mutex // guards what follows
	wire         http2.Conn
	reserved     int    // streams that are promised to calls, and not yet open
	reuses       uint64 // for PoolStats
	draining     bool   // it takes no more calls, and closes after the last
	retired      bool   // the server has sent a graceful GOAWAY, after serving requests
	broken       bool   // a write has failed
	err          error  // why it is closed
	goAwayErr    error  // what the server's GOAWAY gave as its reason
	poolOutdated bool   // unlock has to call updateHTTP2Pool

	writable sync.Cond        // the writer has work
	senders  queue[http2Call] // calls with content to send, served in rotation
	writes   uint64           // how many the writer has begun
	waking   int              // callers that are woken and have not yet run; they may send their next requests at once

	timers http2Timers
}

// newHTTP2Conn returns a connection with one stream reserved. Its goroutines are yet to start.
func newHTTP2Conn(c *conn) *http2Conn {
	h2 := &http2Conn{host: c.host, conn: c, io: c.sharedWire(), reserved: 1}
	h2.writable.L = &h2.mu
	c.remote, c.local = c.net.RemoteAddr(), c.net.LocalAddr()
	h2.wire.StartClient(http2.Settings{
		StreamWindow:   streamWindow,
		MaxHeaderBytes: positive.Or(c.host.ReadBufferSize, msgstate.MaxResponseHead),
	})
	h2.mu.Lock()
	defer h2.mu.Unlock()
	h2.startTimers()
	return h2
}

// unlock releases the lock, wakes the writer if there is output, and updates the pool if that is due.
func (h2 *http2Conn) unlock() {
	review, output := h2.poolOutdated, len(h2.wire.Out) > 0
	h2.poolOutdated = false
	h2.mu.Unlock()
	if output {
		h2.writable.Signal()
	}
	if review {
		h2.host.updateHTTP2Pool()
	}
}

// load returns how many calls are using the connection.
func (h2 *http2Conn) load() int { return h2.reserved + len(h2.wire.Streams()) }

// reserve promises a stream to a call, if there is one to spare. It takes the lock itself.
// Only the call that dialed goes before the server has stated its limit.
func (h2 *http2Conn) reserve() bool {
	h2.mu.Lock()
	defer h2.mu.Unlock()
	if h2.draining || !h2.wire.Greeted() || h2.load() >= min(h2.wire.Peer.MaxStreams, maxStreams) {
		return false
	}
	h2.reserved++
	h2.reuses++
	return true
}

// unreserve gives back a stream that was never opened. It takes the lock itself.
func (h2 *http2Conn) unreserve() {
	h2.mu.Lock()
	defer h2.unlock()
	h2.reserved--
	h2.callEnded()
}

// callEnded passes a free stream on to a waiting call, and starts the idle time or closes a drained connection.
func (h2 *http2Conn) callEnded() {
	h2.host.clock.now(true) // lets the clock switch to its cheap mode under load
	h2.poolOutdated = h2.poolOutdated || h2.host.pool.http2.waiting.Load() > 0
	switch {
	case h2.load() > 0:
	case h2.draining:
		h2.closeGracefully()
	default:
		h2.timers.idle = now()
		h2.fireBy(h2.timers.idle.add(h2.host.maxIdle()))
	}
}

// drain lets the calls in progress finish, and then closes the connection.
func (h2 *http2Conn) drain() {
	h2.draining, h2.poolOutdated = true, true
	if h2.load() == 0 {
		h2.closeGracefully()
	}
}

func (h2 *http2Conn) closeGracefully() {
	if h2.err == nil {
		h2.wire.GoAway(http2.NoError, "")
		h2.close(net.ErrClosed, closingWriteTimeout)
	}
}

// close fails every call with err. The writer has timeout in which to write what is left, and then closes the socket.
// With none, the calls whose headers are still in the output are never sent, and so count as refused.
func (h2 *http2Conn) close(err error, timeout time.Duration) {
	if h2.err != nil {
		return
	}
	h2.err, h2.draining, h2.poolOutdated = err, true, true
	for open := h2.wire.Streams(); len(open) > 0; open = h2.wire.Streams() {
		x := callOf(open[len(open)-1])
		h2.wire.Forget(&x.stream)
		x.failOrRefuse(err, x.batch == h2.writes && timeout == 0)
	}
	if timeout == 0 {
		h2.wire.Out = h2.wire.Out[:0]
	}
	h2.timers.timer.Stop()
	h2.conn.watchdog.set(callLimit, now().add(timeout))
	h2.writable.Signal()
}
