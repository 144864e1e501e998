package middleware

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/mem"
)

// A LogFormat is the form of the lines that an access log writes to its Output.
type LogFormat int

const (
	// LogText is key=value pairs, as slog's TextHandler writes them.
	LogText LogFormat = iota
	// LogJSON is an object on each line, as slog's JSONHandler writes it.
	LogJSON
	// LogCombined is the combined format of Apache and nginx. It has no room for the host, the backend and the like.
	LogCombined
)

// AccessLogConfig configures [AccessLog].
type AccessLogConfig struct {
	// Logger gets the records. The default is slog's. Its writes hold up requests, unless they go to a [LogWriter].
	Logger *slog.Logger
	// Output, if set, takes the place of Logger, and then logging does not allocate. It gets one Write
	// for each line, from many goroutines at once, so it is best a [LogWriter].
	Output io.Writer
	// Format is that of the lines for Output.
	Format LogFormat
	// Server, if set, has the requests that it rejects before any handler logged too. It must not be serving yet.
	Server *brisk.Server
	// Query logs the query, and that of the referer. They are left out by default because they often hold secrets.
	Query bool
	// Attrs, if set, is called before the handler for further attributes for Logger. They must not point into ctx.
	Attrs func(ctx *brisk.RequestCtx) []slog.Attr
	// Skip, if set, reports true for what is not to be logged.
	Skip func(*brisk.Outcome) bool
}

// AccessLog writes a record when a response has ended, so it has a stream's full time and size, and
// the status that a timeout or a panic produced. The level is Error for a 5xx status, Warn for
// a request that was rejected or cut short, and otherwise Info.
func AccessLog(config AccessLogConfig) Middleware {
	plain := config.start("AccessLog")
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			if config.Attrs == nil {
				ctx.OnEnd(plain)
			} else {
				own := config.Attrs(ctx)
				ctx.OnEnd(func(o *brisk.Outcome) { config.write(o, own) })
			}
			next(ctx)
		}
	}
}

// AccessLogFunc returns what [AccessLog] gives to RequestCtx.OnEnd, for a program that chooses the log when a
// request ends, such as one that changes logs while it serves. Attrs must be nil.
func AccessLogFunc(config AccessLogConfig) func(*brisk.Outcome) {
	if config.Attrs != nil {
		badConfig("AccessLogFunc", "Attrs needs the request, so it needs AccessLog")
	}
	return config.start("AccessLogFunc")
}

// start checks c, and returns the function that logs an outcome.
func (c *AccessLogConfig) start(constructor string) func(*brisk.Outcome) {
	switch {
	case c.Format < LogText || c.Format > LogCombined:
		badConfig(constructor, "Format %d is unknown", c.Format)
	case c.Output == nil && c.Format != LogText:
		badConfig(constructor, "Format needs Output")
	case c.Output != nil && (c.Logger != nil || c.Attrs != nil):
		badConfig(constructor, "Output cannot be combined with Logger or Attrs")
	}
	plain := func(o *brisk.Outcome) { c.write(o, nil) }
	if c.Server != nil {
		c.Server.OnReject(plain)
	}
	return plain
}

// statusPeerLeft is what package proxy answers to a client that has hung up, as nginx does.
const statusPeerLeft = 499

func (c *AccessLogConfig) write(o *brisk.Outcome, own []slog.Attr) {
	if o.Status == statusPeerLeft && o.Err != nil { // the status says it all, and the answer could not be sent
		o = new(*o)
		o.Err = nil
	}
	logger, level := cmp.Or(c.Logger, slog.Default()), levelOf(o)
	if c.Output == nil && !logger.Enabled(context.Background(), level) || c.Skip != nil && c.Skip(o) {
		return
	}
	r := logRecords.Get().(*logRecord)
	defer r.release()
	switch {
	case c.Output == nil:
		r.format = logAttrs
		r.describe(o, c.Query)
		r.attrs = append(r.attrs, own...)
		logger.LogAttrs(context.Background(), level, logMessage, r.attrs...)
		return
	case c.Format == LogCombined:
		r.combined(time.Now(), o, c.Query)
	default:
		r.begin(c.Format, time.Now(), level)
		r.describe(o, c.Query)
		r.end()
	}
	_, _ = c.Output.Write(r.line) // a LogWriter reports what it loses
}

// describe adds the fields of a record. Scripts rely on their names.
func (r *logRecord) describe(o *brisk.Outcome, withQuery bool) {
	path, query := splitTarget(mem.String(o.Target))
	r.text("method", mem.String(o.Method))
	r.text("path", path)
	r.text("proto", mem.String(o.Protocol))
	r.number("status", int64(o.Status))
	r.number("bytes", o.BodyBytes)
	r.duration("duration", o.Duration)
	r.address("remote", o.RemoteAddr)
	if withQuery {
		r.optional("query", query)
	}
	r.optional("route", o.Pattern)
	r.optional("request_id", mem.String(o.RequestID))
	if o.Rejected {
		r.flag("rejected")
	}
	if o.Err != nil {
		r.text("error", o.Err.Error())
	}
	r.optional("host", mem.String(o.Host))
	if o.Backend != "" {
		r.text("backend", o.Backend)
		r.duration("backend_duration", o.BackendDuration)
	}
	r.optional("cache", o.Cache)
	r.optional("referer", refererOf(o, withQuery))
	r.optional("user_agent", mem.String(o.UserAgent))
}

func levelOf(o *brisk.Outcome) slog.Level {
	switch {
	case o.Status >= brisk.StatusInternalServerError:
		return slog.LevelError
	case o.Rejected || o.Err != nil:
		return slog.LevelWarn
	}
	return slog.LevelInfo
}

// splitTarget drops the authority of an absolute target, which may hold a password.
func splitTarget(target string) (path, query string) {
	path, query, _ = strings.Cut(target, "?")
	if strings.HasPrefix(path, "/") {
		return path, query
	}
	if _, rest, absolute := strings.Cut(path, "://"); absolute {
		if path = "/"; strings.Contains(rest, "/") {
			path = rest[strings.IndexByte(rest, '/'):]
		}
	}
	return path, query
}

func refererOf(o *brisk.Outcome, withQuery bool) string {
	referer := mem.String(o.Referer)
	if !withQuery {
		referer, _, _ = strings.Cut(referer, "?")
	}
	return referer
}
