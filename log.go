package brisk

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"
)

var defaultLogger Logger = log.New(os.Stderr, "", log.LstdFlags)

// log writes to Slog, or else one line to Logger with a stack, if there is one, below it.
func (s *Server) log(level slog.Level, message string, args ...any) {
	if s.Slog != nil {
		s.Slog.Log(context.Background(), level, message, args...)
		return
	}
	var line strings.Builder
	for i := 0; i+1 < len(args); i += 2 {
		if value := fmt.Sprint(args[i+1]); args[i] == "stack" {
			fmt.Fprintf(&line, "\n%s", value)
		} else {
			fmt.Fprintf(&line, " %s=%s", args[i], oneLine(value))
		}
	}
	loggerOr(s.Logger).Printf("brisk: %s:%s", message, line.String())
}

func loggerOr(logger Logger) Logger {
	if logger == nil {
		return defaultLogger
	}
	return logger
}

// oneLine quotes text that could otherwise forge a log line.
func oneLine(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}

// Logger returns a logger that puts the request's age, ID, addresses, method and URI before
// each message, and writes where the Server does. It is valid until the handler returns.
func (ctx *RequestCtx) Logger() Logger { return (*requestLogger)(ctx) }

type requestLogger RequestCtx

func (l *requestLogger) Printf(format string, args ...any) {
	ctx := (*RequestCtx)(l)
	message, age := fmt.Sprintf(format, args...), time.Since(ctx.Time())
	logger := ctx.logger
	if s := ctx.server; s != nil && logger == nil {
		if s.Slog != nil {
			s.Slog.Info(message, "request", ctx.ID(), "remote", ctx.RemoteAddr().String(),
				"method", string(ctx.Method()), "uri", ctx.URI().String())
			return
		}
		logger = s.Logger
	}
	loggerOr(logger).Printf("%.3f %s - %s", age.Seconds(), ctx, oneLine(strings.TrimSuffix(message, "\n")))
}

// String returns the request's ID, addresses, method and URI.
func (ctx *RequestCtx) String() string {
	return fmt.Sprintf("#%016X - %s<->%s - %s %s", ctx.ID(), ctx.LocalAddr(), ctx.RemoteAddr(), ctx.Method(), ctx.URI().FullURI())
}
