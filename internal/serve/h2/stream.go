package h2

import (
	"io"
	"slices"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/serve/socket"
	"github.com/brisk/brisk/internal/wire/http2"
)

// A stream is one request of a connection, and its exchange.Transport.
// It belongs to the reader until it starts, and then to the goroutine that is in run.
type stream struct {
	exchange.Runner
	conn     *Conn
	runAsync func()  // run on a goroutine of its own, bound once so that starting it allocates nothing
	fault    error   // what is wrong with the header
	unwanted bool    // the peer had given up on it before it started
	trailing bool    // trailers may follow the response's body
	declined bool    // the response has a status of 300 or more
	started  bool    // the reader's
	tunnel   *tunnel // set if the request asks for a WebSocket

	// Guarded by conn.mu.
	wire               http2.Stream
	body               body
	readable, writable signal
	reading            bool // ReadBody is waiting for data
	stalled            bool // it has had to wait to send
	needsWindow        bool
	failure            error // why it can send no more
}

// accept opens the stream of an EventRequest, and returns it unless a body is to come. It needs c.mu.
func (c *Conn) accept() *stream {
	if c.failure != nil {
		return nil // which refuses it
	}
	if len(c.queue) >= crowdedQueue && c.config.Budget.Exceeded() { // a 503 would only join the queue
		c.config.Count.RejectedMemory.Add(1)
		return nil
	}
	s, ok := c.pool.streams.Get().(*stream)
	if !ok {
		s = new(stream)
		s.wire.Owner, s.runAsync = s, func() { s.run(0) }
		s.Init(s, c.config)
	}
	c.opened++
	s.conn = c
	s.Attach(&c.socket.Conn)
	s.Begin(c.opened)
	h := s.X.RequestHead()
	s.fault = c.wire.Accept(&s.wire, h)
	if s.wire.Closed() {
		return nil // with the connection
	}
	if s.unwanted, s.stalled = c.hungUp, false; len(c.resets) > 0 && !s.unwanted {
		_, s.unwanted = slices.BinarySearch(c.resets, s.wire.ID)
	}
	if c.config.MaxQueueWait > 0 {
		s.Waited = c.waited()
	}
	c.active++
	if c.socket.Phase.Load() != socket.Active {
		c.socket.Phase.Store(socket.Active)
	}
	c.wait = waitUnknown
	if c.active == c.maxHandlers() { // the peer moves to a new connection, where refusing its streams would lose them
		c.stage = finishing
		c.wire.GoAway(http2.EnhanceYourCalm, "too many handlers of reset streams")
	} else if c.config.IsLast(c.opened) {
		c.goAway()
	}
	if s.fault == nil && s.wire.WebSocket() {
		asHTTP1Upgrade(h)
		s.tunnel, s.body, s.started = &tunnel{stream: s}, body{}, true
		if !s.wire.Receiving() {
			s.body.err = io.EOF
		}
		return s
	}
	s.EndPending = s.wire.Receiving()
	if s.started = !s.EndPending; s.started {
		return s
	}
	s.body = body{head: &h.Header, declared: h.Length}
	c.unstarted = append(c.unstarted, s)
	return nil
}

// run answers the request. If the caller began the given call as the reader and
// still is that, run reports true, and leaves it to retire the stream and to write.
func (s *stream) run(call uint64) (isReader bool) {
	c, returned := s.conn, false
	defer func() {
		if !returned { // leave is not called, so the standby becomes the reader
			s.Crashed(c.socket.LogPanic(recover()), true)
		}
		if !isReader {
			c.retireAsync(s)
		}
	}()
	c.report(exchange.StateActive)
	if s.Serve(s.fault) == exchange.ErrHijacked && s.RunHijacker != nil { // End has dealt with any other error
		go s.RunHijacker()
		s.RunHijacker = nil
	}
	returned = true
	return c.leave(call)
}

// End implements exchange.Transport.
func (s *stream) End(err error) error {
	if err == nil && !s.EndPending && (s.tunnel == nil || s.tunnel.hijacked) {
		return nil
	}
	c := s.conn
	c.mu.Lock()
	s.dropBody()
	if err != nil && s.failure != nil {
		err = s.failure
	} else if err != nil && s.wire.Sending() {
		s.reset(err)
	}
	c.mu.Unlock()
	if err != nil {
		c.socket.LogFault("stream", err)
	}
	return err
}

// retire closes a stream that has been answered, and keeps it for another request. It needs c.mu.
func (c *Conn) retire(s *stream) {
	if !s.wire.Closed() && (s.tunnel == nil || !s.tunnel.counted) {
		c.stopUpload(s)
	}
	c.active--
	c.retired = c.config.Clock.Load().At.Unix()
	if !s.Spoiled && s.tunnel == nil {
		s.conn, s.fault, s.failure = nil, nil, nil
		s.Detach()
		c.pool.streams.Put(s)
	}
}

// resetDelay is how long a client has to read an error response before its upload is reset.
const resetDelay = 200 * time.Millisecond

// stopUpload says that the rest of a request is not wanted (RFC 9113, 8.1). curl 7.88 loses a response
// that arrives along with the reset, but after an error status it stops by itself. It needs c.mu.
func (c *Conn) stopUpload(s *stream) {
	if !s.declined || s.wire.Sending() || c.stage != accepting || !c.wire.ResetLater(&s.wire) {
		c.wire.Reset(&s.wire, http2.NoError)
	} else if c.resetter == nil {
		c.resetter = time.AfterFunc(resetDelay, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			if c.resetter = nil; c.stage != closing {
				c.wire.SendOwedResets()
				c.flushAsync()
			}
		})
	}
}

// retireAsync is retire for a goroutine that is not the reader, and so cannot count on it to write.
func (c *Conn) retireAsync(s *stream) {
	c.mu.Lock()
	c.retire(s)
	c.armRead()
	c.changed.Broadcast()
	c.flush()
	c.mu.Unlock()
	c.report(exchange.StateIdle)
}

// wasReset is for a stream that the peer has reset, or that has been reset for the peer's fault. It needs c.mu.
func (s *stream) wasReset(err error) {
	if reset, ok := err.(*http2.StreamError); !ok || !reset.Remote {
		s.conn.config.Count.Refusal(err)
	}
	s.abort(err)
}

// reset ends the stream from our side. It needs c.mu.
func (s *stream) reset(err error) {
	code := http2.InternalError
	if fault, ok := err.(*http2.StreamError); ok {
		code = fault.Code
	} else if errs.IsTimeout(err) || err == exchange.ErrShuttingDown {
		code = http2.Cancel
	}
	s.conn.wire.Reset(&s.wire, code)
	s.abort(err)
}

// abort tells all who wait for a closed stream. It needs c.mu.
func (s *stream) abort(err error) {
	if s.failure == nil {
		s.failure = err
		s.endBody(s.bodyError(err))
		s.writable.wake()
		s.Interrupt(err)
	}
	s.tunnel.release()
}

// Abort implements exchange.Transport.
func (s *stream) Abort(cause error) {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	s.reset(cause)
	s.conn.flushAsync()
}

// WatchPeer implements exchange.Transport. The reader reports each reset, so only an earlier one is left to report,
// or one that it has seen coming.
func (s *stream) WatchPeer() {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	if s.failure != nil {
		s.Interrupt(s.failure)
	} else if s.unwanted {
		s.PeerLeft()
	}
}

// DeadlineChanged implements exchange.Transport.
func (s *stream) DeadlineChanged(*exchange.Timer) error {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	s.readable.wake()
	s.writable.wake()
	return nil
}
