package client

import (
	"cmp"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/message"
)

var errStreamClosed = errors.New("brisk: read from a closed response body")

// A bodyStream is a response body that is still on its connection, which it gives up at the end or when closed.
// It may be closed from any goroutine, and that ends a Read that waits.
type bodyStream struct {
	conn       *conn
	untilClose bool
	settled    atomic.Bool // someone has decided whether the connection is kept

	mu       sync.Mutex // held during a Read
	exchange exchange
	reader   msgstate.BodyReader
	err      error
}

// A tunnelStream is what follows an upgrade or a CONNECT. It is written to as well.
type tunnelStream struct{ *bodyStream }

func (t tunnelStream) Write(p []byte) (int, error) { return t.conn.net.Write(p) }

// CloseWrite half-closes the connection, if it can.
func (t tunnelStream) CloseWrite() error {
	if half, ok := t.conn.net.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return errors.ErrUnsupported
}

// stream hands the exchange to the response's body.
func (x *exchange) stream(resp *message.Response, length int, tunnel bool) {
	if x.upload != nil {
		x.upload.detach()
	}
	s := &bodyStream{conn: x.conn, untilClose: length == fields.UntilClose, exchange: *x}
	x.conn = nil
	s.reader.Start(s.conn.in, &msgstate.ResponseHeadOf(&resp.Header).Header, length)
	if length == 0 {
		s.end(io.EOF)
	}
	if body := &msgstate.Of(resp).Body; tunnel {
		body.Stream = tunnelStream{s}
	} else {
		body.Stream = s
	}
}

func (s *bodyStream) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return 0, s.err
	}
	n, err := s.reader.Read(p)
	// Our own closing of the connection may look like the end of a body that has no length.
	if err != nil && (err != io.EOF || s.untilClose) {
		err = s.conn.explain(phaseBody, err)
	}
	if err != nil {
		s.end(err)
	}
	return n, err
}

// end finishes the exchange, and makes err the result of every later Read.
func (s *bodyStream) end(err error) {
	s.err = err
	s.exchange.finish(s.settled.CompareAndSwap(false, true) && s.reader.Done())
}

// Close gives up the rest of the body.
func (s *bodyStream) Close() error { return s.CloseWithError(nil) }

// CloseWithError is Close, with err for later reads to return.
func (s *bodyStream) CloseWithError(err error) error {
	err = cmp.Or(err, errStreamClosed)
	if !s.mu.TryLock() {
		if s.settled.CompareAndSwap(false, true) {
			s.conn.watchdog.abort(err)
		}
		s.mu.Lock()
	}
	defer s.mu.Unlock()
	if s.err == nil {
		s.reader.SkipBuffered() // a small body has often arrived whole, and then the connection can be kept
		s.end(err)
	}
	return nil
}
