package http3

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"

	"github.com/brisk/brisk/internal/positive"
)

const (
	// A server is pinged after pingPeriod of silence, and counts as gone after maxSilence.
	pingPeriod = 5 * time.Second
	maxSilence = 20 * time.Second
	// defaultHeaderSize is the client's limit on a response's header over TCP too.
	defaultHeaderSize = 256 << 10
)

// A clientConn is a QUIC connection from its dial to its close. The Transport's lock guards it.
type clientConn struct {
	transport *Transport
	origin    *origin
	since     time.Time
	idleTime  time.Duration
	ready     chan struct{} // closed when the handshake has ended, after which http or err never changes

	http  *http3.ClientConn
	err   error
	calls int
	idle  *time.Timer
}

func (c *clientConn) dial(host, port string, key originKey) {
	t := c.transport
	config := cmp.Or(key.tls.Clone(), new(tls.Config))
	config.ServerName, config.NextProtos = cmp.Or(config.ServerName, host), []string{http3.NextProtoH3}
	timeout := positive.Or(t.HandshakeTimeout, defaultHandshakeTimeout)
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	conn, err := quic.DialAddr(ctx, net.JoinHostPort(host, port), config, &quic.Config{
		HandshakeIdleTimeout: timeout, MaxIdleTimeout: maxSilence, KeepAlivePeriod: pingPeriod, MaxIncomingStreams: -1,
	})

	t.mu.Lock()
	defer t.mu.Unlock()
	defer close(c.ready)
	if c.err = err; err != nil {
		c.lose(true)
		return
	}
	settings := http3.Transport{DisableCompression: true, MaxResponseHeaderBytes: positive.Or(key.headerSize, defaultHeaderSize)}
	c.http = settings.NewClientConn(conn)
	c.idle = time.AfterFunc(c.idleTime, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if c.calls == 0 {
			c.retire()
		}
	})
	context.AfterFunc(conn.Context(), func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		c.idle.Stop()
		c.lose(isUnreachable(context.Cause(conn.Context())))
	})
	if c.origin.conn != c {
		c.retire()
	}
}

// isUnreachable reports whether a connection's error means that no packet gets through.
func isUnreachable(err error) bool {
	_, silent := errors.AsType[*quic.IdleTimeoutError](err)
	return silent
}

// lose gives the connection no more calls and, if QUIC is broken, no other either. It needs the lock.
func (c *clientConn) lose(broken bool) {
	if o := c.origin; o.conn == c {
		if o.conn = nil; broken {
			o.brokenUntil = time.Now().Add(brokenTime)
		}
	}
}

// retire gives the connection no more calls, and closes it after the last. It needs the lock.
func (c *clientConn) retire() {
	if c.lose(false); c.calls == 0 && c.http != nil {
		go c.http.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), "") //nolint:errcheck // it is closed either way
	}
}

// release ends a call's use of the connection. With last, no other call gets it.
func (c *clientConn) release(last bool) {
	c.transport.mu.Lock()
	defer c.transport.mu.Unlock()
	if c.http != nil && isUnreachable(context.Cause(c.http.Context())) {
		c.lose(true)
	}
	if c.calls--; last || c.origin.conn != c {
		c.retire()
	} else if c.calls == 0 && c.idle != nil {
		c.idle.Reset(c.idleTime)
	}
}
