package client

import (
	"bufio"
	"crypto/tls"
	"io"
	"net"
	"sync"
	"time"

	"github.com/brisk/brisk/internal/positive"
)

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
