package serve

import (
	"bytes"
	"net"
	"time"
)

// hijack gives the connection to the exchange's Hijacker, after the response. It reports false,
// having done nothing, if that response is to be the connection's last.
func (c *conn) hijack() (bool, error) {
	w := c.work
	x, r := w.x, &w.request
	if !x.HijackSilently {
		barred := c.config.NoHijackOnShutdown && c.epoch.draining.Load()
		uploadFailed := r.upload != nil && r.upload.broken()
		if r.last || x.responseHead.Close || barred || uploadFailed {
			return false, nil
		}
	}
	err := c.prepareHijack()
	c.endWatch(err)
	if err != nil {
		c.endExchange()
		return true, err
	}

	hijacked := &hijackedConn{Conn: c.nc, buffered: bytes.Clone(w.buffered()), watcher: c.watcher.Load()}
	if c.socket != nil && (x.upgrader == nil || c.socket.Detached()) {
		real, err := c.socket.Detach()
		if err != nil {
			c.endExchange()
			return true, err
		}
		if c.plain {
			hijacked.Conn = real
		}
	}
	c.nc.SetDeadline(time.Time{})
	c.forgetDeparture()
	c.report(StateHijacked)
	c.server.counters.hijacked.Add(1)
	c.replaceExchange()
	if x.upgrader != nil {
		x.Hijack(c.server.trackUpgraded(x.upgrader(hijacked, bareConn(hijacked.Conn)), c.epoch))
	}
	go c.runHijacker(x, hijacked)
	return true, errHijacked
}

func (c *conn) prepareHijack() (err error) {
	w := c.work
	if w.x.connLent() {
		c.writes.others.Store(pinned) // upgraders bound their handshake with a deadline on ctx.Conn()
	}
	if !w.x.HijackSilently {
		err = c.respond()
	}
	if upload := w.request.upload; upload != nil {
		w.request.upload = nil
		if !upload.revoke() {
			w.spoiled = true
			return errDone
		}
	}
	if err != nil {
		return err
	}
	return c.flush()
}

// runHijacker keeps the exchange whole until the hijacker returns, because many read their request from there.
func (c *conn) runHijacker(x *Exchange, hijacked net.Conn) {
	handler, returned := x.Hijacker, false
	x.release(nil)
	defer func() {
		if !returned {
			_ = c.logPanic(recover())
		}
		if !returned || !*c.config.KeepHijacked {
			hijacked.Close()
		}
		c.guard(func() { x.end(c.config.App, true) })
	}()
	handler(hijacked)
	returned = true
}

// A hijackedConn is a connection with the input that the server had read ahead.
type hijackedConn struct {
	net.Conn
	buffered []byte
	watcher  *watcher
}

func (h *hijackedConn) Read(p []byte) (int, error) {
	if len(h.buffered) > 0 {
		n := copy(p, h.buffered)
		h.buffered = h.buffered[n:]
		return n, nil
	}
	if w := h.watcher; w != nil && len(p) > 0 {
		h.watcher = nil
		return w.Read(p)
	}
	return h.Conn.Read(p)
}

// UnsafeConn returns the connection itself, which lacks the input that was read ahead.
func (h *hijackedConn) UnsafeConn() net.Conn { return h.Conn }

// CloseWrite half-closes the connection, or closes it if it cannot do that.
func (h *hijackedConn) CloseWrite() error {
	if closeWrite(h.Conn) {
		return nil
	}
	return h.Close()
}

// Hijack has handler take over the connection after the response.
func (x *Exchange) Hijack(handler func(net.Conn)) { x.Hijacker, x.upgrader = handler, nil }
