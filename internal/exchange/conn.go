package exchange

import (
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/wire/http2"
)

// A Conn is what requests know of their connection. Only Requests changes after the first one begins.
type Conn struct {
	Config   *Config
	Lifetime *Lifetime
	Net      net.Conn // what HTTP is spoken on: the TLS layer, if there is one
	Scope    *Scope   // set by Hooks.Admitted, or nil
	ID       uint64
	Since    time.Time
	Requests atomic.Uint64 // how many have been passed to the handler
	Secure   bool
	Accepted bool // it came from a listener
}

// TLSConn is a *tls.Conn, or a wrapper that passes for one.
type TLSConn interface {
	Handshake() error
	ConnectionState() tls.ConnectionState
}

var lastConnID atomic.Uint64

// Open fills in a new Conn.
func (c *Conn) Open(nc net.Conn, cfg *Config, lifetime *Lifetime) {
	c.Config, c.Lifetime, c.Net, c.ID, c.Since = cfg, lifetime, nc, lastConnID.Add(1), time.Now()
	_, c.Secure = nc.(TLSConn)
}

// Bare returns the connection beneath TLS.
func Bare(nc net.Conn) net.Conn {
	if layered, ok := nc.(interface{ NetConn() net.Conn }); ok {
		return layered.NetConn()
	}
	return nc
}

// HasPeer is false for the canned connections of tests, whose input ends with the request.
func (c *Conn) HasPeer() bool {
	_, isSocket := Bare(c.Net).(syscall.Conn)
	return c.Accepted || isSocket
}

// Report tells Hooks.StateChanged, if there is one.
func (c *Conn) Report(state State) {
	if changed := c.Config.StateChanged; changed != nil {
		changed(c.Net, state)
	}
}

// LogFault logs why a "connection" or a "stream" ended, at the level that the cause deserves.
// The caller of ServeConn gets a connection's error instead, unless it is a panic.
func (c *Conn) LogFault(what string, err error) {
	_, inSource := err.(SourceError)
	_, inStorage := err.(storageError)
	_, logged := err.(panicError)
	_, panicked := errors.AsType[*errs.StreamPanicError](err)
	switch {
	case logged || err == ErrConcurrencyLimit || err == ErrAborted:
	case panicked:
		c.Config.Count.Panics.Add(1)
		c.log(slog.LevelError, "panic in a stream writer", err)
	case c.Config.Fault != nil:
		c.Config.Fault(c, err)
	case !c.Accepted && what == "connection":
	case inSource || inStorage:
		c.log(slog.LevelError, "cannot finish a request", err)
	case !isRoutine(err):
		c.log(slog.LevelWarn, what+" ended with an error", err)
	case c.Config.LogAllErrors:
		c.log(slog.LevelInfo, what+" lost", err)
	}
}

// isRoutine reports whether err is what any server on an open network sees all the time.
func isRoutine(err error) bool {
	reset, _ := err.(*http2.StreamError)
	return isDisconnect(err) || errs.IsTimeout(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) ||
		reset != nil && reset.Remote || err == ErrPeerLeft || err == ErrShuttingDown || err == ErrPerIPConnLimit || err == ErrNoMemory
}

// isDisconnect reports whether err means no more than that the connection is gone.
func isDisconnect(err error) bool {
	_, fromSystem := errors.AsType[syscall.Errno](err)
	_, inStorage := err.(storageError)
	return fromSystem && !inStorage || errors.Is(err, net.ErrClosed) || errors.Is(err, io.ErrClosedPipe)
}

func (c *Conn) log(level slog.Level, text string, err error, more ...any) {
	args := []any{"remote", AddressText(c.Net.RemoteAddr()), "local", AddressText(c.Net.LocalAddr()), "error", err}
	c.Config.Log(level, text, append(args, more...)...)
}

// AddressText returns addr for a log. It may be nil.
func AddressText(addr net.Addr) string {
	if addr == nil {
		return ""
	}
	return addr.String()
}
