package websocket

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/brisk/brisk/internal/mem"
)

// fragmentSize is how much a Writer gathers before it sends.
const fragmentSize = 4 << 10

var errWriterClosed = errors.New("brisk: the WebSocket message has ended")

// Writer begins a message that is sent in fragments as it is written, under ctx. Close ends it.
//
// Other messages wait until then, or until one of its writes fails. The writer is for one goroutine,
// and must not be kept after Close.
func (c *Conn) Writer(ctx context.Context, typ MessageType) (io.WriteCloser, error) {
	if err := c.beginSending(ctx, typ); err != nil {
		return nil, err
	}
	if c.closeSent.Load() {
		c.sending.release()
		return nil, c.closingError()
	}
	m := c.outgoing()
	m.ctx, m.op = ctx, opcode(typ)
	m.count++
	w := &m.writers[m.count%uint(len(m.writers))]
	w.conn.Store(c)
	return w, nil
}

// outgoing is the state of sending that outlasts a frame.
type outgoing struct {
	ctx      context.Context
	op       opcode // of the next fragment
	gathered []byte
	deflater *deflater // nil unless the message is compressed
	history  history

	// Writers are reused in rotation, so that a deferred second Close does not end the next message.
	writers [8]writer
	count   uint
}

// outgoing needs the turn to send.
func (c *Conn) outgoing() *outgoing {
	if c.out == nil {
		c.out = new(outgoing)
	}
	return c.out
}

// A writer is the user's handle on an outgoing message.
type writer struct {
	conn atomic.Pointer[Conn] // nil once the message has ended
}

func (w *writer) Write(p []byte) (int, error) {
	c := w.conn.Load()
	if c == nil {
		return 0, errWriterClosed
	}
	err := c.closed()
	if err == nil {
		err = c.gather(p)
	}
	if err != nil {
		w.conn.Store(nil)
		return 0, c.endMessage(err)
	}
	return len(p), nil
}

func (w *writer) WriteString(s string) (int, error) { return w.Write(mem.Bytes(s)) }

func (w *writer) Close() error {
	c := w.conn.Swap(nil)
	if c == nil {
		return nil
	}
	return c.endMessage(c.sendFragment(c.out.gathered, true))
}

// gather holds p back if it fits, and sends what does not.
func (c *Conn) gather(p []byte) error {
	m := c.out
	if len(m.gathered) > 0 && len(m.gathered)+len(p) > fragmentSize {
		room := fragmentSize - len(m.gathered)
		m.gathered, p = append(mem.Grow(m.gathered, room), p[:room]...), p[room:]
		if err := c.sendFragment(m.gathered, false); err != nil {
			return err
		}
		m.gathered = m.gathered[:0]
	}
	if len(p) > fragmentSize {
		return c.sendFragment(p, false)
	}
	m.gathered = append(mem.Grow(m.gathered, len(p)), p...)
	return nil
}

func (c *Conn) sendFragment(p []byte, final bool) error {
	m := c.out
	if m.op != opContinuation && m.deflater == nil && c.compresses(len(p)) {
		m.deflater = c.newDeflater()
	}
	if d := m.deflater; d != nil {
		d.add(p)
		c.rememberSent(p)
		if final {
			p = d.finish()
		} else {
			p = d.take()
		}
		if len(p) == 0 && !final {
			return nil
		}
	}
	err := c.writeFrame(m.ctx, frame{op: m.op, final: final, compressed: m.deflater != nil && m.op != opContinuation}, p)
	if err == nil {
		m.op = opContinuation
	}
	return err
}

// endMessage lets the next message begin. If err has cut one short on the wire, none can follow it.
func (c *Conn) endMessage(err error) error {
	m := c.out
	if err != nil {
		m.history = nil // it may hold what the peer never got
		if m.op == opContinuation && !c.closeSent.Load() {
			err = c.abort(err)
		}
	}
	if m.deflater != nil {
		m.deflater.release()
	}
	mem.Put(m.gathered)
	m.ctx, m.gathered, m.deflater = nil, nil, nil
	c.sending.release()
	return err
}
