package h3

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"
)

// This file makes a conn the net.Conn that hooks and handlers see.

var errNoBytes = fmt.Errorf("brisk: an HTTP/3 connection is no stream of bytes: %w", errors.ErrUnsupported)

func (*conn) Read([]byte) (int, error)         { return 0, errNoBytes }
func (*conn) Write([]byte) (int, error)        { return 0, errNoBytes }
func (*conn) SetDeadline(time.Time) error      { return errNoBytes }
func (*conn) SetReadDeadline(time.Time) error  { return errNoBytes }
func (*conn) SetWriteDeadline(time.Time) error { return errNoBytes }

func (c *conn) LocalAddr() net.Addr  { return c.local }
func (c *conn) RemoteAddr() net.Addr { return c.remote }

// asTCP gives an address the type that RemoteIP, the limits by address and most programs look for.
func asTCP(addr net.Addr) net.Addr {
	if udp, ok := addr.(*net.UDPAddr); ok {
		return &net.TCPAddr{IP: udp.IP, Port: udp.Port, Zone: udp.Zone}
	}
	return addr
}

// Handshake has nothing to wait for: QUIC has done it or, with 0-RTT, does it beside the first requests.
func (*conn) Handshake() error { return nil }

func (c *conn) ConnectionState() tls.ConnectionState { return c.quic.ConnectionState().TLS }

func (c *conn) Close() error {
	c.closeWith(codeNoError, "")
	return nil
}
