package serve

import (
	"io"
	"math"
	"os"
	"sync"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http2"
)

// An inbox holds what has arrived of a request's body, at most streamWindow bytes, for any goroutine to read.
// One that a handler gets is never reused, so that it cannot reach another request's bytes.
type inbox struct {
	mux     *mux
	reading sync.Mutex // held during a Read, so that only one waits

	// Guarded by mux.mu.
	stream   *stream
	head     *fields.Header // gets the trailers when the body has been read
	data     []byte
	taken    int
	err      error // what follows data
	trailers *fields.Header
	short    bool
	waiter
}

// openInbox needs m.mu.
func (s *stream) openInbox() {
	in, h := &s.ownInbox, s.x.requestHead
	if s.mux.conn.config.StreamBodies {
		in = new(inbox)
	}
	in.mux, in.stream, in.head, in.err = s.mux, s, &h.Header, nil
	in.short, in.deadline, in.pinned = h.Length > 0 && h.Length <= msgstate.MaxShortBody, time.Time{}, false
	s.inbox = in
}

// receive takes the data or the trailers of an event. It needs m.mu.
func (s *stream) receive(ev *http2.Event) {
	in := s.inbox
	if ev.Kind == http2.EventTrailers {
		trailers := new(fields.Header) // the handler may be using the request's
		if err := s.mux.wire.ReadTrailers(&s.wire, trailers); err != nil {
			s.wasReset(err)
		} else if in.err == nil {
			in.trailers = trailers
		}
	} else if in.err == nil {
		if in.taken > len(in.data)/2 {
			in.data, in.taken = in.data[:copy(in.data, in.data[in.taken:])], 0
		}
		in.data = append(mem.Grow(in.data, len(ev.Data)), ev.Data...)
	}
	if !s.wire.Receiving() {
		in.end(io.EOF)
	}
	in.signal()
}

// end says what follows the data, unless that is known. It needs m.mu.
func (in *inbox) end(err error) {
	if in.err == nil {
		in.err = err
	}
	in.signal()
}

// revoke ends the reading, and takes the stream away. It needs m.mu.
func (in *inbox) revoke() {
	if in.taken < len(in.data) || in.err == nil {
		in.err = errUploadEnded
	}
	mem.Put(in.data)
	in.data, in.taken, in.stream, in.head, in.trailers = nil, 0, nil, nil, nil
	in.signal()
}

// await returns how many bytes can be taken, or why there will be no more. It needs m.mu.
func (in *inbox) await() (int, error) {
	if in.err == nil && in.mux.conn.epoch.bodiesLate.Load() && in.stream.limits.ReadTimeout == 0 && !in.pinned {
		in.err = os.ErrDeadlineExceeded
	}
	var since time.Time
	for in.taken == len(in.data) {
		if in.err != nil {
			in.deliverTrailers()
			return 0, in.err
		}
		now := time.Now()
		if since.IsZero() {
			since = now
		}
		if deadline := in.until(in.stream.limits.ReadTimeout, since); deadline.IsZero() || now.Before(deadline) {
			in.wait(&in.mux.mu, deadline)
		} else {
			in.err = os.ErrDeadlineExceeded
		}
	}
	return len(in.data) - in.taken, nil
}

func (in *inbox) deliverTrailers() {
	if in.trailers != nil {
		in.head.CopyTrailers(in.trailers)
		in.trailers = nil
	}
}

// take moves data to p, and grants the peer as much again. It needs m.mu.
func (in *inbox) take(p []byte) int {
	m, n := in.mux, copy(p, in.data[in.taken:])
	in.taken, in.short = in.taken+n, false
	before := len(m.wire.Out)
	m.wire.Consumed(&in.stream.wire, n)
	if len(m.wire.Out) > before {
		m.flushAside()
	}
	return n
}

func (in *inbox) Read(p []byte) (int, error) {
	in.reading.Lock()
	defer in.reading.Unlock()
	in.mux.mu.Lock()
	defer in.mux.mu.Unlock()
	if len(p) == 0 {
		return 0, nil
	}
	if _, err := in.await(); err != nil {
		return 0, err
	}
	return in.take(p), nil
}

// IsShort implements msgstate.ShortBody.
func (in *inbox) IsShort() bool {
	in.mux.mu.Lock()
	defer in.mux.mu.Unlock()
	return in.short
}

// receiveBody makes the body available to the handler. errDone means that the response is set already.
func (s *stream) receiveBody() error {
	m, x := s.mux, s.x
	c, h := m.conn, x.requestHead
	if err := c.wantBody(x, s.limits.MaxBodyBytes); err != nil {
		return err
	}
	if s.inbox == nil {
		if c.config.StreamBodies && h.Sized {
			x.requestState.Body.Stream = noBody{}
		}
		return nil
	}
	if s.limits.ReadTimeout > 0 || h.ExpectsContinue() {
		m.mu.Lock()
		if s.limits.ReadTimeout > 0 {
			s.inbox.deadline = time.Now().Add(s.limits.ReadTimeout)
		}
		if h.ExpectsContinue() && s.wire.Receiving() {
			m.wire.SendInterim(&s.wire, 100, nil, "")
			m.flush()
		}
		m.mu.Unlock()
	}
	if c.config.StreamBodies {
		x.requestState.Body.Stream = s.inbox
		return nil
	}
	if err := s.readBody(); err != nil {
		return err
	}
	return x.checkFormValues(s.limits.MaxBodyBytes)
}

// readBody moves the whole body from the inbox to the request.
func (s *stream) readBody() error {
	m, x := s.mux, s.x
	body, declared := &x.requestState.Body, x.requestHead.Length
	most := declared
	if declared == fields.Chunked {
		most = math.MaxInt
	}
	for total := 0; ; {
		m.mu.Lock()
		arrived, err := s.inbox.await()
		n := s.inbox.take(body.Buffer[len(body.Buffer):cap(body.Buffer)])
		m.mu.Unlock()
		switch {
		case err == io.EOF:
			return spillRest(body)
		case err != nil:
			return err
		case arrived > s.limits.MaxBodyBytes-total:
			return errs.BodyTooLarge
		}
		body.Buffer, total = body.Buffer[:len(body.Buffer)+n], total+n
		if n < arrived {
			if err := m.conn.makeRoom(x, arrived-n, max(declared, total+1), most-total); err != nil {
				return storageError{err}
			}
		}
	}
}
