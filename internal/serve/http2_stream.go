package serve

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http2"
	"github.com/brisk/brisk/message"
)

// A stream is one request of an HTTP/2 connection. It belongs to the goroutine that is in run.
type stream struct {
	mux      *mux
	x        *Exchange
	runAside func() // run on a goroutine of its own, bound once so that starting it allocates nothing
	limits   Limits
	refusal  error // what is wrong with the header
	head     bool  // the method is HEAD
	started  bool  // the reader's

	// Guarded by mux.mu.
	wire        http2.Stream
	inbox       *inbox // nil without a body
	ownInbox    inbox
	writes      waiter
	writeTimed  bool
	needsWindow bool
	report                              // the runner's, but for responded
	failure     error                   // why it can send no more
	cancel      context.CancelCauseFunc // of the request's context, if it has one
	source      io.Reader               // the response's body, while that is being streamed
	events      bool                    // it is an event stream
	cause       error                   // why it was interrupted
	interrupts  sync.WaitGroup
}

func (m *mux) newStream() *stream {
	c := m.conn
	s, ok := c.server.streams.Get().(*stream)
	if !ok {
		s = &stream{x: c.config.App.NewExchange()}
		s.wire.Owner, s.x.stream, s.runAside = s, s, func() { s.run(0) }
	}
	s.mux, s.limits = m, c.config.Limits
	s.x.attach(c)
	return s
}

// accept opens the stream of an EventRequest, and returns it unless a body is to come. It needs m.mu.
func (m *mux) accept() *stream {
	if m.active >= maxHandlers || m.failure != nil {
		return nil // which refuses it
	}
	c, s := m.conn, m.newStream()
	m.opened++
	s.x.begin(m.opened, mem.Bytes(c.config.Name))
	s.refusal = m.wire.Accept(&s.wire, s.x.requestHead)
	if s.wire.Closed() {
		return nil // with the connection
	}
	m.active++
	if c.phase.Load() != phaseActive {
		c.phase.Store(phaseActive)
	}
	m.wait = waitUnknown
	if c.config.isLast(m.opened) {
		m.goAway()
	}
	s.started = !s.wire.Receiving()
	if s.started {
		return s
	}
	s.openInbox()
	m.unstarted = append(m.unstarted, s)
	return nil
}

// run answers the request. If the caller was the reader when it began the given turn
// and still is, run reports true, and leaves it to retire the stream and to write.
func (s *stream) run(turn uint64) (held bool) {
	m, returned := s.mux, false
	defer func() {
		if !returned {
			s.crashed(recover()) // the turn never ends, so the standby takes over
		}
		if !held {
			m.retireAside(s)
		}
	}()
	if m.conn.config.ReportStates {
		m.report(StateActive)
	}
	s.exchange()
	returned = true
	return m.leave(turn)
}

func (s *stream) exchange() {
	c, x := s.mux.conn, s.x
	s.head = string(x.requestHead.Method) == "HEAD"
	err := s.refusal
	if err == nil {
		err = s.admit()
	}
	switch {
	case err == nil:
		c.requests.Add(1)
		if !c.config.LazyTime {
			x.started = c.server.clock.now()
		}
		c.config.App.Handle(x)
		err = s.conclude()
	case err == errDone || s.failed() == nil && c.setRefusal(x, &err):
		s.substituteIfLate(x.late.Load(), x.Rejection(c.config))
		_ = s.respond() // err says more
	default:
		s.watch = x.Watch()
	}
	if err != nil {
		err = s.fail(err)
	}
	s.endWatch(err)
	s.endExchange()
}

// admit applies the limits, and returns nil if the handler is to be called.
func (s *stream) admit() error {
	cfg, h := s.mux.conn.config, s.x.requestHead
	if err := cfg.checkCounts(h); err != nil {
		return err
	}
	if cfg.GetOnly && !s.head && string(h.Method) != "GET" {
		return message.ErrGetOnly
	}
	if cfg.PerRequestLimits {
		s.limits.override(cfg.App.RequestLimits(s.x))
	}
	if s.inbox != nil || cfg.StreamBodies || h.Fields.Has(fields.Expect) {
		return s.receiveBody()
	}
	return nil
}

func (s *stream) failed() error {
	s.mux.mu.Lock()
	defer s.mux.mu.Unlock()
	return s.failure
}

// endExchange makes the stream's exchange ready for another request.
func (s *stream) endExchange() {
	m, x := s.mux, s.x
	kept := x.late.Load() != nil
	if s.inbox != nil {
		m.mu.Lock()
		s.inbox.revoke()
		m.mu.Unlock()
	}
	if rc := x.context.Load(); rc != nil {
		rc.cancel(ErrResponseEnded)
		kept = kept || m.conn.config.CancelOnDisconnect // whoever has its Done will ask for its Err
	}
	if kept || mem.Debug {
		s.replaceExchange()
	}
	x.end(m.conn.config.App, kept)
}

