package brisk

import (
	"net"
	"time"

	"github.com/brisk/brisk/internal/serve"
)

// Init prepares ctx for a handler that no Server calls, with a copy of req. remoteAddr and logger may be nil.
func (ctx *RequestCtx) Init(req *Request, remoteAddr net.Addr, logger Logger) {
	ctx.Init2(&addressOnly{remoteAddr}, logger, true)
	req.CopyTo(&ctx.Request)
}

// Init2 prepares ctx for a handler that no Server calls, as a request that came on conn. logger may be nil.
// With reduceMemoryUsage false, the bodies keep their buffers when they are reset.
func (ctx *RequestCtx) Init2(conn net.Conn, logger Logger, reduceMemoryUsage bool) {
	ctx.exchange.Adopt(conn)
	ctx.logger = logger
	ctx.Request.KeepBodyBuffer, ctx.Response.KeepBodyBuffer = !reduceMemoryUsage, !reduceMemoryUsage
}

// addressOnly is the connection of a RequestCtx made by Init.
type addressOnly struct{ remote net.Addr }

func (c *addressOnly) RemoteAddr() net.Addr {
	if c.remote == nil {
		return serve.UnknownAddr
	}
	return c.remote
}

func (*addressOnly) LocalAddr() net.Addr { return serve.UnknownAddr }

func (*addressOnly) Read([]byte) (int, error) { return 0, ErrNilConnection }

func (*addressOnly) Write([]byte) (int, error) { return 0, ErrNilConnection }

func (*addressOnly) Close() error { return nil }

func (*addressOnly) SetDeadline(time.Time) error { return nil }

func (*addressOnly) SetReadDeadline(time.Time) error { return nil }

func (*addressOnly) SetWriteDeadline(time.Time) error { return nil }
