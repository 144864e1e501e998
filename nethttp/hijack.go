package nethttp

import (
	"bufio"
	"bytes"
	"io"
	"net"
)

// A connWriter is the http.ResponseWriter for HTTP/1, where a request has the connection to itself.
type connWriter struct{ writer }

const hijackBufferSize = 4 << 10

// Hijack implements http.Hijacker. As in net/http, a header that has been written is sent first, and a body that is held is not.
func (w connWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	c := w.call
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.hijacked || c.out == nil {
		return nil, nil, c.beginWrite()
	}
	if c.out.head.Status != 0 {
		c.push(nil)
	}
	c.setHijacked(true) // so that no watch for the peer begins meanwhile
	taken, err := c.runner.Hijack()
	if err != nil {
		c.setHijacked(false)
		return nil, nil, err
	}
	parts := taken.(interface {
		UnsafeConn() net.Conn
		ReadAhead() []byte
	})
	nc, ahead := parts.UnsafeConn(), parts.ReadAhead()
	in := bufio.NewReaderSize(io.MultiReader(bytes.NewReader(ahead), c.cancelOnError(nc)), max(hijackBufferSize, len(ahead)))
	_, _ = in.Peek(len(ahead)) // so that Buffered counts it; it is in memory
	return nc, bufio.NewReadWriter(in, bufio.NewWriterSize(nc, hijackBufferSize)), nil
}

func (c *call) setHijacked(hijacked bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hijacked = hijacked
}

func (c *call) cancelOnError(nc net.Conn) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := nc.Read(p)
		if err != nil {
			c.cancellable().cancel()
		}
		return n, err
	})
}
