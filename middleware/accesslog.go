package middleware

import (
	"cmp"
	"context"
	"log/slog"
	"strings"

	"github.com/brisk/brisk"
)

// maxLogged is the most of a peer's text that one attribute holds.
const maxLogged = 2048

// AccessLogConfig configures [AccessLog].
type AccessLogConfig struct {
	// Logger gets the records. The default is slog's. Its writes hold up requests, unless they go to a [LogWriter].
	Logger *slog.Logger
	// Server, if set, has the requests that it rejects before any handler logged too. It must not be serving yet.
	Server *brisk.Server
	// Query logs the query. It is left out by default because it often holds secrets.
	Query bool
	// Attrs, if set, is called before the handler for further attributes. They must not point into ctx.
	Attrs func(ctx *brisk.RequestCtx) []slog.Attr
	// Skip, if set, reports true for what is not to be logged.
	Skip func(*brisk.Outcome) bool
}

// AccessLog writes a record when a response has ended, so it has a stream's full time and size, and
// the status that a timeout or a panic produced. The level is Error for a 5xx status, Warn for
// a request that was rejected or cut short, and otherwise Info.
func AccessLog(config AccessLogConfig) Middleware {
	plain := func(o *brisk.Outcome) { config.write(o, nil) }
	if config.Server != nil {
		config.Server.OnReject(plain)
	}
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

// statusPeerLeft is what package proxy answers to a client that has hung up, as nginx does.
const statusPeerLeft = 499

func (c *AccessLogConfig) write(o *brisk.Outcome, own []slog.Attr) {
	if o.Status == statusPeerLeft && o.Err != nil { // the status says it all, and the answer could not be sent
		o = new(*o)
		o.Err = nil
	}
	logger, level := cmp.Or(c.Logger, slog.Default()), levelOf(o)
	if !logger.Enabled(context.Background(), level) || c.Skip != nil && c.Skip(o) {
		return
	}
	path, query := splitTarget(string(o.Target))
	attrs := append(make([]slog.Attr, 0, 16),
		slog.String("method", clip(string(o.Method))),
		slog.String("path", clip(path)),
		slog.String("proto", string(o.Protocol)),
		slog.Int("status", o.Status),
		slog.Int64("bytes", o.BodyBytes),
		slog.Duration("duration", o.Duration),
		slog.String("remote", o.RemoteAddr.String()),
	)
	if c.Query && query != "" {
		attrs = append(attrs, slog.String("query", clip(query)))
	}
	if o.Pattern != "" {
		attrs = append(attrs, slog.String("route", o.Pattern))
	}
	if len(o.RequestID) > 0 {
		attrs = append(attrs, slog.String("request_id", string(o.RequestID)))
	}
	if o.Rejected {
		attrs = append(attrs, slog.Bool("rejected", true))
	}
	if o.Err != nil {
		attrs = append(attrs, slog.String("error", clip(o.Err.Error())))
	}
	logger.LogAttrs(context.Background(), level, "request", append(attrs, own...)...)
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
	if _, rest, absolute := strings.Cut(path, "://"); absolute && path[0] != '/' {
		_, path, _ = strings.Cut(rest, "/")
		path = "/" + path
	}
	return path, query
}

func clip(text string) string {
	if len(text) > maxLogged {
		return text[:maxLogged] + "..."
	}
	return text
}
