package exchange

import (
	"errors"
	"net"
)

// ErrHijacked is what Runner.Serve returns when the connection has a new owner.
var ErrHijacked = errors.New("the connection has a new owner")

// An Upgraded takes over a connection as a hijacker does, but a shutdown tells it, waits for it and
// finally closes it. Its connection stays on the engine.
type Upgraded interface {
	// Run serves the connection. shutdown is closed when the server announces its shutdown.
	Run(shutdown <-chan struct{})
	// GoAway asks the peer to leave. It is called once, on a goroutine of its own.
	GoAway()
	// Abort closes the connection without waiting for anything.
	Abort()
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
	r.conn.Guard(func() { r.endWatch(nil) })

	handler := x.Hijacker
	if x.upgrader != nil {
		bare := nc
		if wrapper, ok := nc.(interface{ UnsafeConn() net.Conn }); ok {
			bare = wrapper.UnsafeConn()
		}
		handler = r.conn.Lifetime.track(x.upgrader(nc, Bare(bare)))
	}
	x.release(nil)
	r.replaceExchange()
	c := &Conn{Config: r.config, Net: nc} // the driver may reuse its own
	r.RunHijacker = func() { c.runHijacker(handler, x) }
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
