package serve

import (
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
	"github.com/brisk/brisk/message"
)

const (
	// copiedBody is the largest body that is copied behind its header, so that both leave in one write.
	copiedBody = 96 << 10
	// safeResponse is the size of body that has surely left the machine before a reset could discard it.
	safeResponse = 8 << 10
)

// conclude sends what the handler has produced. It returns nil if the connection can go on.
func (c *conn) conclude() error {
	w := c.work
	late := w.x.late.Load()
	w.request.watch = w.x.Watch()
	if late != nil {
		c.substitute(late)
	}
	x := w.x
	if x.Hijacker != nil {
		if hijacked, err := c.hijack(); hijacked {
			return err
		}
	}

	r, h := &w.request, x.responseHead
	h.Close = h.Close || r.last || c.config.isLast(x.number) || c.epoch.draining.Load()
	if !h.Close && r.upload != nil && x.responseState.Body.Stream == nil { // a stream may go on reading the upload
		h.Close = !r.upload.spent(r.chunked)
	}
	err := c.respond()
	if r.watch != nil {
		c.endWatch(err)
	}
	keep := err == nil && !h.Close
	if !keep && !r.last && (h.Length < 0 || h.Length > safeResponse) {
		c.unread = true
	}
	if r.upload != nil {
		keep = c.endUpload(keep)
	}
	c.endExchange()
	if !keep && err == nil {
		return errDone
	}
	c.skipBlankLine()
	return err
}

// substitute leaves an exchange that has timed out to the user's code, and answers with late on a new one.
func (c *conn) substitute(late *message.Response) {
	w, number := c.work, c.work.x.number
	c.forgetDeparture()
	c.letGo(w.x, w.request.watch)
	c.replaceExchange()
	w.x.begin(number, w.name)
	late.CopyTo(w.x.Response)
}

// isLast reports whether a connection ends with the request that has the given number.
func (cfg *Config) isLast(number uint64) bool {
	return cfg.OneRequestPerConn || cfg.MaxRequestsPerConn > 0 && number >= uint64(cfg.MaxRequestsPerConn)
}

// frameResponse gives the response its length and its defaults. It reports whether
// the method or the status rules out a body, and whether none is sent for any reason.
func (x *Exchange) frameResponse(head bool, cfg *Config, serverName []byte) (bodiless, skipped bool) {
	h, body := x.responseHead, &x.responseState.Body
	bodiless = head || h.Bodiless()
	skipped = bodiless || x.Response.SkipBody
	if body.Stream != nil || !skipped || len(body.Bytes()) > 0 {
		h.Length, h.Sized = body.FramedLength(&h.Header), true
	}
	// Resetting a response, as ctx.Error does, resets these too.
	h.DefaultServer, h.NoDate = serverName, cfg.NoDate
	h.NoContentType = h.NoContentType || cfg.NoContentType
	return bodiless, skipped
}

// respond writes the current response, of which the last part may stay in the output buffer.
// If the way in which it is sent needs the connection to end, it sets the header's Close.
func (c *conn) respond() error {
	w := c.work
	x, r := w.x, &w.request
	h, body := x.responseHead, &x.responseState.Body
	r.responded, r.status, c.writeTimed = true, h.Status, false

	bodiless, skipped := x.frameResponse(r.head, c.config, w.name)
	if h.Length < 0 && r.http10 {
		h.Length, h.Close = fields.UntilClose, h.Close || !bodiless
	}
	if skipped && !bodiless && h.Length != 0 {
		h.Close = true // the peer would take the next response for this one's body
	}
	if r.http10 && !h.Close {
		x.Response.Header.Set(message.HeaderConnection, "keep-alive")
	}

	date := c.server.clock.current.Load().date
	if r.head && !h.Bodiless() {
		w.out = http1.AppendStatedResponseHead(w.out, h, date)
	} else {
		w.out = w.heads.AppendHead(w.out, h, date)
	}
	switch {
	case skipped:
		return nil
	case body.Stream != nil:
		return c.sendStream(h, body)
	case h.Length != fields.Chunked:
		r.bodyBytes = int64(len(body.Bytes()))
		return c.send(body.Bytes())
	}
	err := c.sendPart(body.Bytes(), true)
	w.out = http1.AppendLastChunk(w.out, &h.Header)
	return err
}

// sendPart sends a part of a body, as a chunk if need be.
func (c *conn) sendPart(data []byte, chunked bool) error {
	w := c.work
	w.request.bodyBytes += int64(len(data))
	if !chunked || len(data) == 0 {
		return c.send(data)
	}
	w.out = http1.AppendChunkSize(w.out, len(data))
	err := c.send(data)
	w.out = append(w.out, "\r\n"...)
	return err
}

// send adds data to the output, or writes both if data is large.
func (c *conn) send(data []byte) error {
	w := c.work
	if len(data) <= copiedBody {
		w.out = append(mem.Grow(w.out, len(data)+len("\r\n")), data...)
		return nil
	}
	first := keptBuffer - len(w.out)%keptBuffer // so that the header has no packet to itself
	w.out = append(mem.Grow(w.out, first), data[:first]...)
	if err := c.flush(); err != nil {
		return err
	}
	return c.write(data[first:])
}

// endExchange makes the workspace's exchange ready for another request.
func (c *conn) endExchange() {
	w := c.work
	x := w.x
	kept := w.spoiled || x.late.Load() != nil
	if rc := x.context.Load(); rc != nil {
		c.forgetDeparture()
		rc.cancel(ErrResponseEnded)
		kept = kept || c.config.CancelOnDisconnect // whoever has its Done will ask for its Err
	}
	if kept || mem.Debug {
		c.replaceExchange()
	}
	x.end(c.config.App, kept)
}
