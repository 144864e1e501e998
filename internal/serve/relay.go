package serve

import (
	"io"

	"github.com/brisk/brisk/internal/fields"
	"github.com/brisk/brisk/internal/http1"
)

// HalfClosed reports, of a peer that has left, whether it may only have stopped sending and still wants its answer.
func (x *Exchange) HalfClosed() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	c := x.conn
	if c == nil || x.stream != nil {
		return false
	}
	if c.onEngine() {
		return !c.socket.Broken()
	}
	w := c.watcher.Load()
	return w != nil && isDone(w.done) && (w.err == io.EOF || w.err == io.ErrUnexpectedEOF) // the second is TLS cut short
}

// SendInterim sends h as a 1xx response, if the peer can take one.
func (x *Exchange) SendInterim(h *fields.ResponseHeader) error {
	x.mu.Lock()
	c := x.conn
	if c == nil {
		x.mu.Unlock()
		return x.SendHints(x.Request, x.Response)
	}
	defer x.mu.Unlock()
	if x.stream != nil {
		return x.stream.sendInterim(h.Status, h.Fields.All, "")
	}
	w := c.work
	if w.request.http10 || w.request.responded {
		return nil
	}
	w.out, c.writeTimed = http1.AppendResponseHead(w.out, h, nil), false
	return c.flush()
}
