package websocket

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"net"
	"os"
	"time"

	"github.com/brisk/brisk/internal/live"
	"github.com/brisk/brisk/internal/mem"
)

// maxPiece is the most that one call gives the transport, so that progress shows and masking needs little room.
const maxPiece = live.MaxWrite

var errMessageType = errors.New("brisk: a WebSocket message must be MessageText or MessageBinary")

// Write sends p as a message of one frame. It waits for an open Writer to be closed.
func (c *Conn) Write(ctx context.Context, typ MessageType, p []byte) error {
	if err := c.beginSending(ctx, typ); err != nil {
		return err
	}
	defer c.sending.release()
	f := frame{op: opcode(typ), final: true}
	if !c.compresses(len(p)) {
		return c.writeFrame(ctx, f, p)
	}
	d := c.newDeflater()
	defer d.release()
	d.add(p)
	packed := d.finish()
	f.compressed = len(packed) < len(p)
	if !f.compressed {
		return c.writeFrame(ctx, f, p)
	}
	err := c.writeFrame(ctx, f, packed)
	if err == nil {
		c.rememberSent(p)
	}
	return err
}

func (c *Conn) beginSending(ctx context.Context, typ MessageType) error {
	if typ != MessageText && typ != MessageBinary {
		return errMessageType
	}
	if err := c.sending.take(ctx, c, c.writeTimeout); err != nil {
		return err
	}
	err := c.sendPublished(ctx)
	if err != nil {
		c.sending.release()
	}
	return err
}

func (c *Conn) writeControl(ctx context.Context, op opcode, payload []byte) error {
	return c.writeFrame(ctx, frame{op: op, final: true}, payload)
}

// writeFrame sends a whole frame, or nothing, or closes the connection.
func (c *Conn) writeFrame(ctx context.Context, f frame, payload []byte) error {
	if err := c.writes.begin(ctx, c.writeTimeout); err != nil {
		return err
	}
	defer c.writes.end()
	if c.closeSent.Load() {
		return c.closingError()
	}
	if f.op == opClose {
		c.closeSent.Store(true)
	}
	return c.transmit(c.complete(f, payload), payload)
}

// complete gives f its length, and a mask if it needs one.
func (c *Conn) complete(f frame, payload []byte) frame {
	f.length, f.masked = int64(len(payload)), c.client
	if f.masked {
		var key [4]byte
		_, _ = rand.Read(key[:]) // never fails
		f.key = maskKey(binary.LittleEndian.Uint32(key[:]))
	}
	return f
}

// closingError is what a write gets after our Close frame.
func (c *Conn) closingError() error {
	if cause := c.cause.Load(); cause != nil {
		return *cause
	}
	return net.ErrClosed
}

// transmit copies the first piece behind the header, and the others only if they need a mask.
func (c *Conn) transmit(f frame, payload []byte) error {
	buffer := mem.Get(min(maxHeader+len(payload), maxPiece))
	defer mem.Put(buffer)
	for head := appendFrame(buffer, f); ; head = buffer {
		n := min(len(payload), maxPiece-len(head))
		piece := payload[:n]
		if f.masked || len(head) > 0 {
			piece = append(head, piece...)
		}
		if f.masked {
			f.key = f.key.apply(piece[len(head):])
		}
		err := c.put(piece)
		payload = payload[n:]
		if err != nil || len(payload) == 0 {
			return err
		}
	}
}

// put gives the transport at most maxPiece bytes, or closes the connection. It needs the turn to write.
func (c *Conn) put(piece []byte) (err error) {
	if c.parked == nil {
		c.writes.activity.enter(c, c.writes.waitsAs)
		_, err = c.nc.Write(piece)
		c.writes.activity.leave()
	} else {
		var limit time.Duration
		if c.writes.waitsAs == waitInFrame {
			limit = stallLimit
		}
		if err = c.parked.socket.Write(piece, limit); err == os.ErrDeadlineExceeded {
			return c.abort(err)
		}
	}
	if err != nil {
		return c.lost(err)
	}
	return nil
}
