package serve

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

// The most of a streamed body that is read and dropped to keep its connection open, and the time for that.
const (
	maxDiscard  = 64 << 10
	discardTime = 30 * time.Second
)

var errUploadEnded = errors.New("brisk: the request body was read after its response had ended")

// A bodyStream is a request body that the handler reads itself, from any goroutine.
// Each request has its own, so that one that is kept too long cannot reach the next request's bytes.
type bodyStream struct {
	conn    *conn
	work    *workspace
	revoked atomic.Bool

	mu  sync.Mutex // held during a read; guards the input side of conn and work
	err error

	short atomic.Bool
}

// IsShort implements msgstate.ShortBody.
func (s *bodyStream) IsShort() bool { return s.short.Load() }

// offerStream gives the request a stream for its body, if it declares one.
func (c *conn) offerStream() error {
	w := c.work
	h, body := w.x.requestHead, &w.x.requestState.Body
	if h.Length == 0 {
		if h.Fields.Has(fields.ContentLength) {
			body.Stream = noBody{}
		}
		return nil
	}
	w.request.upload = &bodyStream{conn: c, work: w}
	w.request.upload.short.Store(h.Length > 0 && h.Length <= msgstate.MaxShortBody)
	body.Stream = w.request.upload
	c.uploading.Store(true)
	c.armBody()
	return c.flush()
}

func (s *bodyStream) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil && s.revoked.Load() {
		return 0, errUploadEnded
	}
	s.short.Store(false)
	return s.read(p)
}

// read needs s.mu.
func (s *bodyStream) read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && s.err == nil {
		if n, s.err = s.conn.readPiece(s.work, p); s.err != nil {
			s.conn.peerLeft()
		} else if s.work.body.Done() {
			s.err = io.EOF
			s.conn.uploadEnded()
		}
	}
	if n > 0 {
		return n, nil
	}
	return 0, s.err
}

// spent reports whether the connection could go on to another request if the handler read no more.
// It takes what has arrived of a chunked body, because only that shows where it ends.
func (s *bodyStream) spent(chunked bool) bool {
	if !s.mu.TryLock() {
		return false
	}
	defer s.mu.Unlock()
	s.revoked.Store(true)
	w := s.work
	for s.err == nil && !w.body.Done() && len(w.buffered()) > 0 {
		_, consumed, err := w.body.Next(w.buffered(), maxDiscard)
		w.consumed, s.err = w.consumed+consumed, err
	}
	if s.err != nil {
		return s.err == io.EOF
	}
	return w.body.Done() || !chunked && w.body.Ahead() <= maxDiscard
}

// revoke takes the connection back from the stream, and reports false if a read is still using it.
func (s *bodyStream) revoke() bool {
	s.revoked.Store(true)
	if !s.mu.TryLock() {
		return false
	}
	s.mu.Unlock()
	return true
}

// endUpload makes the connection ready for the next request, or reports false.
func (c *conn) endUpload(keep bool) bool {
	w := c.work
	upload := w.request.upload
	w.request.upload = nil
	if !upload.revoke() {
		w.spoiled = true
		c.escaped.Store(true)
		return false
	}
	defer c.uploading.Store(false)
	keep = keep && upload.spent(w.request.chunked) && (w.body.Done() || c.flush() == nil)
	if keep && !w.body.Done() {
		c.phase.Store(phaseHeader) // it has its answer, so Shutdown need not wait long
		c.armRead(timeout{set: discardTime})
	}
	for keep && !w.body.Done() {
		w.consumed = len(w.in)
		keep = c.fill(w) == nil
		if keep {
			_, w.consumed, _ = w.body.Next(w.in, maxDiscard) // a body with a length has no framing to get wrong
		}
	}
	c.phase.Store(phaseActive)
	c.unread = c.unread || !w.body.Done()
	return keep
}

// broken reports whether a read has failed.
func (s *bodyStream) broken() bool {
	if !s.mu.TryLock() {
		return false
	}
	defer s.mu.Unlock()
	return s.err != nil && s.err != io.EOF
}
