package serve

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"time"
)

// tlsConn is a *tls.Conn, or a wrapper that passes for one.
type tlsConn interface {
	Handshake() error
	ConnectionState() tls.ConnectionState
}

const wrongScheme = "HTTP/1.0 400 Bad Request\r\nConnection: close\r\n\r\nThis port speaks HTTPS.\n"

// handshake returns nil if the connection goes on with HTTP/1.
func (c *conn) handshake() error {
	secure := c.nc.(tlsConn)
	c.nc.SetWriteDeadline(c.handshakeDeadline())
	if err := secure.Handshake(); err != nil {
		if c.isTestConn() {
			return nil // this is how such a connection declines any protocol but HTTP/1
		}
		if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil && looksLikeText(plain.RecordHeader[:]) {
			_, _ = io.WriteString(plain.Conn, wrongScheme) // a courtesy
		}
		c.server.counters.rejectedHandshake.Add(1)
		return fmt.Errorf("brisk: TLS handshake failed: %w", err)
	}
	c.nc.SetWriteDeadline(time.Time{})

	protocol := secure.ConnectionState().NegotiatedProtocol
	handler := c.config.App.Protocol(protocol)
	if handler == nil && protocol == "h2" && c.config.HTTP2 {
		return errHTTP2
	} else if handler == nil {
		return nil
	}
	c.wake(phaseHeader)
	c.returnWorkspace()
	c.nc.SetDeadline(time.Time{})
	if err := handler(c.nc); err != nil {
		return err
	}
	return errDone
}

func (c *conn) handshakeDeadline() time.Time {
	at, _ := new(deadline).next(timeout{c.config.ReadTimeout, defaults.header}, c.server.clock.current.Load())
	return at
}

func looksLikeText(b []byte) bool {
	for _, c := range b {
		if c < ' ' || c > '~' {
			return false
		}
	}
	return true
}

// bareConn returns the connection beneath TLS.
func bareConn(nc net.Conn) net.Conn {
	if layered, ok := nc.(interface{ NetConn() net.Conn }); ok {
		return layered.NetConn()
	}
	return nc
}
