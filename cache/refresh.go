package cache

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"runtime/debug"
	"slices"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

const (
	// maxRefreshes is how many fetches may run in the background.
	maxRefreshes = 64
	// refreshTimeout is when the context of one is cancelled.
	refreshTimeout = time.Minute
)

// refresh runs the leader f in the background, with a copy of the request. It reports false if that cannot be done.
func (f *fetch) refresh(ctx *brisk.RequestCtx) bool {
	hasValues := false // which end with the request, so that the copy could neither have them nor do without
	ctx.VisitUserValuesAll(func(_, _ any) { hasValues = true })
	c := f.Cache
	c.mu.Lock()
	allowed := !hasValues && c.refreshing < maxRefreshes && c.closing.Err() == nil
	if allowed {
		c.refreshing++
		c.refreshes.Add(1)
	}
	c.mu.Unlock()
	if !allowed {
		return false
	}

	copied := detach(ctx)
	f.request, f.done = request{}, make(chan struct{})
	f.request.read(msgstate.RequestHeadOf(&copied.Request.Header))
	limited, cancel := context.WithTimeout(context.WithoutCancel(ctx.Context()), refreshTimeout)
	copied.SetContext(limited)
	go func() {
		defer c.refreshes.Done()
		defer func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.refreshing--
		}()
		defer cancel()
		defer context.AfterFunc(c.closing, cancel)()
		defer logPanic()
		if f.run(copied) == nil {
			return // the handler has timed out, and keeps its RequestCtx
		}
		defer copied.ResetUserValues()
		defer copied.Response.ResetBody()
		if f.download != nil {
			f.download.start()
			select {
			case <-f.done:
			case <-limited.Done():
			}
		}
	}()
	return true
}

// detach returns a GET for the whole of what ctx asks for, which shares nothing with ctx.
func detach(ctx *brisk.RequestCtx) *brisk.RequestCtx {
	copied := new(brisk.RequestCtx)
	copied.Init(&ctx.Request, ctx.RemoteAddr(), nil)
	var conn net.Conn = &pastConn{copied.Conn(), ctx.LocalAddr()}
	if state := ctx.TLSConnectionState(); state != nil {
		conn = &pastTLSConn{conn, state}
	}
	copied.Init2(conn, nil, true)

	h := msgstate.RequestHeadOf(&copied.Request.Header)
	h.Method = []byte(brisk.MethodGet)
	h.Fields.RemoveFunc(func(f *fields.Field) bool {
		return isValidation(f) || f.Is(brisk.HeaderRange) || f.Is(brisk.HeaderIfRange)
	})
	from, to := &msgstate.Of(&ctx.Request).Route, &msgstate.Of(&copied.Request).Route
	to.Pattern.Store(from.Pattern.Load())
	to.Path, to.Values = slices.Clone(from.Path), slices.Clone(from.Values)
	return copied
}

// A pastConn has the addresses of a connection, and does no I/O.
type pastConn struct {
	net.Conn
	local net.Addr
}

func (c *pastConn) LocalAddr() net.Addr { return c.local }

// A pastTLSConn has its TLS state too.
type pastTLSConn struct {
	net.Conn
	state *tls.ConnectionState
}

func (*pastTLSConn) Handshake() error { return nil }

func (c *pastTLSConn) ConnectionState() tls.ConnectionState { return *c.state }

// logPanic is deferred where the handler's code runs and no server would recover.
func logPanic() {
	if value := recover(); value != nil {
		slog.Error("panic in a handler behind the cache", "error", value, "stack", string(debug.Stack()))
	}
}
