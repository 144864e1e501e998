package adaptor

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"time"
)

// A hostConn stands for the connection of a request that came through net/http. It has only addresses and deadlines.
type hostConn struct{ *hosted }

type secureHostConn struct{ hostConn }

func (secureHostConn) Handshake() error                       { return nil }
func (c secureHostConn) ConnectionState() tls.ConnectionState { return *c.r.TLS }

func (c hostConn) RemoteAddr() net.Addr {
	if addr, err := netip.ParseAddrPort(c.r.RemoteAddr); err == nil {
		return net.TCPAddrFromAddrPort(addr)
	}
	if ip := net.ParseIP(c.r.RemoteAddr); ip != nil { // as middleware that follows X-Forwarded-For leaves it
		return &net.TCPAddr{IP: ip}
	}
	return nil
}

func (c hostConn) LocalAddr() net.Addr {
	addr, _ := c.r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	return addr
}

func (hostConn) Read([]byte) (int, error)             { return 0, http.ErrNotSupported }
func (hostConn) Write([]byte) (int, error)            { return 0, http.ErrNotSupported }
func (hostConn) Close() error                         { return http.ErrNotSupported }
func (c hostConn) SetReadDeadline(t time.Time) error  { return c.control.SetReadDeadline(t) }
func (c hostConn) SetWriteDeadline(t time.Time) error { return c.control.SetWriteDeadline(t) }
func (c hostConn) SetDeadline(t time.Time) error {
	return cmp.Or(c.SetReadDeadline(t), c.SetWriteDeadline(t))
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
