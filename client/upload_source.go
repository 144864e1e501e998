package client

import (
	"bytes"
	"io"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/msgstate"
)

// stuckAfter is how long the end of a call waits for a body stream that is in a Read.
const stuckAfter = 100 * time.Millisecond

// An uploadSource is a request body that a goroutine of its own reads.
type uploadSource struct {
	body        msgstate.Body // taken, copied or borrowed from the request
	reader      io.Reader     // of body
	releaseOnce sync.Once
	writing     atomic.Bool   // the goroutine is in a write that the end of the call interrupts
	done        chan struct{} // closed when the goroutine ends
}

// take takes a stream away from the request. It copies a body in memory only if it outlives the call.
func (s *uploadSource) take(body *msgstate.Body, outlivesCall bool) {
	s.done = make(chan struct{})
	switch {
	case body.Stream != nil:
		s.body.Stream, body.Stream = body.Stream, nil
		s.reader = s.body.Stream
	case body.Spool != nil:
		body.CopyTo(&s.body)
		s.reader = s.body.Spool.Reader()
	case outlivesCall:
		body.CopyTo(&s.body)
		s.reader = bytes.NewReader(s.body.Bytes())
	default:
		s.reader = bytes.NewReader(body.Bytes())
	}
}

// release closes the stream or gives up the copy, once.
func (s *uploadSource) release(cause error) {
	s.releaseOnce.Do(func() {
		_ = s.body.CloseStream(cause) // the content is whole, or cause says why not
		s.body.Reset(false, math.MaxInt)
	})
}

// stop waits for the goroutine, whose writes must fail by now, unless it is stuck in a Read.
func (s *uploadSource) stop() {
	if _, ok := s.reader.(msgstate.TrailerSource); ok {
		return
	}
	if _, ok := s.reader.(msgstate.Interrupter); ok {
		s.release(errUploadStopped)
	}
	for !s.endsWithin(stuckAfter) {
		// Nothing can interrupt a plain Read. Closing the stream may, and the goroutine ends when it returns.
		if !s.writing.Load() && mayBlock(s.reader) {
			s.release(errUploadStopped)
			return
		}
	}
}

func (s *uploadSource) endsWithin(d time.Duration) bool {
	select {
	case <-s.done:
		return true
	default:
	}
	select {
	case <-s.done:
		return true
	case <-time.After(d):
		return false
	}
}

func mayBlock(reader io.Reader) bool {
	switch reader.(type) {
	case *bytes.Reader, *bytes.Buffer, *strings.Reader, *io.SectionReader:
		return false
	}
	return true
}

// catchStreamPanic is deferred, and turns a panic of the stream into *err.
func catchStreamPanic(err *error) {
	if value := recover(); value != nil {
		*err = errs.NewStreamPanic(value)
	}
}
