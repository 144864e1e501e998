package h3

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
	"github.com/brisk/brisk/message"
)

// A stream is one request of a connection, and its exchange.Transport. It belongs to the goroutine that is in run.
type stream struct {
	exchange.Runner
	conn     *conn
	number   uint64
	accepted time.Time    // if the server has a MaxQueueWait
	claimed  atomic.Int64 // of the connection's window

	// The reader's.
	in       input
	head     *fields.Header // gets the trailers
	declared int            // the request's Length
	received int
	trailers *fields.Header
	bodyErr  error // what follows the body

	// The writer's.
	out      []byte // frames that wait for Flush
	block    []byte // room for encoding fields
	trailing bool   // trailers may follow the response's body
	stalled  bool   // a write has had to wait for long

	mu      sync.Mutex   // guards what follows, and makes each change of a deadline one step
	quic    *quic.Stream // changes only between requests
	failure error        // why nothing more can be sent
	sent    bool         // the response is complete
	ended   bool         // End has been called
	unwatch func() bool
}

func (c *conn) newStream(q *quic.Stream, number uint64) *stream {
	s, ok := c.listener.streams.Get().(*stream)
	if !ok {
		s = new(stream)
		s.in.mayGrow = s.chargeInput
		s.Init(s, c.config)
	}
	s.mu.Lock()
	s.quic, s.failure, s.sent, s.ended = q, nil, false, false
	s.mu.Unlock()
	s.conn, s.number = c, number
	if c.config.MaxQueueWait > 0 {
		s.accepted = time.Now()
	}
	return s
}

func (s *stream) run() {
	c, returned := s.conn, false
	defer func() {
		if !returned {
			s.Crashed(c.socket.LogPanic(recover()), true)
		}
		s.quic.ReleaseStreamCredit()
		s.recycle()
		c.retire()
	}()
	s.Attach(&c.socket.Conn)
	s.Begin(s.number)
	if c.config.MaxQueueWait > 0 {
		s.Waited = time.Since(s.accepted)
	}
	c.report(exchange.StateActive)
	if fault := s.readHead(); s.failed() == nil {
		_ = s.Serve(fault) // End has dealt with it
	} else {
		_ = s.End(fault)
		s.Discard()
	}
	returned = true
}

// recycle keeps the stream for another request, unless the handler's goroutines may still be reading it.
func (s *stream) recycle() {
	if s.Spoiled {
		return
	}
	pool := &s.conn.listener.streams
	s.mu.Lock()
	s.quic = nil
	s.mu.Unlock()
	s.in.reset(nil)
	s.conn, s.head, s.trailers, s.bodyErr, s.received, s.stalled = nil, nil, nil, nil, 0, false
	s.out, s.block = kept(s.out), kept(s.block)
	s.Detach()
	pool.Put(s)
}

func kept(buffer []byte) []byte {
	if cap(buffer) > 2*smallWrite {
		return nil
	}
	return buffer[:0]
}

// End implements exchange.Transport.
func (s *stream) End(err error) error {
	s.mu.Lock()
	if s.ended {
		s.mu.Unlock()
		return err
	}
	if s.ended = true; s.unwatch != nil {
		s.unwatch()
		s.unwatch = nil
	}
	if err != nil && s.failure != nil {
		err = s.failure
	} else if err != nil && !s.sent {
		// A peer that has the extension for it still gets what was written, as over TCP.
		_ = s.quic.TryWriteAll(s.out)
		s.quic.SetReliableBoundary()
		s.reset(err)
	}
	s.mu.Unlock()

	if claimed := s.claimed.Swap(0); claimed > 0 {
		s.stopReading(err, claimed)
	}
	if _, fatal := err.(*connError); err != nil && !fatal { // the connection reports that
		s.conn.socket.LogFault("stream", err)
	}
	return err
}

// stopReading tells the peer that the rest of the request is not wanted (4.1).
// quic-go keeps what has arrived until the peer confirms that, and so the claim stays too.
func (s *stream) stopReading(err error, claimed int64) {
	code := quic.StreamErrorCode(codeNoError)
	if _, malformed := err.(*http1.Error); malformed { // 4.1.2
		code = codeMessage
	}
	window := s.conn.window
	s.quic.CancelRead(code)
	s.quic.SetReceiveFinalSizeCallback(func(int64) { window.claim(-claimed) })
}

func (s *stream) failed() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

// reset cuts off the response, and tells all who wait for the stream. It needs s.mu.
func (s *stream) reset(cause error) {
	if s.failure != nil {
		return
	}
	code := quic.StreamErrorCode(codeInternal)
	switch {
	case cause == io.ErrUnexpectedEOF:
		code = codeIncomplete
	case errs.IsTimeout(cause), cause == exchange.ErrShuttingDown, cause == exchange.ErrPeerLeft:
		code = codeCancelled
	}
	s.failure = cause
	s.quic.CancelWrite(code)
	s.quic.CancelRead(code)
	s.Interrupt(cause)
}

// Abort implements exchange.Transport.
func (s *stream) Abort(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended {
		s.reset(cause)
	}
}

// WatchPeer implements exchange.Transport. A stream's context ends when the peer wants no more, or the connection ends.
func (s *stream) WatchPeer() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return
	}
	q := s.quic
	switch {
	case s.failure != nil:
		s.Interrupt(s.failure)
	case s.sent:
	case q.Context().Err() != nil:
		s.reset(exchange.ErrPeerLeft)
	case s.unwatch == nil:
		s.unwatch = context.AfterFunc(q.Context(), func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.quic == q && !s.ended && !s.sent {
				s.reset(exchange.ErrPeerLeft)
			}
		})
	}
}

// DeadlineChanged implements exchange.Transport.
func (s *stream) DeadlineChanged(timer *exchange.Timer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	deadline, _ := timer.Deadline()
	if timer == &s.Reads {
		return s.quic.SetReadDeadline(deadline)
	}
	return s.quic.SetWriteDeadline(deadline)
}

// Hijack implements exchange.Transport.
func (*stream) Hijack(exchange.Takeover) (net.Conn, error) {
	return nil, &exchange.Unsupported{
		Reason: "Hijack needs HTTP/1.1, because an HTTP/3 connection carries other requests too",
		Status: message.StatusHTTPVersionNotSupported,
		Text:   "This resource needs HTTP/1.1",
	}
}
