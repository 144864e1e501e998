package websocket

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/live"
	"github.com/brisk/brisk/internal/positive"
)

var (
	errNoMessages error = CloseError{"no messages are expected", StatusPolicyViolation}
	errPanicked   error = CloseError{Code: StatusInternalError}
	errGoingAway        = CloseError{"the server is shutting down", StatusGoingAway}
)

// Events are the callbacks of a connection that [Serve] has accepted. Any of them may be nil.
//
// Those of one connection run one at a time and in order, and may block. Nothing is read from the
// connection meanwhile, so a callback that waits in [Conn.Ping] gets no answer.
type Events struct {
	// OnOpen is called first.
	OnOpen func(c *Conn)
	// OnMessage is called for each message, whose bytes are valid until it returns.
	// If it is nil, a message closes the connection with StatusPolicyViolation.
	OnMessage func(c *Conn, typ MessageType, p []byte)
	// OnClose is called last, and once, also after a panic in the others. err is why the connection closed.
	OnClose func(c *Conn, err error)
}

// Serve is [Accept] with callbacks in place of a handler that reads. On the engine, the connection holds
// no goroutine, buffer or timer between messages; elsewhere it has a goroutine, and behaves the same.
//
// The callbacks begin when the request handler has returned and the answer is sent. They must not use ctx.
// The Conn may be kept, and written or closed from any goroutine. Its Read and Reader fail, and its Close
// does not wait for the peer's answer. opts.ReadTimeout limits the time from one message to the end of the next.
// The engine may notice that timeout an eighth late.
func Serve(ctx *brisk.RequestCtx, opts *AcceptOptions, events Events) error {
	return accept(ctx, opts, func(nc, bare net.Conn, s settings) exchange.Upgraded {
		if socket, ok := live.SocketOf(nc); ok {
			return newParkedConn(socket, s, events)
		}
		e := &eventConn{conn: newConn(nc, bare, s), events: events}
		e.conn.driver = e
		e.conn.readClosed.Store(true)
		return e
	})
}

// An eventConn is a connection of Serve as its server sees it.
type eventConn struct {
	conn    *Conn
	events  Events
	opened  bool
	closing atomic.Bool // the program has called Close, and wants no more messages
}

// Run serves a connection that cannot park.
func (e *eventConn) Run(<-chan struct{}) {
	c, returned := e.conn, false
	defer func() {
		if !returned { // the server logs the panic
			e.crash()
		}
		e.finish()
	}()
	e.open()
	for {
		kind, message, err := c.read(context.Background())
		if err != nil {
			break
		}
		e.deliver(kind, message)
	}
	returned = true
}

func (e *eventConn) open() {
	if e.opened = true; e.events.OnOpen != nil {
		e.events.OnOpen(e.conn)
	}
}

func (e *eventConn) deliver(kind MessageType, message []byte) {
	switch {
	case e.closing.Load():
	case e.events.OnMessage != nil:
		e.events.OnMessage(e.conn, kind, message)
	case !e.conn.closeSent.Load():
		_ = e.conn.fail(errNoMessages)
	}
}

// crash ends the connection after a panic.
func (e *eventConn) crash() {
	_ = e.conn.blame(errPanicked)
	_ = e.conn.sendClose(context.Background(), errPanicked.(CloseError))
}

func (e *eventConn) finish() {
	if cause := e.conn.abort(net.ErrClosed); e.events.OnClose != nil {
		e.events.OnClose(e.conn, cause)
	}
}

// awaitClose limits the wait for the peer's Close frame, which the loop that reads will see.
func (e *eventConn) awaitClose(ctx context.Context) {
	e.closing.Store(true)
	limit := positive.Or(e.conn.readTimeout, closeTimeout)
	if deadline, ok := ctx.Deadline(); ok {
		limit = time.Until(deadline)
	}
	e.conn.closeAfter(limit)
}

// GoAway lets messages that are on their way still arrive.
func (e *eventConn) GoAway() {
	e.conn.closeAfter(closeTimeout)
	_ = e.conn.sendClose(context.Background(), errGoingAway) // the timer closes in any case
}

func (e *eventConn) Abort() { _ = e.conn.abort(net.ErrClosed) }

// closeAfter closes the connection when limit has passed, unless an earlier call has set a limit.
func (c *Conn) closeAfter(limit time.Duration) {
	timer := time.AfterFunc(limit, c.timedOut)
	if !c.closeTimer.CompareAndSwap(nil, timer) || c.closed() != nil {
		timer.Stop()
	}
}
