package exchange

import (
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"time"
)

// This file has what a handler may ask of its exchange, besides the context, interim responses and hijacking.

// The errors of setting a deadline where there is nothing to set it on.
var (
	ErrNilConnection           = errors.New("brisk: the request has no connection")
	ErrDeadlineUpdatesDisabled = errors.New("brisk: the request has timed out, so its deadlines cannot be changed")
)

// Runner returns the Runner, with which a handler that never times out can push its response. It is nil without a server.
func (x *Exchange) Runner() *Runner { return x.runner }

// StreamsBodies reports whether the handler is called before its request's body has arrived.
func (x *Exchange) StreamsBodies() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.runner != nil && x.runner.config.StreamBodies
}

// Addresses returns the connection for its addresses only, or nil.
func (x *Exchange) Addresses() net.Conn { return x.nc }

// socket returns the transport if the request has a socket to itself, or nil. It needs x.mu.
func (x *Exchange) socket() SocketTransport {
	if x.runner == nil {
		return nil
	}
	socket, _ := x.runner.transport.(SocketTransport)
	return socket
}

// Conn returns the connection for any use, or nil.
func (x *Exchange) Conn() net.Conn {
	x.mu.Lock()
	defer x.mu.Unlock()
	if socket := x.socket(); socket != nil {
		return socket.LendConn()
	}
	return x.nc
}

// HalfClosed reports, of a peer that has left, whether it may only have stopped sending and still wants its answer.
func (x *Exchange) HalfClosed() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	socket := x.socket()
	return socket != nil && socket.HalfClosed()
}

// JoinBatch says that the handler is about to wait for an answer from the network.
// It reports whether other connections were waiting to be served when this request began.
func (x *Exchange) JoinBatch() (othersQueued bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	socket := x.socket()
	return socket != nil && socket.JoinBatch()
}

// SetReadDeadline sets the read deadline for the rest of this request.
func (x *Exchange) SetReadDeadline(t time.Time) error {
	return x.setDeadline(t, net.Conn.SetReadDeadline, func(r *Runner) *Timer { return &r.Reads })
}

// SetWriteDeadline sets the write deadline for the rest of this request.
func (x *Exchange) SetWriteDeadline(t time.Time) error {
	return x.setDeadline(t, net.Conn.SetWriteDeadline, func(r *Runner) *Timer { return &r.Writes })
}

func (x *Exchange) setDeadline(t time.Time, onConn func(net.Conn, time.Time) error, timerOf func(*Runner) *Timer) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case x.cause != nil:
		return ErrDeadlineUpdatesDisabled
	case x.nc == nil:
		return ErrNilConnection
	case x.runner == nil:
		return onConn(x.nc, t)
	}
	timer := timerOf(x.runner)
	timer.set(t, true)
	return x.runner.transport.DeadlineChanged(timer)
}

// TLS returns the state of the connection's TLS layer, or nil.
func (x *Exchange) TLS() *tls.ConnectionState {
	if secure, ok := x.nc.(TLSConn); ok {
		return new(secure.ConnectionState())
	}
	return nil
}

// IsTLS reports whether the connection has a TLS layer.
func (x *Exchange) IsTLS() bool {
	_, ok := x.nc.(TLSConn)
	return ok
}

// SetRemote sets Remote, which the server may be reading if the handler has been abandoned.
func (x *Exchange) SetRemote(addr net.Addr) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.Remote = addr
}

// SetRequestID names the request with a copy of id, which an explained response has in the named field.
func (x *Exchange) SetRequestID(field string, id []byte) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.requestID = append(x.requestID[:0], id...)
	if x.Explains() {
		x.kept = append(x.kept, keptField{name: field})
	}
}

// RequestID returns what SetRequestID was given for this request.
func (x *Exchange) RequestID() string {
	x.mu.Lock()
	defer x.mu.Unlock()
	return string(x.requestID)
}

// Draining reports whether the request's server has begun to shut down.
func (x *Exchange) Draining() bool {
	lifetime := x.lifetime.Load()
	return lifetime != nil && lifetime.Draining()
}

// ConnID returns the connection's number in the process.
func (x *Exchange) ConnID() uint64 { return x.connID }

// ConnTime returns when the connection was admitted.
func (x *Exchange) ConnTime() time.Time { return x.connTime }

// Number returns the request's number on its connection.
func (x *Exchange) Number() uint64 { return x.number }

// Time returns when the handler was called or, if that was not noted, when Time was first called.
func (x *Exchange) Time() time.Time {
	lifetime := x.lifetime.Load()
	if lifetime != nil && !lifetime.timeAsked.Load() {
		lifetime.timeAsked.Store(true)
	}
	if x.tick == nil {
		if lifetime == nil {
			return x.connTime // no server has called a handler
		}
		x.tick, x.started = &Tick{At: time.Now()}, 0
	}
	return x.tick.At.Add(x.started)
}

// LogError writes to the log of the request's server, or to slog's if it has none. It adds nothing of the request.
func (x *Exchange) LogError(message string) {
	x.mu.Lock()
	log := func(_ slog.Level, message string, args ...any) { slog.Error(message, args...) }
	if x.runner != nil {
		log = x.runner.config.Log
	}
	x.mu.Unlock()
	log(slog.LevelError, message, "connection", x.connID, "request", x.number)
}
