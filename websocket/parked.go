package websocket

import (
	"bufio"
	"sync"
	"time"

	"github.com/brisk/brisk/internal/engine"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/live"
	"github.com/brisk/brisk/internal/mem"
)

// borrowedBuffer is the size of a parked connection's input buffer. A handful serve all connections.
const borrowedBuffer = 16 << 10

var readings = sync.Pool{New: func() any { return &reading{in: bufio.NewReaderSize(nil, borrowedBuffer)} }}

// A parkedConn is a connection of Serve that is on the engine. It reads with the same blocking code as any other, but
// returns to the engine between messages. Its read timeouts are the socket's deadline, which the engine's sweep watches.
//
// It is the connection's only reader, so it takes no turn to read.
type parkedConn struct {
	eventConn
	socket  live.Socket
	tracked *exchange.Tracked
	polling bool          // a read is not to wait
	silence time.Duration // how long the peer had sent nothing when the read deadline last passed
}

func newParkedConn(socket live.Socket, s settings, events Events) *parkedConn {
	c := newIdleConn(socket.Net, socket.Engine, s)
	p := &parkedConn{eventConn: eventConn{conn: c, events: events}, socket: socket}
	c.driver, c.parked = &p.eventConn, p
	c.readClosed.Store(true)
	return p
}

// Start implements exchange.Parked.
func (p *parkedConn) Start(tracked *exchange.Tracked) {
	p.tracked = tracked
	p.socket.Engine.Swap((*session)(p))
}

// A session is a parkedConn as the engine sees it.
type session parkedConn

// HungUp has nothing to do: the next read finds the end.
func (*session) HungUp() {}

func (s *session) Run() {
	p := (*parkedConn)(s)
	parked, returned := false, false
	defer func() {
		if !returned {
			_ = p.tracked.LogPanic(p.socket.Net, recover())
			p.crash()
		}
		if !parked {
			p.end()
		}
	}()
	if !p.opened {
		p.open()
		p.expectMessage()
	}
	parked = p.serve()
	returned = true
}

func (p *parkedConn) end() {
	defer p.tracked.End()
	defer func() {
		if value := recover(); value != nil {
			_ = p.tracked.LogPanic(p.socket.Net, value)
		}
	}()
	if c := p.conn; c.reading != nil { // after a panic, when its bytes may still be in use
		c.memory.Release()
		c.reading = nil
	}
	p.finish()
}

// serve handles frames until the connection closes, or reports that it has parked. It is then another goroutine's.
func (p *parkedConn) serve() (parked bool) {
	c := p.conn
	for c.closed() == nil {
		r := readings.Get().(*reading)
		r.in.Reset(p)
		r.reads.waitsAs = waitInFrame
		c.attach(r)
		if p.serveInput(); c.closed() != nil {
			r.message = incoming{} // it may have ended anywhere
		}
		r.in.Reset(nil)
		c.reading, r.reads.conn, r.message.conn = nil, nil, nil
		readings.Put(r)
		if c.closed() == nil && p.socket.Engine.Park() {
			return true
		}
	}
	return false
}

// serveInput returns when the input that has come is used up, or the connection has closed.
func (p *parkedConn) serveInput() {
	c := p.conn
	for c.closed() == nil && (c.in.Buffered() > 0 || p.poll()) {
		p.serveFrame()
		if p.socket.Plain && c.in.Buffered() == 0 {
			return // Park knows whether there is more
		}
	}
}

// poll reports whether there is input, without waiting for any.
func (p *parkedConn) poll() bool {
	p.polling, p.conn.reads.waitsAs = true, waitForFrame
	_, err := p.conn.in.Peek(1)
	p.polling, p.conn.reads.waitsAs = false, waitInFrame
	if err != nil && err != engine.ErrWouldBlock {
		_ = p.conn.lost(err)
	}
	return err == nil
}

// serveFrame handles a control frame or a whole message. If that fails, the connection is closed.
func (p *parkedConn) serveFrame() {
	c := p.conn
	if c.readHeader() != nil {
		return
	}
	if c.frame.op.isControl() {
		if c.handleControl() == nil && c.readTimeout == 0 {
			p.expectMessage()
		}
		return
	}
	if c.message.begin() != nil {
		return
	}
	if message, err := c.readWhole(); err == nil {
		p.deliver(c.message.kind, message)
		p.expectMessage()
	}
	if c.buffer != nil {
		mem.Put(c.buffer)
		c.buffer = nil
		c.memory.Release()
	}
}

// expectMessage starts the wait for the next message.
func (p *parkedConn) expectMessage() {
	if limit := p.conn.readTimeout; limit != 0 {
		p.socket.Engine.WakeAfter(limit)
	} else {
		p.socket.Engine.WakeAfter(pingInterval)
	}
}

// Read is the source of the connection's buffer. It does for reads what the watchdog does elsewhere.
func (p *parkedConn) Read(b []byte) (n int, err error) {
	c := p.conn
	longest := 2 * max(stallLimit, c.readTimeout) // beyond any deadline
	if c.readTimeout < 0 {
		longest = 0
	}
	if !p.polling && c.readTimeout == 0 {
		p.socket.Engine.WakeAfter(stallLimit) // between fragments that is the pingInterval too
	}
	for {
		if p.polling {
			n, err = p.socket.Poll(b, longest)
		} else {
			n, err = p.socket.Read(b, longest)
		}
		if n > 0 {
			p.silence = 0
			return n, nil
		}
		if err == nil || err == engine.ErrWouldBlock || !errs.IsTimeout(err) || !p.toleratesSilence() {
			return 0, err
		}
	}
}

// toleratesSilence is for when the read deadline has passed. It pings the peer, or closes the connection and reports false.
func (p *parkedConn) toleratesSilence() bool {
	c := p.conn
	p.silence += pingInterval
	if c.readTimeout != 0 || c.reads.waitsAs != waitForFrame || p.silence >= silenceLimit {
		c.timedOut()
		return false
	}
	p.socket.Engine.WakeAfter(min(pingInterval, silenceLimit-p.silence))
	go c.nudge() // its write may wait for longer than the silence may last
	return true
}
