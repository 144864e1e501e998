package h2

import (
	"io"
	"os"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http2"
)

// A body holds what has arrived of a request's body and has not been read: at most streamWindow bytes.
// The connection's lock guards it.
type body struct {
	data     []byte
	taken    int
	err      error          // what follows data
	head     *fields.Header // gets the trailers when the body has been read
	trailers *fields.Header
}

// receive takes the data or the trailers of an event. It needs c.mu.
func (s *stream) receive(ev *http2.Event) {
	b := &s.body
	if ev.Kind == http2.EventTrailers {
		trailers := new(fields.Header) // the handler may be using the request's
		if err := s.conn.wire.ReadTrailers(&s.wire, trailers); err != nil {
			s.wasReset(err)
		} else if b.err == nil {
			b.trailers = trailers
		}
	} else if b.err == nil {
		if b.taken > len(b.data)/2 {
			b.data, b.taken = b.data[:copy(b.data, b.data[b.taken:])], 0
		}
		b.data = append(mem.Grow(b.data, len(ev.Data)), ev.Data...)
	}
	if !s.wire.Receiving() {
		s.endBody(io.EOF)
	}
	s.readable.wake()
}

// endBody says what follows the data, unless that is known. It needs c.mu.
func (s *stream) endBody(err error) {
	if s.body.err == nil {
		s.body.err = err
	}
	s.readable.wake()
}

// dropBody ends the reading for good. It needs c.mu.
func (s *stream) dropBody() {
	mem.Put(s.body.data)
	s.body = body{err: exchange.ErrUploadEnded}
	s.readable.wake()
}

// Pending implements exchange.Transport.
func (s *stream) Pending() (arrived, announced int) {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	arrived = len(s.body.data) - s.body.taken
	return arrived, arrived
}

// ReadBody implements exchange.Transport. It grants the peer as much window as it has read.
func (s *stream) ReadBody(p []byte) (int, error) {
	c, b := s.conn, &s.body
	c.mu.Lock()
	defer c.mu.Unlock()
	for wait := (wait{timer: &s.Reads}); b.taken == len(b.data) && b.err == nil; s.readable.sleep(&c.mu, wait.deadline) {
		if expired, _ := wait.expired(); expired {
			return 0, os.ErrDeadlineExceeded
		}
	}
	n, before := copy(p, b.data[b.taken:]), len(c.wire.Out)
	b.taken += n
	if c.wire.Consumed(&s.wire, n); len(c.wire.Out) > before {
		c.flushAsync()
	}
	if b.taken < len(b.data) {
		return n, nil
	}
	if b.trailers != nil {
		b.head.CopyTrailers(b.trailers)
		b.trailers = nil
	}
	return n, b.err
}
