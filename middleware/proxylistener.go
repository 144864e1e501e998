package middleware

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/brisk/brisk/internal/serve/socket"
)

var errSlowProxyHeader = errors.New("brisk: the PROXY header did not come in time")

// ProxyListenerConfig configures [ProxyListener].
type ProxyListenerConfig struct {
	// TrustedProxies must send a header, and nobody else can. They are as in [ClientAddrConfig], and one is needed.
	TrustedProxies []string
	// AllowDirect serves other peers under their own addresses. By default they are disconnected.
	AllowDirect bool
	// Timeout is the time allowed for the header, by default 5 s.
	Timeout time.Duration
	// Logger is told of peers that are disconnected. The default is slog's.
	Logger *slog.Logger
}

// ProxyListener takes the addresses of ln's connections from the PROXY protocol header, of version
// 1 or 2, that a load balancer sends first. TLS goes on top of it.
// If ln is a TCP or Unix listener, a Server keeps its connections on the engine.
//
// Accept never waits for a header: a connection's first Read, RemoteAddr or LocalAddr does.
// If the header is missing, malformed, late or over 4 KB, the connection is closed and Read says why.
func ProxyListener(ln net.Listener, config ProxyListenerConfig) net.Listener {
	if len(config.TrustedProxies) == 0 || config.Timeout < 0 {
		badConfig("ProxyListener", "it needs TrustedProxies, and a Timeout that is not negative")
	}
	policy := &proxyPolicy{
		trusted:     newPeerSet("ProxyListener", config.TrustedProxies),
		allowDirect: config.AllowDirect,
		timeout:     cmp.Or(config.Timeout, 5*time.Second),
		faults:      faultLog{logger: config.Logger},
	}
	return &socket.Filter{Listener: ln, Wrap: policy.wrap}
}

type proxyPolicy struct {
	trusted     peerSet
	allowDirect bool
	timeout     time.Duration
	faults      faultLog
}

func (p *proxyPolicy) wrap(c net.Conn) net.Conn {
	switch {
	case p.trusted.hasPeer(c.RemoteAddr()):
		return &proxiedConn{Conn: c, timeout: p.timeout}
	case p.allowDirect:
		return c
	}
	p.faults.report("refusing a connection", fmt.Errorf("brisk: %v is not among the TrustedProxies", c.RemoteAddr()))
	return nil
}

type proxiedConn struct {
	net.Conn
	timeout time.Duration

	once   sync.Once
	header proxyHeader
	err    error

	mu    sync.Mutex
	ahead []byte // what came with the header
}

// start bounds its wait with a timer, because the deadlines are the caller's.
func (c *proxiedConn) start() {
	timer := time.AfterFunc(c.timeout, func() { c.Conn.Close() })
	c.err = c.readHeader()
	if !timer.Stop() {
		c.err = errSlowProxyHeader
	}
	if c.err != nil {
		c.header = proxyHeader{}
		c.Conn.Close()
	}
}

func (c *proxiedConn) readHeader() error {
	for in := []byte(nil); ; {
		in = slices.Grow(in, 256)
		n, readErr := io.ReadAtLeast(c.Conn, in[len(in):cap(in)], 1)
		in = in[:len(in)+n]
		if readErr == io.EOF && len(in) > 0 {
			return io.ErrUnexpectedEOF
		} else if readErr != nil {
			return readErr
		}
		if header, size, err := parseProxyHeader(in); size > 0 || err != nil {
			c.header, c.ahead = header, in[size:]
			return err
		}
	}
}

func (c *proxiedConn) Read(p []byte) (int, error) {
	c.once.Do(c.start)
	if c.err != nil {
		return 0, c.err
	}
	c.mu.Lock()
	n := copy(p, c.ahead)
	c.ahead = c.ahead[n:]
	if len(c.ahead) == 0 {
		c.ahead = nil
	}
	c.mu.Unlock()
	if n > 0 {
		return n, nil
	}
	return c.Conn.Read(p)
}

func (c *proxiedConn) RemoteAddr() net.Addr {
	c.once.Do(c.start)
	if c.header.source.IsValid() {
		return net.TCPAddrFromAddrPort(c.header.source)
	}
	return c.Conn.RemoteAddr()
}

func (c *proxiedConn) LocalAddr() net.Addr {
	c.once.Do(c.start)
	if c.header.destination.IsValid() {
		return net.TCPAddrFromAddrPort(c.header.destination)
	}
	return c.Conn.LocalAddr()
}

// NetConn returns the connection to the proxy, for its socket options.
func (c *proxiedConn) NetConn() net.Conn { return c.Conn }

// CloseWrite lets a server end a connection without resetting it.
func (c *proxiedConn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return errors.ErrUnsupported
}
