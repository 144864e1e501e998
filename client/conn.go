package client

import (
	"bufio"
	"crypto/tls"
	"io"
	"net"
	"sync"
	"time"

	"github.com/brisk/brisk/internal/mem"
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

	in       *bufio.Reader
	out      []byte
	watchdog watchdog
	session  session // while a PipelineClient has it

	created, lastUse instant
	reused           bool // it has been in the pool
	lastRequest      bool // AcquireConn was told that it won't be kept
}

func newConn(h *HostClient, addr string, wire net.Conn) *conn {
	c := &conn{host: h, addr: addr, net: wire, created: now()}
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

// Conn returns the connection itself.
func (c *conn) Conn() net.Conn { return c.net }

// CreatedTime returns when the connection was made.
func (c *conn) CreatedTime() time.Time { return c.created.time() }

// LastUseTime returns when the connection last went back to the pool. It is zero for a new one.
func (c *conn) LastUseTime() time.Time {
	if !c.reused {
		return time.Time{}
	}
	return c.lastUse.time()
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

// AcquireConn takes a connection from the pool, or makes one, for a RoundTripper to use. It must
// end in ReleaseConn or CloseConn. The result has the methods Conn, CreatedTime and LastUseTime.
//
// A positive reqTimeout bounds the wait and the dial. With connectionClose, ReleaseConn closes it.
// Without a WriteTimeout, a TLS handshake happens on first use, under the caller's deadlines.
func (h *HostClient) AcquireConn(reqTimeout time.Duration, connectionClose bool) (cc *conn, err error) {
	call := unbounded()
	if reqTimeout > 0 {
		call = callWithin(reqTimeout)
	}
	call.lent = true
	h.begin(&call)
	if cc, err = h.acquireLive(&call); err == nil {
		cc.lastRequest = connectionClose
	}
	return cc, err
}

// ReleaseConn returns to the pool a connection on which every response has been read. It lifts any deadlines.
func (h *HostClient) ReleaseConn(cc *conn) {
	secure, ok := cc.net.(*tls.Conn)
	if cc.lastRequest || ok && !secure.ConnectionState().HandshakeComplete {
		h.discard(cc)
		return
	}
	setDeadlines(cc.net, time.Time{})
	h.keep(cc)
}

// CloseConn closes a connection from AcquireConn, and makes room for another.
func (h *HostClient) CloseConn(cc *conn) { h.discard(cc) }

// bufferPools holds the buffers that a HostClient lends.
type bufferPools struct{ readers, writers sync.Pool }

// AcquireReader returns a pooled reader of conn, of ReadBufferSize.
func (h *HostClient) AcquireReader(conn net.Conn) *bufio.Reader {
	if r, ok := h.buffers.readers.Get().(*bufio.Reader); ok {
		r.Reset(conn)
		return r
	}
	return bufio.NewReaderSize(conn, positive.Or(h.ReadBufferSize, defaultBufferSize))
}

// ReleaseReader gives back a reader from AcquireReader, and drops what it holds.
func (h *HostClient) ReleaseReader(br *bufio.Reader) {
	br.Reset(nil)
	h.buffers.readers.Put(br)
}

// AcquireWriter returns a pooled writer to conn, of WriteBufferSize.
func (h *HostClient) AcquireWriter(conn net.Conn) *bufio.Writer { return h.writerTo(conn) }

func (h *HostClient) writerTo(conn io.Writer) *bufio.Writer {
	if w, ok := h.buffers.writers.Get().(*bufio.Writer); ok {
		w.Reset(conn)
		return w
	}
	return bufio.NewWriterSize(conn, positive.Or(h.WriteBufferSize, defaultBufferSize))
}

// ReleaseWriter gives back a writer from AcquireWriter. It does not flush it.
func (h *HostClient) ReleaseWriter(bw *bufio.Writer) {
	bw.Reset(nil)
	h.buffers.writers.Put(bw)
}

// setDeadlines is c.SetDeadline, which the connections that programs make for their tests often lack.
func setDeadlines(c net.Conn, t time.Time) {
	c.SetReadDeadline(t)
	c.SetWriteDeadline(t)
}
