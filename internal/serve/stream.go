package serve

import (
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

// A streamError is a failure of the handler's stream, and not of the connection.
type streamError struct{ error }

func (e streamError) Unwrap() error { return e.error }

// headGoesAlone is false if the head of a streamed response waits for the first bytes, because they are sure to come soon.
func (x *Exchange) headGoesAlone() bool {
	_, inMemory := x.responseState.Body.Stream.(interface{ Len() int })
	return x.responseHead.Length < 0 && !inMemory || x.Response.ImmediateHeaderFlush
}

// sendStream sends a streamed body after its header, which is in the output buffer.
func (c *conn) sendStream(h *fields.ResponseHeader, body *msgstate.Body) (err error) {
	events := h.IsEventStream()
	if events {
		body.MakeInterruptible()
	}
	// Where only the close ends the body, any close before that must be a reset, whoever makes it.
	unframed, whole := h.Length == fields.UntilClose, false
	if unframed {
		setLinger(c.nc, resetOnClose)
	}
	c.beginStream(body.Stream, events)
	defer func() {
		if cause := c.endStream(); cause != nil && err != nil {
			c.work.request.watch.Interrupt(cause)
			err, whole = errDone, cause == ErrShuttingDown && events // the peer sees an end and reconnects
			if whole && h.Length == fields.Chunked {
				c.work.out = append(c.work.out, "0\r\n\r\n"...)
			}
		}
		if unframed && whole {
			setLinger(c.nc, flushOnClose)
		} else if unframed {
			c.failed = true
		}
		_ = body.CloseStream(err) // the response is past changing
	}()

	if c.work.x.headGoesAlone() {
		if err := c.flush(); err != nil {
			return err
		}
	}
	if h.Length >= 0 {
		if sent, err := c.sendFile(body.Stream, int64(h.Length)); sent {
			return err
		}
	}
	if err := msgstate.Pour((*bodySink)(c), body.Stream, h.Length); err != nil {
		if c.failed {
			return err
		}
		if err == ErrPeerLeft { // the stream has heard of it first
			return errDone
		}
		return streamError{err}
	}
	if h.Length == fields.Chunked {
		c.work.out = http1.AppendLastChunk(c.work.out, &h.Header)
	}
	whole = true
	return nil
}

// A bodySink is a conn that sends each write at once, as a part of the current response's body.
type bodySink conn

func (s *bodySink) Write(p []byte) (int, error) {
	c := (*conn)(s)
	if c.interrupted.Load() {
		return 0, errDone
	}
	if err := c.sendPart(p, c.work.x.responseHead.Length == fields.Chunked); err != nil {
		return 0, err
	}
	return len(p), c.flush()
}
