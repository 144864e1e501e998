package h3

import (
	"errors"
	"io"
	"math"
	"os"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
	"github.com/brisk/brisk/internal/wire/http2"
	"github.com/brisk/brisk/message"
)

const (
	// endGrace is how long a request whose method seldom has a body waits for the end of its stream.
	// Some clients send that in a packet of its own, and the handler would see a body of unknown length.
	endGrace = 250 * time.Millisecond
	// hurriedHeader is the time for a header while the memory budget is used up.
	hurriedHeader = time.Second
)

var (
	errUnexpectedFrame = &connError{codeFrameUnexpected, "unexpected frame on a request stream"} // 4.1
	errWrongLength     = malformed("the body differs from content-length")                       // 4.1.2
)

// malformed is the error of a request that gets a 400.
func malformed(reason string) error {
	return &http1.Error{Status: message.StatusBadRequest, Reason: reason}
}

// readHead fills in the request's head, and returns what is wrong with it. The stream has failed if nobody is left to tell.
func (s *stream) readHead() error {
	c, h := s.conn, s.X.RequestHead()
	s.claim(firstStreamWindow)
	deadline := c.config.HeaderDeadline(time.Now())
	if c.config.Budget.Exceeded() {
		deadline = time.Now().Add(within(deadline, hurriedHeader))
	}
	s.quic.SetReadDeadline(deadline)
	s.in.reset(s.quic)

	err := s.in.next()
	switch err {
	case io.EOF:
		s.Abort(io.ErrUnexpectedEOF)
	case nil:
		var block []byte
		if block, err = s.fieldBlock(); err == nil {
			err = http2.DecodeQPACKRequest(block, h, c.config.MaxHeaderBytes, c.config.Unvetted)
		}
	}
	if err == nil {
		err = s.findBody(h)
	}
	if err == nil && c.listener.early {
		err = s.awaitHandshake(h)
	}
	if s.in.ended {
		s.dropClaim()
	} else if err == nil && c.config.Budget.Exceeded() && s.EndPending {
		err = exchange.ErrNoMemory
	}
	h.HTTP2 = true // also of a head that was never decoded
	return s.explain(err)
}

// fieldBlock returns the payload of the open frame, which must be HEADERS.
func (s *stream) fieldBlock() ([]byte, error) {
	switch limit := s.conn.config.MaxHeaderBytes; {
	case s.in.kind != frameHeaders:
		return nil, errUnexpectedFrame
	case s.in.left > uint64(limit):
		return nil, errs.HeaderTooLarge(limit)
	}
	return s.in.payload()
}

// chargeInput counts a header that outgrows the sizes which the first claim covers.
func (s *stream) chargeInput(n int) error {
	if n >= exchange.FreeSize && !s.Memory.Try(n) {
		return exchange.ErrNoMemory
	}
	return nil
}

// findBody decides whether the request has a body.
func (s *stream) findBody(h *fields.RequestHeader) error {
	if !s.in.atEnd() && h.Length == 0 && (h.Sized || isSafe(h.Method) || string(h.Method) == "DELETE") && !h.Fields.Has(fields.Expect) {
		s.quic.SetReadDeadline(time.Now().Add(endGrace))
		_ = s.in.next() // a read of the body meets the same error
	}
	switch s.EndPending = !s.in.atEnd(); {
	case !s.EndPending && h.Length > 0:
		return errWrongLength
	case !h.Sized && s.EndPending:
		h.Length = fields.Chunked
	case !h.Sized:
		h.Unframed = true
	}
	s.head, s.declared = &h.Header, h.Length
	return nil
}

func isSafe(method []byte) bool {
	switch string(method) {
	case "GET", "HEAD", "OPTIONS", "TRACE":
		return true
	}
	return false
}

// awaitHandshake marks a safe request that may be a replay, and holds back any other until it cannot be (RFC 8470, 3).
func (s *stream) awaitHandshake(h *fields.RequestHeader) error {
	c := s.conn.quic
	select {
	case <-c.HandshakeComplete():
		return nil
	default:
	}
	if isSafe(h.Method) {
		h.Set(&h.Fields, fields.Other, "Early-Data", "1")
		return nil
	}
	select {
	case <-c.HandshakeComplete():
		return nil
	case <-c.Context().Done():
		return c.Context().Err()
	}
}

