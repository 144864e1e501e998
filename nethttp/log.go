package nethttp

import (
	"cmp"
	"fmt"
	"log"
	"log/slog"
	"path"
	"runtime"
	"strings"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/serve"
	"github.com/brisk/brisk/internal/wire/http2"
)

// The lines that net/http also logs begin as they do there, because programs filter them by their text.

func (s *service) logf(format string, args ...any) {
	cmp.Or(s.server.ErrorLog, log.Default()).Printf(format, args...)
}

// log implements Hooks.Log.
func (s *service) log(_ slog.Level, message string, args ...any) {
	var line strings.Builder
	for ; len(args) >= 2; args = args[2:] {
		fmt.Fprintf(&line, " %v=%v", args[0], args[1])
	}
	s.logf("http: %s:%s", message, line.String())
}

// fault implements Hooks.Fault. A peer that leaves, stalls or sends a bad request is not worth a line.
func (s *service) fault(c *exchange.Conn, err error) {
	switch err := err.(type) {
	case serve.HandshakeError:
		s.logf("http: TLS handshake error from %s: %v", c.Net.RemoteAddr(), err.Err)
	case *http2.ConnError:
		s.logf("http2: server connection error from %v: %v", c.Net.RemoteAddr(), err)
		s.countError("conn_", err.Code)
	case *http2.StreamError:
		if !err.Remote {
			s.countError("stream_", err.Code)
		}
	}
}

// logMisuse names the function outside net/http and this package that made a call which has no effect.
func (s *service) logMisuse(what string) {
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers)])
	frame, more := frames.Next()
	ownPackage := frame.Function[:strings.LastIndex(frame.Function, ".(")+1]
	for more && (strings.HasPrefix(frame.Function, ownPackage) || strings.HasPrefix(frame.Function, "net/http.")) {
		frame, more = frames.Next()
	}
	s.logf("http: %s from %s (%s:%d)", what, frame.Function, path.Base(frame.File), frame.Line)
}
