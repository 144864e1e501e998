package brisk

import (
	"crypto/tls"
	"net"
	"time"

	"github.com/brisk/brisk/internal/exchange"
)

var (
	// ErrNilConnection is returned by what needs a connection when the RequestCtx has none.
	ErrNilConnection = exchange.ErrNilConnection
	// ErrDeadlineUpdatesDisabled is returned for a deadline that is set after the request has timed out.
	ErrDeadlineUpdatesDisabled = exchange.ErrDeadlineUpdatesDisabled
)

// HijackHandler takes over a connection, on a goroutine of its own and with no deadlines set.
// The connection is closed when it returns, unless Server.KeepHijackedConns is set.
type HijackHandler func(c net.Conn)

// Conn returns the request's connection. Reading or writing it disturbs HTTP: use Hijack for that.
//
// To return a *net.TCPConn or *net.UnixConn it moves a plain connection off the engine for good, so
// prefer RemoteAddr and the like. A server with a ConnState hook returns the hook's handle, at no cost.
// So does an HTTP/2 request, whose connection carries other requests too.
func (ctx *RequestCtx) Conn() net.Conn { return ctx.live().Conn() }

// ConnID returns a number that no other connection of the process has.
func (ctx *RequestCtx) ConnID() uint64 { return ctx.live().ConnID() }

// ConnTime returns when the connection was accepted.
func (ctx *RequestCtx) ConnTime() time.Time { return ctx.live().ConnTime() }

// ConnRequestNum returns the request's number on its connection, from 1.
func (ctx *RequestCtx) ConnRequestNum() uint64 { return ctx.live().Number() }

// RemoteAddr returns the peer's address, or what SetRemoteAddr was given. It is never nil.
func (ctx *RequestCtx) RemoteAddr() net.Addr {
	if addr := ctx.live().Remote; addr != nil {
		return addr
	}
	return ctx.address(net.Conn.RemoteAddr)
}

// LocalAddr returns the address to which the peer connected. It is never nil.
func (ctx *RequestCtx) LocalAddr() net.Addr { return ctx.address(net.Conn.LocalAddr) }

func (ctx *RequestCtx) address(of func(net.Conn) net.Addr) net.Addr {
	if c := ctx.live().Addresses(); c != nil {
		if addr := of(c); addr != nil {
			return addr
		}
	}
	return exchange.UnknownAddr
}

// SetRemoteAddr changes what RemoteAddr returns for this request. Nil restores the peer's address.
func (ctx *RequestCtx) SetRemoteAddr(remoteAddr net.Addr) { ctx.live().SetRemote(remoteAddr) }

// RemoteIP returns the IP of RemoteAddr, or 0.0.0.0 if that is no TCP address.
func (ctx *RequestCtx) RemoteIP() net.IP { return ipOf(ctx.RemoteAddr()) }

// LocalIP returns the IP of LocalAddr, or 0.0.0.0 if that is no TCP address.
func (ctx *RequestCtx) LocalIP() net.IP { return ipOf(ctx.LocalAddr()) }

func ipOf(addr net.Addr) net.IP {
	if tcp, ok := addr.(*net.TCPAddr); ok {
		return tcp.IP
	}
	return net.IPv4zero
}

// IsTLS reports whether the request came over TLS.
func (ctx *RequestCtx) IsTLS() bool { return ctx.live().IsTLS() }

// TLSConnectionState returns the version, certificates and so on of a TLS connection, or nil.
func (ctx *RequestCtx) TLSConnectionState() *tls.ConnectionState { return ctx.live().TLS() }

// SetReadDeadline sets the deadline for reading the rest of this request. The zero time means none.
func (ctx *RequestCtx) SetReadDeadline(deadline time.Time) error {
	return ctx.live().SetReadDeadline(deadline)
}

// SetWriteDeadline sets the deadline for writing this response. The zero time means none.
// A Server.WriteTimeout replaces it when the handler returns.
func (ctx *RequestCtx) SetWriteDeadline(deadline time.Time) error {
	return ctx.live().SetWriteDeadline(deadline)
}

// Hijack has handler take over the connection once the response is sent. The server's limits
// then no longer apply, and Shutdown does not wait for it.
//
// handler is not called if the response cannot be sent, if it or the request asks for the connection
// to be closed, if a streamed request body has failed, or during a shutdown with Server.CloseOnShutdown.
// Over HTTP/2 the peer gets 505 instead, and the server logs why, unless the request is one of Server.HTTP2WebSockets.
func (ctx *RequestCtx) Hijack(handler HijackHandler) { ctx.live().Hijack(handler) }

// Hijacked reports whether Hijack has been called.
func (ctx *RequestCtx) Hijacked() bool { return ctx.live().Hijacker != nil }

// HijackSetNoResponse makes Hijack send no response, and call its handler in every case.
func (ctx *RequestCtx) HijackSetNoResponse(noResponse bool) { ctx.live().HijackSilently = noResponse }

// HijackNoResponse returns what HijackSetNoResponse was given.
func (ctx *RequestCtx) HijackNoResponse() bool { return ctx.live().HijackSilently }