// explain turns an error of reading into one that package exchange knows, and acts on one that ends the stream.
func (s *stream) explain(err error) error {
	switch fault := err.(type) {
	case nil, *http1.Error, *errs.SmallBufferError:
		return err
	case *http2.StreamError:
		return malformed(fault.Reason)
	case *http2.ConnError:
		if fault.Code == http2.CompressionError {
			return s.explain(&connError{codeDecompression, "invalid QPACK data"})
		}
		return errs.HeaderTooLarge(s.conn.config.MaxHeaderBytes) // with no table to keep in step, the connection can go on
	case *connError:
		s.Abort(err)
		s.conn.fail(fault)
		return err
	}
	switch {
	case err == io.EOF || err == exchange.ErrNoMemory:
		return err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return os.ErrDeadlineExceeded
	}
	if cancelled, ok := err.(*quic.StreamError); ok && !cancelled.Remote && s.failed() == nil {
		return exchange.ErrUploadEnded
	}
	s.Abort(exchange.ErrPeerLeft)
	return io.ErrUnexpectedEOF
}

// claim adds n to the stream's share of the connection's window.
func (s *stream) claim(n int64) {
	s.claimed.Add(n)
	s.conn.window.claim(n)
}

func (s *stream) dropClaim() {
	if claimed := s.claimed.Swap(0); claimed > 0 {
		s.conn.window.claim(-claimed)
	}
}

// widenClaim follows the stream's window, which can have doubled only after half of it was read.
func (s *stream) widenClaim() {
	for {
		claimed := s.claimed.Load()
		if claimed == 0 || claimed >= maxStreamWindow || int64(s.received) <= claimed/2 || !s.claimed.CompareAndSwap(claimed, 2*claimed) {
			return
		}
		s.conn.window.claim(claimed)
	}
}

// Pending implements exchange.Transport.
func (s *stream) Pending() (arrived, announced int) {
	if in := &s.in; in.open && in.kind == frameData {
		announced = int(min(in.left, math.MaxInt))
		return min(len(in.buffered()), announced), announced
	}
	if s.in.ended && s.declared > 0 {
		return min(len(s.in.buffered()), s.declared-s.received), 0
	}
	return 0, 0
}

// ReadBody implements exchange.Transport.
func (s *stream) ReadBody(p []byte) (n int, err error) {
	if s.bodyErr != nil {
		return 0, s.bodyErr
	}
	if !s.in.ended {
		_ = s.DeadlineChanged(&s.Reads) // once, so that frames without data gain no time
	}
	// Once the whole stream has arrived nothing waits, so the end is returned with the last bytes.
	for err == nil && (n == 0 && len(p) > 0 || s.in.ended && (n < len(p) || !s.in.open)) {
		var more int
		more, err = s.readFrame(p[n:])
		n += more
	}
	if s.in.ended {
		s.dropClaim()
	} else {
		s.widenClaim()
	}
	if err = s.explain(err); err != os.ErrDeadlineExceeded {
		s.bodyErr = err
	}
	return n, err
}

// readFrame takes one step through the frames that follow the header (4.1).
func (s *stream) readFrame(p []byte) (n int, err error) {
	in := &s.in
	switch err := in.next(); {
	case err == io.EOF:
		return 0, s.endBody()
	case err != nil:
		return 0, err
	case s.trailers != nil:
		return 0, errUnexpectedFrame
	case in.kind != frameData:
		return 0, s.readTrailers()
	case s.declared >= 0 && in.left > uint64(s.declared-s.received):
		return 0, errWrongLength
	}
	n, err = in.readPayload(p)
	s.received += n
	return n, err
}

func (s *stream) readTrailers() error {
	block, err := s.fieldBlock()
	if err != nil {
		return err
	}
	s.trailers = new(fields.Header) // the handler may be using the request's
	return http2.DecodeQPACKTrailers(block, s.trailers, s.conn.config.MaxHeaderBytes)
}

func (s *stream) endBody() error {
	if s.received < s.declared {
		return errWrongLength
	}
	if s.trailers != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !s.ended {
			s.head.CopyTrailers(s.trailers)
		}
	}
	return io.EOF
}
