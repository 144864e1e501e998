package client

import (
	"bufio"
	"io"
	"net"
	"time"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/positive"
)

const (
	defaultBufferSize = 4 << 10
	usualRequestSize  = 1 << 10
)

// A conn is one connection of a pool. It belongs to the pool or to one call, and has no goroutine.
type conn struct {
	host *HostClient
	addr string // as it was dialed
	link link[conn]

	net           net.Conn // what requests go over
	gate          *gate    // beneath our own TLS; otherwise nil
	socket        *socket  // nil unless the connection is the system's own
	remote, local net.Addr
	proxy         *msgstate.ForwardingConn // nil unless the peer is a proxy that forwards the requests

	in       *bufio.Reader
	out      []byte
	watchdog watchdog
	session  session // while a PipelineClient has it

	created, lastUse instant
	reused           bool // it has been in the pool
	lastRequest      bool // AcquireConn was told that it won't be kept
}

func newConn(h *HostClient, addr string, wire net.Conn) *conn {
	proxy, forwards := wire.(*msgstate.ForwardingConn)
	if forwards {
		wire = proxy.Conn
	}
	c := &conn{host: h, addr: addr, net: wire, proxy: proxy, created: now()}
	c.socket = newSocket(c)
	c.watchdog.init(wire)
	return c
}

// ready completes a connection for the client's own use, which one from AcquireConn may never see.
func (c *conn) ready() {
	if c.in == nil {
		source := io.Reader(c.net)
		if c.socket != nil {
			source = c.socket
		}
		c.in = bufio.NewReaderSize(source, positive.Or(c.host.ReadBufferSize, defaultBufferSize))
		c.remote, c.local = c.net.RemoteAddr(), c.net.LocalAddr()
	}
}

// trimOut gives up a write buffer that a large request has grown.
func (c *conn) trimOut() {
	if cap(c.out) > max(positive.Or(c.host.WriteBufferSize, defaultBufferSize), usualRequestSize) {
		mem.Put(c.out)
		c.out = mem.Get(usualRequestSize)
	}
}

func (c *conn) close() {
	if c.watchdog.retire(net.ErrClosed) {
		c.net.Close()
	}
}

// acquire returns a connection from the pool, not yet checked, or a new one.
func (h *HostClient) acquire(call *call) (*conn, error) {
	c, err := h.takeSlot(call)
	switch {
	case err != nil:
		return nil, err
	case c != nil && !call.fresh:
		return c, nil
	case c != nil:
		c.close()
	}
	return h.connect(call)
}

// acquireLive is acquire for a caller that does not check the connection as it sends.
func (h *HostClient) acquireLive(call *call) (*conn, error) {
	c, err := h.acquire(call)
	if err == nil && c.reused && !c.isLive(call.start, false) {
		return h.replace(c, call)
	}
	return c, err
}

// replace exchanges a connection that turned out to be stale for a new one, in the same slot.
func (h *HostClient) replace(c *conn, call *call) (*conn, error) {
	h.pool.count(&h.pool.stats.Stale)
	c.watchdog.abort(net.ErrClosed)
	return h.connect(call)
}

// setDeadlines is c.SetDeadline, which the connections that programs make for their tests often lack.
func setDeadlines(c net.Conn, t time.Time) {
	c.SetReadDeadline(t)
	c.SetWriteDeadline(t)
}
