package nethttp

import (
	"errors"
	"net/http"
	"os"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/stdhttp"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http2"
)

// How much of a body is held back, as in net/http: a response that ends within it gets a Content-Length.
const (
	heldOnConn   = 2 << 10
	heldOnStream = 4 << 10
)

// flushDelay is how long the rest of a longer body may wait for more.
const flushDelay = time.Millisecond

// An output is the state of a response, from the call of the handler to its return.
type output struct {
	head    *fields.ResponseHeader // its Status is zero until the header is fixed
	held    []byte                 // written, and not yet given to the transport
	length  int64                  // of the body; negative if that is unknown
	written int64
	coding  string      // the handler's Transfer-Encoding
	flusher *time.Timer // see flushSoon
	failure error       // of the transport

	trailers   []string    // the announced names
	lateFields http.Header // the trailers, once the handler has returned

	http10    bool
	typed     bool // no Content-Type is to be guessed
	unsized   bool // no Content-Length is to be added
	trailing  bool // the header has promised trailers
	committed bool // the transport has the header
}

func (o *output) begin(head *fields.ResponseHeader, http10 bool) {
	*o = output{head: head, held: o.held[:0], length: -1, http10: http10}
}

// A writer has the methods of an http.ResponseWriter that all protocols have.
type writer struct{ call *call }

// A streamWriter is the http.ResponseWriter for HTTP/2 and later.
type streamWriter struct{ writer }

// Push implements http.Pusher, as for a client that has turned pushes off.
func (streamWriter) Push(string, *http.PushOptions) error { return http.ErrNotSupported }

func (w writer) Header() http.Header { return w.call.header }

func (w writer) WriteHeader(status int) {
	c := w.call
	c.writing.Lock()
	defer c.writing.Unlock()
	switch {
	case c.hijacked:
		c.service.logMisuse("response.WriteHeader on hijacked connection")
		return
	case c.out == nil || c.out.head.Status != 0:
		if !c.multiplexed {
			c.service.logMisuse("superfluous response.WriteHeader call")
		}
		return
	}
	stdhttp.CheckStatus(status)
	if status >= 200 || status == http.StatusSwitchingProtocols && !c.multiplexed {
		c.fixHeader(status)
	} else if status != http.StatusSwitchingProtocols { // RFC 9113, 8.6
		c.sendInterim(status)
	}
}

func (w writer) WriteString(s string) (int, error) { return w.Write(mem.Bytes(s)) }

func (w writer) Write(p []byte) (int, error) {
	c := w.call
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.hijacked && len(p) > 0 {
		c.service.logMisuse("response.Write on hijacked connection")
	}
	if err := c.beginWrite(); err != nil || len(p) == 0 && !c.multiplexed {
		return 0, err
	}
	o := c.out
	if o.head.Bodiless() {
		return 0, http.ErrBodyNotAllowed
	}
	if o.written += int64(len(p)); o.length >= 0 && o.written > o.length {
		return 0, http.ErrContentLength
	}
	room := heldOnConn
	if c.multiplexed {
		room = heldOnStream
	}
	if len(o.held)+len(p) <= room && o.failure == nil {
		o.held = append(o.held, p...)
		return len(p), nil
	}
	return c.overflow(p, room)
}

// beginWrite fixes the header, or says why nothing can be written. Like all that follows, it needs c.writing.
func (c *call) beginWrite() error {
	switch {
	case c.hijacked:
		return http.ErrHijacked
	case c.out == nil:
		return errEnded
	case c.out.head.Status == 0:
		c.fixHeader(http.StatusOK)
	}
	return nil
}

// overflow writes p, which does not fit in the room for what is held.
func (c *call) overflow(p []byte, room int) (int, error) {
	o, rest := c.out, p
	if len(o.held) > 0 {
		fits := min(len(p), room-len(o.held))
		o.held, rest = append(o.held, p[:fits]...), p[fits:]
		c.pushHeld()
	}
	if len(rest) > room {
		c.push(rest)
	} else {
		o.held = append(o.held, rest...)
	}
	c.flushSoon()
	if o.failure != nil {
		return 0, o.failure
	}
	return len(p), nil
}

func (c *call) pushHeld() {
	c.push(c.out.held)
	c.out.held = c.out.held[:0]
}

// push gives the transport the header, unless that has been done, and a part of the body.
func (c *call) push(p []byte) {
	if !c.out.committed {
		c.frame(p, false)
	}
	c.note(c.runner.Push(p))
}

func (c *call) flushPushed() { c.note(c.runner.Flush()) }

// flushSoon sends what has been pushed, unless the handler returns first. net/http writes every 4 KB, so handlers may
// count on a long body to get out without a flush. But most return at once, and then one write does for all of it.
func (c *call) flushSoon() {
	if deadline, renewable := c.runner.Writes.Deadline(); !renewable && !deadline.IsZero() && time.Until(deadline) < flushDelay {
		c.flushPushed() // so that the write itself fails
	} else if c.out.flusher == nil {
		c.out.flusher = time.AfterFunc(flushDelay, func() {
			c.writing.Lock()
			defer c.writing.Unlock()
			if c.out != nil && !c.hijacked {
				c.out.flusher = nil
				c.flushPushed()
			}
		})
	}
}

// note keeps the first failure of the transport, which also cancels the context.
func (c *call) note(err error) {
	if err == nil || c.out.failure != nil {
		return
	}
	c.cancellable().cancel()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.out.failure = err; c.expired {
		c.out.failure = os.ErrDeadlineExceeded
	} else if _, reset := err.(*http2.StreamError); reset {
		c.out.failure = errStreamClosed
	} else if err == exchange.ErrPeerLeft && c.multiplexed {
		c.out.failure = exchange.ErrClientDisconnected
	}
}

// errStreamClosed has net/http's words, by which programs tell a peer that has left from a fault.
var errStreamClosed = errors.New("http2: stream closed")

// Flush implements http.Flusher.
func (w writer) Flush() { _ = w.FlushError() } // the next write fails too

// FlushError is what http.ResponseController calls.
func (w writer) FlushError() error {
	c := w.call
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.beginWrite(); err != nil {
		return err
	}
	c.pushHeld()
	c.flushPushed()
	return c.out.failure
}

// EnableFullDuplex is what http.ResponseController calls.
func (w writer) EnableFullDuplex() error {
	w.call.mu.Lock()
	defer w.call.mu.Unlock()
	w.call.fullDuplex = true
	return nil
}

// complete gives the transport the rest of the response of a handler that has returned.
func (c *call) complete() {
	o, h := c.out, c.out.head
	if h.Status == 0 {
		c.fixHeader(http.StatusOK)
	}
	if mayTrail := o.committed || o.trailing || c.multiplexed || o.unsized || o.coding != ""; mayTrail && c.onlyType() == nil {
		o.lateFields = stdhttp.Trailers(c.header, o.trailers)
	}
	if !o.committed {
		c.frame(o.held, true)
		if h.Length == len(o.held) || h.Length >= 0 && c.multiplexed || h.Bodiless() || c.runner.Head {
			c.runner.Send(o.held)
			return
		}
	}
	c.pushHeld()
	for name, values := range o.lateFields {
		c.add(&h.Trailers, fields.Other, name, values)
	}
	sortFields(h.Trailers.All)
}
