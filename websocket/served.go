package websocket

import (
	"context"
	"net"
	"time"
)

// readerGrace is how long, at a shutdown, the handler may go on reading the messages that were on their way.
const readerGrace = time.Second

// A servedConn is an accepted connection as its server sees it.
type servedConn struct {
	conn    *Conn
	handler func(*Conn)
}

func (g *servedConn) Run(shutdown <-chan struct{}) {
	c, returned := g.conn, false
	defer func() {
		if !returned {
			_ = c.sendClose(context.Background(), CloseError{Code: StatusInternalError}) // the server logs the panic
		}
		c.CloseNow()
	}()
	g.handler(c)
	returned = true
	select {
	case <-shutdown:
		g.leave(0)
	default:
	}
}

func (g *servedConn) GoAway() { g.leave(readerGrace) }

func (g *servedConn) Abort() { _ = g.conn.abort(net.ErrClosed) }

// leave is the closing handshake of a shutdown. It reads for the peer's answer only after the given time.
func (g *servedConn) leave(grace time.Duration) {
	c := g.conn
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = c.sendClose(ctx, errGoingAway) // awaitClose closes in any case
	select {
	case <-c.Context().Done():
	case <-ctx.Done():
	case <-time.After(grace):
	}
	c.awaitClose(ctx)
}
