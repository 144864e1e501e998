package h1

import (
	"net"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

const (
	// copiedBody is the largest body that is copied behind its header, so that both leave in one write.
	copiedBody = 96 << 10
	// safeResponse is the size of body that has surely left the machine before a reset could discard it.
	safeResponse = 8 << 10
)

// WriteInterim implements exchange.Transport.
func (w *workspace) WriteInterim(status int, list []fields.Field) error {
	if w.http10 {
		return nil
	}
	w.out = http1.AppendInterim(w.out, status, list)
	return w.Flush()
}

// WriteHead implements exchange.Transport. If the framing needs the connection to end, it sets the header's Close.
func (w *workspace) WriteHead(data []byte, end bool) error {
	h := w.X.ResponseHead()
	if h.Close || h.Length < 0 || w.http10 || w.Refused || w.Content == exchange.ContentSkipped || w.uploading.Load() {
		w.frame(h, end)
	}
	w.keepAlive = !h.Close

	date := w.conn.Config.Clock.Load().Date
	if w.conn.Config.GoWire {
		w.out = http1.AppendGoResponseHead(w.out, h, date, w.Refused)
	} else if w.Head && !h.Bodiless() {
		w.out = http1.AppendStatedResponseHead(w.out, h, date)
	} else {
		w.out = w.heads.AppendHead(w.out, h, date)
	}
	if end && !w.chunking && !w.untilClose {
		return w.send(data)
	}
	w.streaming.Store(true)
	return w.Write(data, end)
}

// frame decides, for an unusual response, how its body ends and whether the connection can go on.
func (w *workspace) frame(h *fields.ResponseHeader, complete bool) {
	c := w.conn
	if h.Length < 0 && w.http10 || h.Length == fields.UntilClose && w.Content == exchange.ContentSent {
		h.Length, w.untilClose = fields.UntilClose, w.Content == exchange.ContentSent
	}
	w.chunking = h.Length == fields.Chunked && w.Content == exchange.ContentSent
	h.Close = h.Close || w.Refused || w.untilClose ||
		w.Content == exchange.ContentSkipped && h.Length != 0 || // the peer would take the next response for this one's body
		complete && !w.hijacking && w.uploading.Load() && !w.canSkipBody() // an incomplete one may go on reading the body
	if w.http10 && !h.Close {
		w.X.Response.Header.Set("Connection", "keep-alive")
	}
	if w.untilClose { // any close before the end must be a reset, whoever makes it
		c.ResetOnClose(true)
	}
	c.Unread = c.Unread || w.Refused || h.Close && !w.Last && (h.Length < 0 || h.Length > safeResponse)
}

// Write implements exchange.Transport.
func (w *workspace) Write(data []byte, end bool) error {
	chunk := w.chunking && len(data) > 0
	if chunk {
		w.out = http1.AppendChunkSize(w.out, len(data))
	}
	if err := w.send(data); err != nil {
		return err
	}
	if chunk {
		w.out = append(w.out, "\r\n"...)
	}
	if !end {
		return nil
	}
	w.streaming.Store(false)
	if w.chunking {
		w.out = http1.AppendLastChunk(w.out, &w.X.ResponseHead().Header)
	} else if w.untilClose {
		w.untilClose = false
		w.conn.ResetOnClose(false)
	}
	return nil
}

// send adds data to the output, or writes both if that would grow too large.
func (w *workspace) send(data []byte) error {
	if len(data) <= copiedBody && (len(w.out) <= copiedBody || len(data) == 0) {
		w.out = append(mem.Grow(w.out, len(data)+len("\r\n")), data...)
		return nil
	}
	first := min(len(data), keptBuffer-len(w.out)%keptBuffer) // so that the header has no packet to itself
	w.out = append(mem.Grow(w.out, first), data[:first]...)
	if err := w.Flush(); err != nil {
		return err
	}
	return w.conn.Write(data[first:], &w.Writes)
}

// Flush implements exchange.Transport.
func (w *workspace) Flush() error {
	out := w.out
	w.out = out[:0]
	if w.conn.Failed {
		return net.ErrClosed
	} else if len(out) == 0 {
		return nil
	}
	if budget := &w.conn.Config.Budget; len(out) > exchange.FreeSize {
		budget.Add(int64(cap(out)))
		defer budget.Add(-int64(cap(out)))
	}
	return w.conn.Write(out, &w.Writes)
}
