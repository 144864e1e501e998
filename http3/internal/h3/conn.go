package h3

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/serve"
	"github.com/brisk/brisk/internal/serve/socket"
)

// heartbeat is how often a connection with open requests sends something, so that QUIC does not take it for idle.
const heartbeat = 10 * time.Second

// A conn is an HTTP/3 connection. One goroutine accepts its streams, and each request has another.
//
// Its methods may be called from any goroutine. Locks are taken in this order: reporting, mu, the window's.
type conn struct {
	quic          *quic.Conn
	listener      *Listener
	config        *exchange.Config
	window        *window
	local, remote net.Addr
	socket        *socket.Conn // set by Serve

	handlers   sync.WaitGroup
	uniStreams atomic.Uint32 // a bit for each type that the peer has opened
	fault      atomic.Pointer[connError]
	closed     sync.Once

	mu      sync.Mutex       // guards what follows. The user's code never runs under it
	control *quic.SendStream // nil until Serve has begun
	opened  uint64           // how many requests have been accepted
	active  int              // those that are not retired
	retired time.Time        // roughly when the last one was
	stage   stage
	idleBy  time.Time // when the connection ends if it has no request; zero for never
	timer   *time.Timer
	due     time.Time // when timer fires

	reporting sync.Mutex // orders the calls of Hooks.StateChanged; guards reported
	reported  exchange.State
}

var _ serve.DriverConn = (*conn)(nil)

func newConn(l *Listener, c *quic.Conn) *conn {
	return &conn{quic: c, listener: l, config: l.config, window: &arrivalOf(c).window, local: asTCP(c.LocalAddr()), remote: asTCP(c.RemoteAddr())}
}

// Refuse implements serve.DriverConn.
func (c *conn) Refuse(limit error) { c.closeWith(codeExcessiveLoad, limit.Error()) }

// Serve implements serve.DriverConn.
func (c *conn) Serve(s *socket.Conn) error {
	c.socket = s
	s.Shared.Store(true)
	err := c.openControl()
	if fault, ok := err.(*connError); ok {
		c.fail(fault)
	} else if err == nil {
		err = c.acceptStreams()
	}
	c.Close()
	c.handlers.Wait()
	if fault := c.fault.Load(); fault != nil {
		return fault
	}
	if broken, ok := errors.AsType[*quic.TransportError](err); ok && !broken.Remote && !broken.ErrorCode.IsCryptoError() {
		return err
	}
	return socket.ErrDone
}

// acceptStreams returns why the connection has ended.
func (c *conn) acceptStreams() error {
	go c.acceptUniStreams()
	c.mu.Lock()
	c.idleBy = c.config.HeaderDeadline(c.socket.Since)
	c.timer, c.due = time.AfterFunc(heartbeat, c.onTimer), time.Now().Add(heartbeat)
	c.armTimer(c.idleBy)
	c.mu.Unlock()
	defer c.stopTimer()

	for {
		q, err := c.quic.AcceptStream(context.Background())
		if err != nil {
			return err
		}
		if number, ok := c.admit(); ok {
			c.handlers.Add(1)
			c.listener.workers.start(c.newStream(q, number))
		} else {
			q.CancelRead(codeRejected)
			q.CancelWrite(codeRejected)
			q.ReleaseStreamCredit()
		}
	}
}

// admit returns the number of the next request, unless GOAWAY has ruled it out.
func (c *conn) admit() (number uint64, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stage >= finishing {
		return 0, false
	}
	c.opened++
	if c.active++; c.active == 1 {
		c.socket.Phase.Store(socket.Active)
	}
	if c.config.IsLast(c.opened) {
		c.goAway()
	}
	return c.opened, true
}

// retire notes the end of a request.
func (c *conn) retire() {
	defer c.handlers.Done()
	c.mu.Lock()
	c.active--
	idle := c.active == 0
	if idle {
		c.socket.Phase.Store(socket.Idle)
		c.retired, c.idleBy = c.config.Clock.Now().At, c.config.IdleDeadline()
		c.armTimer(c.idleBy)
		c.closeIfFinished()
	}
	c.mu.Unlock()
	if idle {
		c.report(exchange.StateIdle)
	}
}

// armTimer makes the timer fire no later than at, unless that is zero. It needs c.mu.
func (c *conn) armTimer(at time.Time) {
	if !at.IsZero() && at.Before(c.due) && c.stage < closing {
		c.due = at
		c.timer.Reset(time.Until(at))
	}
}

func (c *conn) stopTimer() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stage = closing
	c.timer.Stop()
}

func (c *conn) onTimer() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stage == closing {
		return
	}
	now := time.Now()
	c.due = now.Add(heartbeat)
	c.timer.Reset(heartbeat)
	switch {
	case c.active > 0:
		c.writeControl(appendFrame(nil, frameReserved, nil))
	case c.idleBy.IsZero() || now.Before(c.idleBy):
		c.armTimer(c.idleBy)
	default:
		c.goAway()
	}
}

// report tells Hooks.StateChanged, if any, that the connection has a request, or that it has none.
func (c *conn) report(state exchange.State) {
	if c.config.StateChanged == nil {
		return
	}
	c.reporting.Lock()
	defer c.reporting.Unlock()
	c.mu.Lock()
	busy := c.active > 0
	c.mu.Unlock()
	if state == c.reported || state == exchange.StateIdle && busy {
		return
	}
	if c.reported = state; !c.socket.Guard(func() { c.socket.Report(state) }) {
		c.Close()
	}
}
