package serve

import (
	"errors"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/serve/h1"
	"github.com/brisk/brisk/internal/serve/h2"
	"github.com/brisk/brisk/internal/serve/socket"
)

var errCrashed = errors.New("the user's code did not return")

// A conn is a connection from its admission to its close, and its engine.Session.
// It starts as HTTP/1, whose driver it holds in place so that it is one allocation.
type conn struct {
	h1.Conn
	server *Server
	http2  atomic.Pointer[http2Conn] // set once the connection speaks HTTP/2

	// Guarded by server.mu.
	previous, next *conn
	address        netip.Addr // set if it counts towards MaxConnsPerIP
	overLimit      bool

	opened bool // Hooks.StateChanged has been told of it. It stands here to fill the padding
}

type http2Conn struct {
	*h2.Conn
	result chan error // gets what ServeConn returns
}

// portableConns holds conns that had a goroutine to themselves, which is done with them.
var portableConns = sync.Pool{New: func() any { return new(conn) }}

func (c *conn) recycle() {
	if !c.Shared.Load() {
		*c = conn{}
		portableConns.Put(c)
	}
}

// Run implements engine.Session.
func (c *conn) Run() { _ = c.run() } // finish has logged it

// run serves the connection until it parks, goes on with HTTP/2, or ends. It returns the fault that ended it.
func (c *conn) run() (err error) {
	if running := c.http2.Load(); running != nil {
		running.Read()
		return nil
	}
	err = errCrashed
	defer func() {
		if err == errCrashed {
			err = c.LogPanic(recover())
			c.Crashed(err)
		}
		if err != socket.ErrParked {
			err = c.finish(err)
		}
	}()
	var stopped error
	if !c.opened {
		stopped = c.open()
	}
	if stopped == nil {
		stopped = c.Serve()
	}
	if err = stopped; err == h1.ErrHTTP2 {
		err = socket.ErrParked // whichever goroutine sees its end finishes it
		c.startHTTP2().Read()
	}
	return err
}

// open returns nil if the connection goes on with HTTP/1.
func (c *conn) open() error {
	c.ReadBy(c.Config.HeaderDeadline(c.Since))
	if c.overLimit {
		return c.turnAway(exchange.ErrConcurrencyLimit)
	}
	if c.Config.MaxConnsPerIP > 0 {
		if err := c.server.admitAddress(c); err != nil {
			return c.turnAway(err)
		}
	}
	c.opened = true
	c.Report(exchange.StateNew)
	if c.Secure {
		return c.handshake()
	}
	if c.Engine != nil && !c.Plain {
		c.Net.RemoteAddr() // waits for a Filter's preamble, which a read that polls could not
	}
	return nil
}

// turnAway answers a connection that is over a limit, without reading a request.
func (c *conn) turnAway(limit error) error {
	if c.Failed {
		return limit
	}
	if driver, ok := c.Net.(DriverConn); ok {
		driver.Refuse(limit)
		return limit
	}
	if c.Secure {
		secure := c.Net.(exchange.TLSConn)
		c.ReadBy(c.Since.Add(socket.LingerTime))
		if secure.Handshake() == nil && secure.ConnectionState().NegotiatedProtocol == "h2" {
			h2.Refuse(&c.Conn.Conn, limit)
			return limit
		}
	}
	return c.Refuse(limit)
}

func (c *conn) startHTTP2() *http2Conn {
	c.Wake(socket.Active)
	running := &http2Conn{result: make(chan error, 1)}
	running.Conn = h2.New(&c.Conn.Conn, c.TakeInput(), &c.server.streams, func(err error) { running.result <- c.finish(err) })
	c.http2.Store(running)
	return running
}

// finish ends the connection for the reason err, and returns that if it is a fault.
func (c *conn) finish(err error) error {
	defer c.server.dismiss(c)
	if err = c.Finish(err); err == exchange.ErrHijacked || c.Phase.Load() == socket.Hijacked {
		return nil
	}
	if c.Failed {
		c.Cut()
	}
	c.Net.Close()
	if c.opened && c.Config.StateChanged != nil {
		c.Guard(func() { c.Report(exchange.StateClosed) })
	}
	if err == socket.ErrDone {
		return nil
	}
	c.LogFault("connection", err)
	return err
}
