package h2

import (
	"cmp"
	"fmt"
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
	counted  int // how much of data's buffer the memory budget knows of
	promised int // how much it knows of in advance: the window of a body that has a length
	read     int // bytes so far
	declared int // the request's Length
	widened  bool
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
		s.countBody()
	}
	if !s.wire.Receiving() {
		s.endBody(io.EOF)
	}
	s.readable.wake()
}

// countBody tells the budget of a buffer that has grown. If there is no room for
// a large one that was not counted in advance and is not being read, the body fails. It needs c.mu.
func (s *stream) countBody() {
	b := &s.body
	large := cap(b.data) > exchange.FreeSize
	if !large && !s.started {
		return
	}
	s.recount()
	neglected := s.conn.config.StreamBodies && s.started && !s.reading && (b.read == 0 || len(b.data)-b.taken > 2*firstWindow)
	if large && b.promised == 0 && (neglected || s.Memory.Waiting()) && s.conn.config.Budget.Exceeded() {
		s.freeBuffer()
		s.endBody(exchange.ErrNoMemory)
	}
}

// promise counts a window that the peer is sure to fill, so that no more are granted than there is room for.
// A body of unknown length may be a stream that stays silent for hours. It needs c.mu.
func (s *stream) promise(window int) {
	if b := &s.body; b.declared > exchange.FreeSize {
		b.promised = min(window, b.declared-b.read)
		s.recount()
	}
}

// recount needs c.mu.
func (s *stream) recount() {
	b := &s.body
	if size := max(cap(b.data), b.promised); size != b.counted {
		s.conn.config.Budget.Add(int64(size - b.counted))
		b.counted = size
	}
}

// freeBuffer needs c.mu.
func (s *stream) freeBuffer() {
	b := &s.body
	mem.Put(b.data)
	if b.data, b.taken = nil, 0; b.err != nil {
		b.promised = 0
	}
	s.recount()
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
	s.body.promised = 0
	s.freeBuffer()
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
	s.reading = true
	defer func() { s.reading = false }()
	for wait := (wait{timer: &s.Reads}); b.taken == len(b.data) && b.err == nil; s.readable.sleep(&c.mu, wait.deadline) {
		if expired, _ := wait.expired(); expired {
			return 0, os.ErrDeadlineExceeded
		}
	}
	n, before := copy(p, b.data[b.taken:]), len(c.wire.Out)
	b.taken, b.read = b.taken+n, b.read+n
	if !b.widened && (b.declared > firstWindow || b.read >= firstWindow/2) && (c.config.Budget.Relaxed() || s.Memory.Reserved()) {
		window := cmp.Or(c.config.HTTP2.StreamWindow, streamWindow)
		b.widened = true
		if c.wire.Widen(&s.wire, window); !s.Memory.Reserved() { // otherwise what comes has its room already
			s.promise(window)
		}
	}
	if c.wire.Consumed(&s.wire, n); len(c.wire.Out) > before {
		c.flushAsync()
	}
	if b.taken < len(b.data) {
		return n, nil
	}
	s.freeBuffer()
	if b.trailers != nil {
		b.head.CopyTrailers(b.trailers)
		b.trailers = nil
	}
	return n, b.err
}

// bodyError returns what a read of the body returns after the stream has failed for cause.
func (s *stream) bodyError(cause error) error {
	if s.conn.config.GoWire { // programs tell these from a faulty body by net/http's words
		if reset, ok := cause.(*http2.StreamError); ok {
			return fmt.Errorf("stream error: stream ID %d; %v", s.wire.ID, reset.Code)
		} else if cause == exchange.ErrPeerLeft {
			return exchange.ErrClientDisconnected
		}
	}
	return io.ErrUnexpectedEOF
}
