package websocket

import (
	"context"

	"github.com/brisk/brisk/internal/live"
)

// member gives a Conn its outbox, for package hub, under a name that programs do not see.
type member = live.Member //nolint:unused // as its field

func (c *Conn) outbox() *live.Outbox { return live.OutboxOf(c) }

// sendPublished sends what a hub has queued, so that a message or a Close frame that follows does not overtake it.
// It needs the turn to send.
func (c *Conn) sendPublished(ctx context.Context) error {
	if !c.outbox().Pending() {
		return nil
	}
	if err := c.writes.begin(ctx, c.writeTimeout); err != nil {
		return err
	}
	defer c.writes.end()
	if c.closeSent.Load() {
		c.outbox().Discard()
		return c.closingError()
	}
	return c.outbox().Drain()
}

// flushPublished is sendPublished for a caller that does not have the turn.
func (c *Conn) flushPublished(ctx context.Context) error {
	if err := c.sending.take(ctx, c, 0); err != nil {
		return err
	}
	defer c.sending.release()
	return c.sendPublished(ctx)
}

// A subscriber is a Conn as the owner of its outbox.
type subscriber Conn

func (s *subscriber) Flush() {
	if err := (*Conn)(s).flushPublished(context.Background()); err != nil && !s.closeSent.Load() {
		s.Drop(err)
	}
}

func (s *subscriber) Drop(cause error) { _ = (*Conn)(s).abort(cause) }

func (s *subscriber) Write(p []byte) error { return (*Conn)(s).put(p) }

// Encode compresses without the connection's history, so that all who agreed on the same window share the frame.
func (s *subscriber) Encode(m *live.Message) []byte {
	c := (*Conn)(s)
	if c.compresses(len(m.Data)) && c.out != nil {
		c.out.history = c.out.history[:0] // the peer's window will no longer end with it
	}
	if c.client { // each of its frames needs a mask of its own
		return c.encode(m, c.formatOf(m))
	}
	return c.sharedFrame(m)
}

func (s *subscriber) Prepare(m *live.Message) {
	if c := (*Conn)(s); !c.client {
		c.sharedFrame(m)
	}
}

func (c *Conn) sharedFrame(m *live.Message) []byte {
	format := c.formatOf(m)
	return m.Encode(format, func() []byte { return c.encode(m, format) })
}

func (c *Conn) formatOf(m *live.Message) live.Format {
	if c.compresses(len(m.Data)) {
		return live.Format(c.sendWindowBits)
	}
	return live.PlainFrame
}

// encode reads only the connection's settings, so it needs no turn.
func (c *Conn) encode(m *live.Message, format live.Format) []byte {
	f, payload := frame{op: opText, final: true}, m.Data
	if m.Binary {
		f.op = opBinary
	}
	if format != live.PlainFrame {
		d := c.newDeflaterAfter(nil)
		defer d.release()
		d.add(payload)
		if packed := d.finish(); len(packed) < len(payload) {
			f.compressed, payload = true, packed
		}
	}
	f = c.complete(f, payload)
	wire := append(appendFrame(make([]byte, 0, maxHeader+len(payload)), f), payload...)
	if f.masked {
		f.key.apply(wire[len(wire)-len(payload):])
	}
	return wire
}
