package serve

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/serve/h1"
	"github.com/brisk/brisk/internal/serve/socket"
)

// wrongScheme returns the answer to a request in plain text.
func (c *conn) wrongScheme() string {
	if c.Config.GoWire {
		return "HTTP/1.0 400 Bad Request\r\n\r\nClient sent an HTTP request to an HTTPS server.\n"
	}
	return "HTTP/1.0 400 Bad Request\r\nConnection: close\r\n\r\nThis port speaks HTTPS.\n"
}

// A HandshakeError is the fault of a connection whose TLS handshake failed.
type HandshakeError struct{ Err error }

func (e HandshakeError) Error() string { return "brisk: TLS handshake failed: " + e.Err.Error() }

// Unwrap returns the cause.
func (e HandshakeError) Unwrap() error { return e.Err }

// handshake returns nil if the connection goes on with HTTP/1.
func (c *conn) handshake() error {
	secure := c.Net.(exchange.TLSConn)
	if c.Config.MaxQueueWait > 0 {
		c.NoteBacklog()
	}
	if err := c.shakeHands(secure); err != nil {
		if c.IsTestConn() {
			return nil // this is how such a connection declines any protocol but HTTP/1
		}
		if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil && isText(plain.RecordHeader[:]) {
			_, _ = io.WriteString(plain.Conn, c.wrongScheme()) // a courtesy
		}
		c.Config.Count.RejectedHandshake.Add(1)
		return HandshakeError{err}
	}
	if driver, ok := c.Net.(DriverConn); ok {
		return driver.Serve(&c.Conn.Conn)
	}

	protocol := secure.ConnectionState().NegotiatedProtocol
	if handler := c.Config.Protocol(&c.Conn.Conn.Conn, protocol); handler != nil {
		c.Wake(socket.Waiting)
		c.ReadBy(time.Time{})
		if err := handler(c.Net); err != nil {
			return err
		}
		return socket.ErrDone
	}
	// A TLS listener of the user's may offer h2 though HTTP2 is off. The peer will then speak nothing else.
	if protocol == "h2" {
		return h1.ErrHTTP2
	}
	return nil
}

func (c *conn) shakeHands(secure exchange.TLSConn) error {
	if timeout := c.Config.HandshakeTimeout; timeout > 0 {
		c.ReadBy(c.Since.Add(timeout))
		defer c.ReadBy(c.Config.HeaderDeadline(c.Since))
	}
	if standard, ok := secure.(*tls.Conn); ok && c.Scope != nil {
		return standard.HandshakeContext(c.Scope.Context) // which the callbacks of its config see
	}
	return secure.Handshake()
}

func isText(b []byte) bool {
	return !bytes.ContainsFunc(b, func(r rune) bool { return r < ' ' || r > '~' })
}
