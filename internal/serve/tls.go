package serve

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/serve/h1"
	"github.com/brisk/brisk/internal/serve/socket"
)

const wrongScheme = "HTTP/1.0 400 Bad Request\r\nConnection: close\r\n\r\nThis port speaks HTTPS.\n"

// handshake returns nil if the connection goes on with HTTP/1.
func (c *conn) handshake() error {
	secure := c.Net.(exchange.TLSConn)
	if err := secure.Handshake(); err != nil {
		if c.IsTestConn() {
			return nil // this is how such a connection declines any protocol but HTTP/1
		}
		if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil && isText(plain.RecordHeader[:]) {
			_, _ = io.WriteString(plain.Conn, wrongScheme) // a courtesy
		}
		c.Config.Count.RejectedHandshake.Add(1)
		return fmt.Errorf("brisk: TLS handshake failed: %w", err)
	}

	protocol := secure.ConnectionState().NegotiatedProtocol
	if handler := c.Config.Protocol(protocol); handler != nil {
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

func isText(b []byte) bool {
	return !bytes.ContainsFunc(b, func(r rune) bool { return r < ' ' || r > '~' })
}
