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

// A mux is an HTTP/2 connection, which many calls share. One goroutine reads it and another writes it,
// so a call waits for neither, and can end at any time without harm to the others.
//
// Its lock guards its muxCalls too, and comes after the pool's. Unexported methods
// need it unless they say otherwise, and whoever changes anything releases it with unlock.
type mux struct {
	host *HostClient
	conn *conn
	io   io.ReadWriter // of conn

	mu          sync.Mutex
	wire        http2.Conn
	reserved    int    // streams that are promised to calls, and not yet open
	reuses      uint64 // for PoolStats
	draining    bool   // it takes no more calls, and closes after the last
	broken      bool   // a write has failed
	err         error  // why it is closed
	goAwayErr   error  // what the server's GOAWAY gave as its reason
	needsReview bool   // the pool has to look at it

	writable sync.Cond      // the writer has work
	senders  queue[muxCall] // calls with content to send, which take turns
	writes   uint64         // how many the writer has begun
	waking   int            // callers whose calls have ended and who have yet to run; they may be about to send more

	timers muxTimers
}

// newMux returns a connection with one stream reserved. Its goroutines are yet to start.
func newMux(c *conn) *mux {
	m := &mux{host: c.host, conn: c, io: c.sharedWire(), reserved: 1}
	m.writable.L = &m.mu
	c.remote, c.local = c.net.RemoteAddr(), c.net.LocalAddr()
	m.wire.StartClient(http2.Settings{
		StreamWindow:   streamWindow,
		MaxHeaderBytes: positive.Or(c.host.ReadBufferSize, msgstate.MaxResponseHead),
	})
	m.mu.Lock()
	defer m.mu.Unlock()
	m.startTimers()
	return m
}

// unlock releases the lock, and tells the writer and the pool what has come of holding it.
func (m *mux) unlock() {
	review, output := m.needsReview, len(m.wire.Out) > 0
	m.needsReview = false
	m.mu.Unlock()
	if output {
		m.writable.Signal()
	}
	if review {
		m.host.reviewMuxes()
	}
}

// load returns how many calls are using the connection.
func (m *mux) load() int { return m.reserved + len(m.wire.Streams()) }

// reserve promises a stream to a call, if there is one to spare. It takes the lock itself.
// Only the call that dialed goes before the server has stated its limit.
func (m *mux) reserve() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.draining || !m.wire.Greeted() || m.load() >= min(m.wire.Peer.MaxStreams, maxStreams) {
		return false
	}
	m.reserved++
	m.reuses++
	return true
}

// unreserve gives back a stream that was never opened. It takes the lock itself.
func (m *mux) unreserve() {
	m.mu.Lock()
	defer m.unlock()
	m.reserved--
	m.callEnded()
}

// callEnded follows the end of a call.
func (m *mux) callEnded() {
	m.host.clock.now(true) // which notices that the host is busy
	m.needsReview = m.needsReview || m.host.pool.muxes.waiting.Load() > 0
	switch {
	case m.load() > 0:
	case m.draining:
		m.closePolitely()
	default:
		m.timers.idle = now()
		m.wakeBy(m.timers.idle.add(m.host.maxIdle()))
	}
}

// drain lets the calls in progress finish, and then closes the connection.
func (m *mux) drain() {
	m.draining, m.needsReview = true, true
	if m.load() == 0 {
		m.closePolitely()
	}
}

func (m *mux) closePolitely() {
	if m.err == nil {
		m.wire.GoAway(http2.NoError, "")
		m.close(net.ErrClosed, closingWriteTimeout)
	}
}

// close fails every call with err. The writer has the given time for what is left, and then closes the socket.
func (m *mux) close(err error, patience time.Duration) {
	if m.err != nil {
		return
	}
	m.err, m.draining, m.needsReview = err, true, true
	for open := m.wire.Streams(); len(open) > 0; open = m.wire.Streams() {
		x := callOf(open[len(open)-1])
		m.wire.Forget(&x.stream)
		x.refused = x.batch == m.writes && patience == 0
		x.fail(err)
	}
	if patience == 0 {
		m.wire.Out = m.wire.Out[:0] // which makes it true that those calls were never sent
	}
	m.timers.timer.Stop()
	m.conn.watchdog.set(callLimit, now().add(patience))
	m.writable.Signal()
}
