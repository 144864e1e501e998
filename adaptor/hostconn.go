package adaptor

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/serve"
	"github.com/brisk/brisk/internal/wire/http1"
)

// A hostConn is the connection of a RequestCtx whose request came through net/http.
type hostConn struct {
	w        http.ResponseWriter
	r        *http.Request
	control  *http.ResponseController
	ctx      *brisk.RequestCtx
	exchange *serve.Exchange // of ctx

	watch     *serve.Watch
	status    int
	bodyBytes int64
}

// Host implements serve.Host.
func (c *hostConn) Host(x *serve.Exchange) {
	c.exchange = x
	x.Bind(c.ctx, &c.ctx.Request, &c.ctx.Response)
}

type secureHostConn struct{ *hostConn }

func (secureHostConn) Handshake() error                       { return nil }
func (c secureHostConn) ConnectionState() tls.ConnectionState { return *c.r.TLS }

func (c *hostConn) secured() net.Conn {
	if c.r.TLS != nil {
		return secureHostConn{c}
	}
	return c
}

func (c *hostConn) RemoteAddr() net.Addr {
	if addr, err := netip.ParseAddrPort(c.r.RemoteAddr); err == nil {
		return net.TCPAddrFromAddrPort(addr)
	}
	if ip := net.ParseIP(c.r.RemoteAddr); ip != nil { // as middleware that follows X-Forwarded-For leaves it
		return &net.TCPAddr{IP: ip}
	}
	return nil
}

func (c *hostConn) LocalAddr() net.Addr {
	addr, _ := c.r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	return addr
}

// Write takes only what RequestCtx.EarlyHints sends.
func (c *hostConn) Write(p []byte) (int, error) {
	if !bytes.HasPrefix(p, []byte(http1.StatusLine(http.StatusEarlyHints))) {
		return 0, http.ErrNotSupported
	}
	for _, link := range c.ctx.Response.Header.PeekAll(brisk.HeaderLink) {
		c.w.Header().Add(brisk.HeaderLink, string(link))
	}
	c.w.WriteHeader(http.StatusEarlyHints)
	c.w.Header().Del(brisk.HeaderLink)
	return len(p), nil
}

func (c *hostConn) Read([]byte) (int, error)           { return 0, http.ErrNotSupported }
func (c *hostConn) Close() error                       { return http.ErrNotSupported }
func (c *hostConn) SetReadDeadline(t time.Time) error  { return c.control.SetReadDeadline(t) }
func (c *hostConn) SetWriteDeadline(t time.Time) error { return c.control.SetWriteDeadline(t) }

func (c *hostConn) SetDeadline(t time.Time) error {
	if err := c.SetReadDeadline(t); err != nil {
		return err
	}
	return c.SetWriteDeadline(t)
}

func (c *hostConn) respond(resp *brisk.Response) {
	out, head, body := c.w.Header(), msgstate.ResponseHeadOf(&resp.Header), &msgstate.Of(resp).Body
	for name, values := range copyFields(resp.Header.VisitAll) {
		if name == brisk.HeaderContentType {
			out[name] = values
		} else if name != brisk.HeaderTransferEncoding && name != brisk.HeaderContentLength {
			out[name] = append(out[name], values...)
		}
	}
	if _, ok := out[brisk.HeaderContentType]; !ok {
		out[brisk.HeaderContentType] = nil // or net/http would guess one
	}
	skipped, length := c.r.Method == http.MethodHead || head.Bodiless() || resp.SkipBody, body.FramedLength(&head.Header)
	if skipped && length == 0 {
		length = head.Length
	}
	if length > 0 {
		out.Set(brisk.HeaderContentLength, strconv.Itoa(length))
	}
	c.status = resp.StatusCode()
	c.w.WriteHeader(c.status)
	if skipped {
		return
	}

	if body.Stream == nil {
		n, _ := c.w.Write(resp.Body()) // the peer has gone
		c.bodyBytes = int64(n)
	} else if err := c.pour(body.Stream, length); err != nil {
		c.watch.Interrupt(err)
		_ = body.CloseStream(err)
		panic(http.ErrAbortHandler) // a cut body must not pass for a whole one
	}
	var trailers http.Header
	copyTrailers(&trailers, &resp.Header)
	for name, values := range trailers {
		out[http.TrailerPrefix+name] = values
	}
}

func (c *hostConn) pour(stream io.Reader, length int) error {
	if waiting, ok := stream.(msgstate.Interrupter); ok {
		defer context.AfterFunc(c.r.Context(), func() { _ = waiting.CloseWithError(serve.ErrPeerLeft) })()
	}
	if length < 0 {
		_ = c.control.Flush() // a write reports the same
	}
	return msgstate.Pour(flushingWriter{c}, stream, length)
}

type flushingWriter struct{ conn *hostConn }

func (f flushingWriter) Write(p []byte) (int, error) {
	n, err := f.conn.w.Write(p)
	f.conn.bodyBytes += int64(n)
	_ = f.conn.control.Flush() // not every writer can, and the next write reports a failure
	return n, err
}

func (c *hostConn) hijack() {
	x := c.exchange
	conn, buffered, err := c.control.Hijack()
	if err != nil {
		c.status = http.StatusNotImplemented
		http.Error(c.w, "brisk: this connection cannot be hijacked", c.status)
		return
	}
	defer conn.Close()
	conn.SetDeadline(time.Time{})
	if !x.HijackSilently && (c.ctx.Response.Write(buffered.Writer) != nil || buffered.Flush() != nil) {
		return
	}
	if !x.HijackSilently {
		c.status = c.ctx.Response.StatusCode()
	}
	c.tell()
	x.Hijacker(&bufferedConn{conn, buffered.Reader})
}

// tell reports the outcome to those who wait for it, unless that has been done.
func (c *hostConn) tell() {
	if watch := cmp.Or(c.watch, c.exchange.Watch()); watch != nil {
		watch.End(c.status, c.bodyBytes, nil)
	}
}

// A bufferedConn is a connection with the input that net/http had read ahead.
type bufferedConn struct {
	net.Conn
	ahead *bufio.Reader
}

func (c *bufferedConn) Read(p []byte) (int, error) {
	if c.ahead.Buffered() > 0 {
		return c.ahead.Read(p)
	}
	return c.Conn.Read(p)
}
