package serve

import (
	"crypto/tls"
	"errors"
	"net"
	"time"
)

// The errors of setting a deadline where there is nothing to set it on.
var (
	ErrNilConnection           = errors.New("brisk: the request has no connection")
	ErrDeadlineUpdatesDisabled = errors.New("brisk: the request has timed out, so its deadlines cannot be changed")
)

// Addresses returns the connection for its addresses only, or nil.
func (x *Exchange) Addresses() net.Conn { return x.nc }

// Conn returns the connection for any use, or nil. That lifts the default deadlines, and takes
// a plain connection off the engine unless App.StateChanged has made its handle known.
func (x *Exchange) Conn() net.Conn {
	x.mu.Lock()
	defer x.mu.Unlock()
	c := x.conn
	if c == nil || x.onStream() {
		return x.nc
	}
	if id := x.id(); x.lent != id { // a later call would undo the deadlines that the handler has set
		x.lent = id
		if c.config.ReadTimeout <= 0 && !c.uploading.Load() && c.reads.forget() {
			c.nc.SetReadDeadline(time.Time{})
		}
		if c.phase.Load() != phaseStreaming && c.writes.forget() {
			c.nc.SetWriteDeadline(time.Time{})
		}
	}
	if c.socket != nil && c.plain && !c.config.ReportStates {
		if real, err := c.socket.Detach(); err == nil {
			c.watchAgain()
			return real
		}
	}
	return c.nc
}

// onStream reports whether x reaches its peer through an HTTP/2 stream, and shares the connection. It needs x.mu.
func (x *Exchange) onStream() bool { return x.conn != nil && x.stream != nil }

func (x *Exchange) id() [2]uint64 { return [2]uint64{x.connID, x.number} }

// connLent reports whether Conn has been called for this request.
func (x *Exchange) connLent() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.lent == x.id()
}

// SetReadDeadline sets the read deadline for the rest of this request.
func (x *Exchange) SetReadDeadline(t time.Time) error {
	return x.pin(net.Conn.SetReadDeadline, t, func(c *conn) *deadline { return &c.reads })
}

// SetWriteDeadline sets the write deadline for the rest of this request.
func (x *Exchange) SetWriteDeadline(t time.Time) error {
	return x.pin(net.Conn.SetWriteDeadline, t, func(c *conn) *deadline { return &c.writes })
}

func (x *Exchange) pin(set func(net.Conn, time.Time) error, t time.Time, which func(*conn) *deadline) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case x.cause != nil:
		return ErrDeadlineUpdatesDisabled
	case x.nc == nil:
		return ErrNilConnection
	case x.onStream():
		x.stream.pin(which(x.conn) == &x.conn.writes, t)
		return nil
	case x.conn != nil:
		which(x.conn).others.Store(pinned)
	}
	return set(x.nc, t)
}

// TLS returns the state of the connection's TLS layer, or nil.
func (x *Exchange) TLS() *tls.ConnectionState {
	if secure, ok := x.nc.(tlsConn); ok {
		return new(secure.ConnectionState())
	}
	return nil
}

// IsTLS reports whether the connection has a TLS layer.
func (x *Exchange) IsTLS() bool {
	_, ok := x.nc.(tlsConn)
	return ok
}
