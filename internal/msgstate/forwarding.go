package msgstate

import "net"

// A ForwardingConn is a dial function's connection to an HTTP proxy that was asked for no tunnel.
// A client sends its requests there in absolute form (RFC 9112, 3.2.2).
type ForwardingConn struct {
	net.Conn
	Origin      string // "http://host[:port]", where the proxy is to send them
	Credentials string // for Proxy-Authorization; may be empty
}
