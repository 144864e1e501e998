package serve

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"syscall"

	"github.com/brisk/brisk/internal/errs"
)

// logFault logs why a "connection" or a "stream" ended.
// The caller of ServeConn gets a connection's error instead, unless it is a panic.
func (c *conn) logFault(what string, err error) {
	_, inStream := err.(streamError)
	_, inStorage := err.(storageError)
	_, logged := err.(panicError)
	switch {
	case logged || err == ErrConcurrencyLimit:
	case isStreamPanic(err):
		c.server.counters.panics.Add(1)
		c.log(slog.LevelError, "panic in a stream writer", err)
	case !c.accepted && what == "connection":
	case inStream || inStorage:
		c.log(slog.LevelError, "cannot finish a request", err)
	case isDisconnect(err) || errs.IsTimeout(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || err == ErrPerIPConnLimit:
		if c.config.LogAllErrors {
			c.log(slog.LevelInfo, what+" lost", err)
		}
	default:
		c.log(slog.LevelWarn, what+" ended with an error", err)
	}
}

func isStreamPanic(err error) bool {
	_, ok := errors.AsType[*errs.StreamPanicError](err)
	return ok
}

func (c *conn) log(level slog.Level, text string, err error, more ...any) {
	args := []any{"remote", addressText(c.nc.RemoteAddr()), "local", addressText(c.nc.LocalAddr()), "error", err}
	c.config.App.Log(level, text, append(args, more...)...)
}

func addressText(addr net.Addr) string {
	if addr == nil {
		return ""
	}
	return addr.String()
}

// isDisconnect reports whether err means no more than that the connection is gone.
func isDisconnect(err error) bool {
	_, fromSystem := errors.AsType[syscall.Errno](err)
	return fromSystem || errors.Is(err, net.ErrClosed) || errors.Is(err, io.ErrClosedPipe)
}

// LogError writes to the log of the request's server, or to slog's if it has none. It adds nothing of the request.
func (x *Exchange) LogError(message string) {
	x.mu.Lock()
	log := func(_ slog.Level, message string, args ...any) { slog.Error(message, args...) }
	if x.conn != nil {
		log = x.conn.config.App.Log
	}
	x.mu.Unlock()
	log(slog.LevelError, message, "connection", x.connID, "request", x.number)
}
