package websocket

import (
	"bufio"
	"context"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/live"
	"github.com/brisk/brisk/internal/nocopy"
	"github.com/brisk/brisk/internal/positive"
)

const defaultBufferSize = 4096

// A Conn is one end of a WebSocket.
//
// One goroutine at a time may read, through Read, Reader or CloseRead. Everything else may be called
// from any goroutine at any time. Someone must read: that is how pings are answered, and how pongs
// and the peer's Close frame are seen. [Serve] does the reading for the connections that it accepts.
type Conn struct {
	noCopy nocopy.Marker

	settings
	nc, bare net.Conn // bare is beneath TLS, so closing it never waits
	ending   live.Ending
	cause    atomic.Pointer[error] // the first reason to close, which may come some time before the end
	member                         //nolint:unused // live.OutboxOf reaches it

	driver     *eventConn  // set if Serve reads the connection
	parked     *parkedConn // set if it does so on the engine
	closeTimer atomic.Pointer[time.Timer]

	*reading           // nil while the connection is parked; only the session may then look at it
	received   history // of the peer's compression
	readClosed atomic.Bool

	writes    direction // its turn lasts for a frame
	closeSent atomic.Bool
	sending   turn      // lasts for a message, and guards out
	out       *outgoing // nil until a Writer or compression needs it

	pinging  turn
	pings    atomic.Uint64                 // the payload of the last one
	answered atomic.Uint64                 // that of the last to get its pong
	pong     atomic.Pointer[chan struct{}] // says that answered may have changed; made by the first Ping
}

// reading is what only a connection that is being read needs. A parked one borrows it.
type reading struct {
	reads    direction // its turn guards the next two
	in       *bufio.Reader
	frame    frame // the one being read; its length counts down
	message  incoming
	buffer   []byte           // what Read last returned
	memory   exchange.Account // for a large buffer
	watchdog watchdog         // unless the connection is parked
}

func newConn(nc, bare net.Conn, s settings) *Conn {
	c := newIdleConn(nc, bare, s)
	c.attach(&reading{in: bufio.NewReaderSize((*input)(c), positive.Or(s.bufferSize, defaultBufferSize))})
	return c
}

// newIdleConn returns a Conn that cannot read before attach.
func newIdleConn(nc, bare net.Conn, s settings) *Conn {
	c := &Conn{settings: s, nc: nc, bare: bare}
	c.maxMessage = positive.Or(s.maxMessage, DefaultMaxMessageSize)
	c.writes.conn = c
	c.outbox().Owner, c.outbox().Budget = (*subscriber)(c), s.budget
	return c
}

func (c *Conn) attach(r *reading) {
	c.reading, r.reads.conn, r.message.conn, r.message.ended, r.memory.Budget = r, c, c, true, c.budget
}

// Context returns a context that ends when the connection closes. [context.Cause] gives the reason.
func (c *Conn) Context() context.Context { return c.ending.Context() }

// Subprotocol returns the subprotocol that the handshake chose, or "".
func (c *Conn) Subprotocol() string { return c.subprotocol }

// blame notes a reason to close, and returns the one that counts: the first.
func (c *Conn) blame(cause error) error {
	c.cause.CompareAndSwap(nil, &cause)
	return *c.cause.Load()
}

// abort closes the connection at once, which ends every call, and returns the reason that counts.
func (c *Conn) abort(cause error) error {
	cause = c.blame(cause)
	c.bare.Close()
	c.ending.End(cause)
	c.outbox().Discard()
	if timer := c.closeTimer.Load(); timer != nil {
		timer.Stop()
	}
	c.writes.forgetContext()
	if c.parked == nil {
		c.reads.forgetContext()
		c.watchdog.stop()
		c.memory.Release()
	}
	return cause
}

// lost is abort for an error of the transport.
func (c *Conn) lost(err error) error { return c.abort(CloseError{err.Error(), StatusAbnormalClosure}) }

func (c *Conn) timedOut() { _ = c.abort(os.ErrDeadlineExceeded) }

// closed returns the reason if the connection has closed, or nil.
func (c *Conn) closed() error { return c.ending.Err() }

// input is a Conn as the source of its own buffer.
type input Conn

func (in *input) Read(p []byte) (int, error) {
	c := (*Conn)(in)
	c.reads.activity.enter(c, c.reads.waitsAs)
	defer c.reads.activity.leave()
	return c.nc.Read(p)
}

// closedOr prefers the connection's reason to err, which may be that of a context made from the connection's.
func (c *Conn) closedOr(err error) error {
	if cause := c.closed(); cause != nil {
		return cause
	}
	return err
}