// replaceExchange leaves the current exchange to whoever still holds it, and begins a new one in its place.
func (s *stream) replaceExchange() {
	c, number := s.mux.conn, s.x.number
	s.x = c.config.App.NewExchange()
	s.x.stream = s
	s.x.attach(c)
	s.x.begin(number, mem.Bytes(c.config.Name))
}

// crashed answers 500 for a request during which the user's code panicked, unless its response had begun.
func (s *stream) crashed(value any) {
	c, x := s.mux.conn, s.x
	err := c.logPanic(value)
	s.mux.mu.Lock()
	if s.inbox != nil {
		s.inbox.revoke()
	}
	unanswered := !s.responded
	s.mux.mu.Unlock()
	c.abandonAfterPanic(x, &s.report, err)
	s.replaceExchange()
	if unanswered {
		s.x.setCrashResponse()
		_ = s.respond() // err says more
	}
	_ = s.fail(err) // err says more
	c.guard(func() { s.endWatch(err) })
	s.endExchange()
}

// retire closes a stream that has been answered, and keeps it for another request. It needs m.mu.
func (m *mux) retire(s *stream) {
	m.wire.Reset(&s.wire, http2.NoError) // the rest of the request is not wanted (RFC 9113, 8.1)
	m.active--
	m.retired = m.conn.server.clock.current.Load().at.Unix()
	s.x.conn, s.x.nc, s.mux, s.ownInbox.mux, s.inbox = nil, nil, nil, nil, nil
	s.refusal, s.failure, s.cause, s.cancel = nil, nil, nil, nil
	s.report, s.writeTimed, s.writes.deadline, s.writes.pinned = report{}, false, time.Time{}, false
	m.conn.server.streams.Put(s)
}

// retireAside is retire for a goroutine that is not the reader, and so cannot count on it to write.
func (m *mux) retireAside(s *stream) {
	m.mu.Lock()
	m.retire(s)
	m.arm()
	m.changed.Broadcast()
	m.flush()
	m.mu.Unlock()
	if m.conn.config.ReportStates {
		m.report(StateIdle)
	}
}

// wasReset is for a stream that the peer has reset, or that has been reset for the peer's fault. It needs m.mu.
func (s *stream) wasReset(err error) {
	if reset, ok := err.(*http2.StreamError); !ok || !reset.Remote {
		s.mux.conn.countRefusal(err)
	}
	s.abort(err)
}

// reset ends the stream from our side. It needs m.mu.
func (s *stream) reset(err error) {
	code := http2.InternalError
	if fault, ok := err.(*http2.StreamError); ok {
		code = fault.Code
	} else if errs.IsTimeout(err) || err == ErrShuttingDown {
		code = http2.Cancel
	}
	s.mux.wire.Reset(&s.wire, code)
	s.abort(err)
}

// abort tells all who wait for a closed stream. It needs m.mu.
func (s *stream) abort(err error) {
	if s.failure != nil {
		return
	}
	s.failure = err
	if s.inbox != nil {
		s.inbox.end(io.ErrUnexpectedEOF)
	}
	if s.cancel != nil {
		s.cancel(err)
	}
	s.interrupt(err)
	s.writes.signal()
}

// interrupt ends the response's body stream, if there is one. It needs m.mu.
func (s *stream) interrupt(cause error) {
	if s.source == nil || s.cause != nil {
		return
	}
	s.cause = cause
	if source, ok := s.source.(msgstate.Interrupter); ok {
		c := s.mux.conn
		s.interrupts.Go(func() { c.guard(func() { _ = source.CloseWithError(cause) }) })
	}
}

// cancelOnDeparture, pin and sendHints are what an Exchange asks of its stream. They need its lock.

func (s *stream) cancelOnDeparture(cancel context.CancelCauseFunc) {
	c := s.mux.conn
	s.mux.mu.Lock()
	defer s.mux.mu.Unlock()
	s.cancel = cancel
	if s.failure != nil {
		cancel(s.failure)
	} else if c.config.CancelOnDisconnect && c.epoch.draining.Load() {
		cancel(ErrShuttingDown)
	}
}

func (s *stream) pin(writes bool, t time.Time) {
	s.mux.mu.Lock()
	defer s.mux.mu.Unlock()
	if writes {
		s.writes.pin(t)
	} else if s.inbox != nil {
		s.inbox.pin(t)
	}
}

func (s *stream) sendHints(x *Exchange) error {
	if all := x.responseHead.Fields.All; slices.ContainsFunc(all, isLink) {
		return s.sendInterim(message.StatusEarlyHints, all, message.HeaderLink)
	}
	return s.failed()
}

func (s *stream) sendInterim(status int, all []fields.Field, only string) error {
	m := s.mux
	m.mu.Lock()
	defer m.mu.Unlock()
	if !s.responded {
		m.wire.SendInterim(&s.wire, status, all, only)
		m.flush()
	}
	return s.failure
}
