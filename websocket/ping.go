package websocket

import (
	"context"
	"encoding/binary"
	"net"
	"os"
	"time"
)

// Ping sends a ping and waits for its pong, which only a goroutine that is reading can see.
// Without a deadline in ctx it waits for 60 s. A missing pong leaves the connection open.
// Calls take turns.
func (c *Conn) Ping(ctx context.Context) error {
	if err := c.pinging.take(ctx, c, 0); err != nil {
		return err
	}
	defer c.pinging.release()
	if c.pong.Load() == nil {
		c.pong.Store(new(make(chan struct{}, 1)))
	}
	number := c.pings.Add(1)
	if err := c.writeControl(ctx, opPing, binary.BigEndian.AppendUint64(nil, number)); err != nil {
		return err
	}
	var expired <-chan time.Time
	if _, ok := ctx.Deadline(); !ok {
		expired = time.After(stallLimit)
	}
	for c.answered.Load() != number {
		select {
		case <-*c.pong.Load():
		case <-expired:
			return os.ErrDeadlineExceeded
		case <-c.Context().Done():
			return c.closed()
		case <-ctx.Done():
			return c.closedOr(ctx.Err())
		}
	}
	return nil
}

// nudge pings a silent peer, unless a ping is under way. Any byte from the peer counts as the answer.
func (c *Conn) nudge() {
	if c.pinging.tryTake() {
		defer c.pinging.release()
		_ = c.writeControl(context.Background(), opPing, nil) // if it matters, it has closed the connection
	}
}

func (c *Conn) answerPing(payload []byte) error {
	err := c.writeControl(context.Background(), opPong, payload)
	if err == nil || err == net.ErrClosed { // no pong is owed after our Close frame
		return nil
	}
	return c.abort(err)
}

func (c *Conn) notePong(payload []byte) {
	if len(payload) != 8 {
		return
	}
	if number := binary.BigEndian.Uint64(payload); number != 0 && number == c.pings.Load() {
		c.answered.Store(number)
		select {
		case *c.pong.Load() <- struct{}{}:
		default:
		}
	}
}
