package exchange

import (
	"errors"
	"net"
	"time"
)

// ErrHijacked is what Runner.Serve returns when the connection has a new owner.
var ErrHijacked = errors.New("the connection has a new owner")

// A Successor has taken over a connection as a hijacker does, but a shutdown tells it, waits for it and
// finally closes it. Its connection stays on the engine.
type Successor interface {
	// GoAway asks the peer to leave. It is called once, on a goroutine of its own.
	GoAway()
	// Abort closes the connection without waiting for anything.
	Abort()
}

// An Upgraded is a Successor that runs on a goroutine of its own, unless it is a Parked too.
type Upgraded interface {
	Successor
	// Run serves the connection. shutdown is closed when the server announces its shutdown.
	Run(shutdown <-chan struct{})
}

// A Parked is a Successor that the engine runs. The request's exchange ends when it starts.
type Parked interface {
	Successor
	// Start gives the connection to the engine. The Parked closes it in the end, and then calls End.
	Start(*Tracked)
}

// A ParkableBody is an event stream that can go on as a Parked, once its header has been sent.
type ParkableBody interface {
	// Park returns what sends the body, in chunks. A write may stall for the given time, or for ever if that is zero.
	Park(nc net.Conn, stall time.Duration) Parked
}

// An Upgrader makes the Upgraded for a connection, without I/O. bare is the connection beneath TLS.
type Upgrader func(nc, bare net.Conn) Upgraded

// Hijack has handler take over the connection after the response.
func (x *Exchange) Hijack(handler func(net.Conn)) { x.Hijacker, x.upgrader = handler, nil }

// Upgrade is Hijack for an Upgraded. Where no server drives the connection, that is a plain hijacker.
func (x *Exchange) Upgrade(upgrader Upgrader) {
	x.Hijacker = func(nc net.Conn) { upgrader(nc, Bare(nc)).Run(nil) }
	x.upgrader, x.HijackSilently = upgrader, false
}

// Hijack gives the connection to the handler at once, after anything that it has pushed. The handler must close it.
func (r *Runner) Hijack() (net.Conn, error) {
	nc, err := r.takeOver(Takeover{InHandler: true})
	r.responded = r.responded || err == nil
	return nc, err
}

func (r *Runner) takeOver(how Takeover) (net.Conn, error) {
	r.hijacked = true
	nc, err := r.transport.Hijack(how)
	if r.hijacked = err == nil; r.hijacked {
		r.config.Count.Hijacked.Add(1)
	}
	return nc, err
}

// mayHijack is false if the response that would go first is to be the connection's last.
func (r *Runner) mayHijack() bool {
	barred := r.config.NoHijackOnShutdown && r.conn.Lifetime.Draining()
	return r.X.HijackSilently || !(r.Last || r.X.responseHead.Close || barred || r.upload != nil && r.upload.broken())
}

// hijackAfterHandler sends the response, and sets RunHijacker.
func (r *Runner) hijackAfterHandler() error {
	x := r.X
	how := Takeover{KeepPoller: x.upgrader != nil}
	if !x.HijackSilently {
		how.Respond = r.respond
	}
	nc, err := r.takeOver(how)
	if err != nil {
		return err
	}
	r.responded, r.status = !x.HijackSilently, x.responseHead.Status
	r.leaveConn()

	handler := x.Hijacker
	if x.upgrader != nil {
		bare := nc
		if wrapper, ok := nc.(interface{ UnsafeConn() net.Conn }); ok {
			bare = wrapper.UnsafeConn()
		}
		upgraded := x.upgrader(nc, Bare(bare))
		if parked, ok := upgraded.(Parked); ok {
			r.park(parked, nc, x)
			return nil
		}
		tracked := r.conn.Lifetime.track(upgraded, r.config)
		handler = func(net.Conn) {
			defer tracked.End()
			upgraded.Run(tracked.lifetime.announced)
		}
	}
	c := &Conn{Config: r.config, Net: nc} // the driver may reuse its own
	r.RunHijacker = func() { c.runHijacker(handler, x) }
	return nil
}

// leaveConn reports the outcome of a request whose connection has a new owner, and parts from its exchange.
func (r *Runner) leaveConn() {
	r.conn.Guard(func() { r.endWatch(nil) })
	r.X.release(nil)
	r.replaceExchange()
}

// park sets a RunHijacker that ends x and starts parked.
func (r *Runner) park(parked Parked, nc net.Conn, x *Exchange) {
	c, tracked := &Conn{Config: r.config, Net: nc}, r.conn.Lifetime.track(parked, r.config)
	r.RunHijacker = func() {
		defer parked.Start(tracked)
		c.Guard(func() { x.end(c.Config, true) })
	}
}

// mayParkBody reports whether an event stream may leave the Runner. One that has a deadline does not.
func (r *Runner) mayParkBody() bool {
	transport, ok := r.transport.(interface{ CanParkBody() bool })
	return ok && transport.CanParkBody() && r.X.responseHead.Length < 0 && r.Writes.timeout <= 0 && !r.Writes.Fixed() &&
		!r.hijacked && !r.conn.Lifetime.Draining()
}

// parkBody sends the header, and leaves the connection to body.
func (r *Runner) parkBody(body ParkableBody) error {
	x, stall := r.X, DefaultStallTimeout
	if r.Writes.timeout < 0 {
		stall = 0
	}
	x.responseHead.Close = true
	nc, err := r.takeOver(Takeover{KeepPoller: true, Respond: func() error { return r.transport.WriteHead(nil, false) }})
	if err != nil {
		return err
	}
	parked := body.Park(nc, stall)
	r.leaveConn()
	r.park(parked, nc, x)
	return nil
}

// runHijacker keeps the exchange whole until the hijacker returns, because many read their request from there.
func (c *Conn) runHijacker(handler func(net.Conn), x *Exchange) {
	returned := false
	defer func() {
		if !returned {
			_ = c.LogPanic(recover())
		}
		if keep := c.Config.KeepHijacked; !returned || keep == nil || !*keep {
			c.Net.Close()
		}
		c.Guard(func() { x.end(c.Config, true) })
	}()
	handler(c.Net)
	returned = true
}
