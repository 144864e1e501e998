package serve

import (
	"crypto/tls"
	"net"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/serve/socket"
)

// This file lets another module, that of HTTP/3, bring its own driver. It passes a DriverListener to the Serve method
// of a server, which admits, counts, reports and shuts down the connections like any others.

// A DriverListener is a listener whose connections are DriverConns.
type DriverListener interface {
	net.Listener
	// Start is called once, before Accept, and may still change cfg.
	Start(cfg *exchange.Config) error
}

// A DriverConn is a secure connection that is no stream of bytes, and so serves its requests itself.
// Close may be called more than once, from any goroutine.
type DriverConn interface {
	net.Conn
	exchange.TLSConn
	multiplexer
	// Serve returns when the connection has ended and its handlers have returned, with socket.ErrDone or a fault.
	// It keeps the Phase of s, and reports StateActive and StateIdle.
	Serve(s *socket.Conn) error
	// Refuse is called in place of Serve, for a connection that is over a limit.
	Refuse(limit error)
}

// A multiplexer is the driver of a connection with streams, as a shutdown sees it. Its methods do not wait for the peer.
type multiplexer interface {
	// Drain begins a graceful end, and reports whether nothing is left but to close.
	Drain() (finished bool)
	// CutOff accepts no more streams, and closes the connection unless one is open.
	CutOff()
}

// multiplexer returns nil for a connection that speaks HTTP/1.
func (c *conn) multiplexer() multiplexer {
	if running := c.http2.Load(); running != nil {
		return running
	}
	driver, _ := c.Net.(DriverConn)
	return driver
}

// TLSOf returns a copy of the TLS settings of a *brisk.Server, with certificates that follow their files. Package brisk sets it.
var TLSOf func(server interface{ AppendCert(_, _ string) error }) (*tls.Config, error)
