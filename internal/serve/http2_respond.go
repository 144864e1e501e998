package serve

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/http2"
	"github.com/brisk/brisk/message"
)

var errHijackOverHTTP2 = errors.New("brisk: Hijack needs HTTP/1.1, because an HTTP/2 connection carries other requests too")

// conclude sends what the handler has produced.
func (s *stream) conclude() error {
	s.substituteIfLate(s.x.late.Load(), s.x.Watch())
	if status := s.x.responseHead.Status; s.x.Hijacker != nil {
		s.overrule(errHijackOverHTTP2, message.StatusHTTPVersionNotSupported, "This resource needs HTTP/1.1")
	} else if status > 0 && status < 200 || status > 999 { // RFC 9113, 8.1 and 8.6
		s.overrule(fmt.Errorf("brisk: HTTP/2 has no final status %d", status), message.StatusInternalServerError, "Internal Server Error")
	}
	return s.respond()
}

// substituteIfLate takes the exchange's watch, and answers with late on a new exchange unless that is nil.
func (s *stream) substituteIfLate(late *message.Response, watch *Watch) {
	s.watch = watch
	if late != nil {
		s.mux.conn.letGo(s.x, watch)
		s.replaceExchange()
		late.CopyTo(s.x.Response)
	}
}

// overrule replaces a response that HTTP/2 cannot carry.
func (s *stream) overrule(why error, status int, text string) {
	s.mux.conn.log(slog.LevelError, "cannot finish a request", why)
	s.x.Response.Reset()
	s.x.Response.SetStatusCode(status)
	s.x.Response.SetBodyString(text)
}

// respond adds the current response to the output, and writes as much as it must to make room.
func (s *stream) respond() error {
	m, x := s.mux, s.x
	c, h, body := m.conn, x.responseHead, &x.responseState.Body
	bodiless, skipped := x.frameResponse(s.head, c.config, mem.Bytes(c.config.Name))
	if skipped && !bodiless {
		h.Length, h.Sized = 0, false // a length with no body would be malformed
	}
	// The answer to a malformed request stops short of its end, where a reset follows (RFC 9113, 8.1.1).
	_, malformed := s.refusal.(*http2.StreamError)
	if !skipped && body.Stream != nil {
		return s.sendStream(body, !malformed)
	}
	var data []byte
	if !skipped {
		data = body.Bytes()
	}
	trailing := !skipped && h.Length < 0
	end := !trailing && !malformed

	m.mu.Lock()
	err := s.sendHead(end && len(data) == 0)
	if err == nil {
		err = s.send(data, end)
	}
	if err == nil && trailing && !malformed {
		m.wire.SendTrailers(&s.wire, &h.Header)
	}
	m.mu.Unlock()
	return err
}

// sendHead needs m.mu.
func (s *stream) sendHead(end bool) error {
	m, h := s.mux, s.x.responseHead
	s.responded, s.status = true, h.Status
	if h.Close || m.conn.epoch.draining.Load() {
		m.announce()
	}
	err := s.awaitTurn(false)
	if err == nil {
		m.wire.SendResponse(&s.wire, h, m.conn.server.clock.current.Load().date, end)
	}
	return err
}

// sendStream sends a response whose body is a stream.
func (s *stream) sendStream(body *msgstate.Body, end bool) (err error) {
	m, h := s.mux, s.x.responseHead
	events, prompt := h.IsEventStream(), s.x.headGoesAlone()
	if events {
		body.MakeInterruptible()
	}
	m.mu.Lock()
	s.source, s.events = body.Stream, events
	if events && m.conn.epoch.overdue.Load() {
		s.interrupt(ErrShuttingDown)
	}
	s.startWriteClock()
	err = s.sendHead(false)
	if prompt {
		m.flush()
	}
	m.mu.Unlock()

	poured := false
	defer func() {
		m.mu.Lock()
		endsForShutdown := s.cause == ErrShuttingDown && h.Length < 0 // the peer sees an end and reconnects
		switch {
		case s.failure != nil:
			err = s.failure
		case poured && end && (err == nil || endsForShutdown):
			m.wire.SendTrailers(&s.wire, &h.Header)
			if err != nil {
				s.watch.Interrupt(s.cause)
			}
			err = nil
		}
		s.source, s.events = nil, false
		m.mu.Unlock()
		s.interrupts.Wait()
		_ = body.CloseStream(err) // the response is past changing
	}()
	if err == nil {
		if err = msgstate.Pour((*streamSink)(s), body.Stream, h.Length); err != nil {
			err = streamError{err}
		}
		poured = true
	}
	return err
}

// A streamSink is a stream that sends each write at once, as a part of its response's body.
type streamSink stream

func (sink *streamSink) Write(p []byte) (int, error) {
	s := (*stream)(sink)
	s.mux.mu.Lock()
	defer s.mux.mu.Unlock()
	if s.cause != nil {
		return 0, s.cause
	}
	if err := s.send(p, false); err != nil {
		return 0, err
	}
	s.mux.flush()
	return len(p), nil
}

// fail logs why a request went wrong, and resets its stream if the response is not whole. It returns the first cause.
func (s *stream) fail(err error) error {
	m := s.mux
	m.mu.Lock()
	if s.failure != nil {
		err = s.failure
	} else if s.wire.Sending() {
		s.reset(err)
	}
	m.mu.Unlock()
	reset, _ := err.(*http2.StreamError)
	switch lost := reset != nil && reset.Remote || err == ErrPeerLeft || err == ErrShuttingDown; {
	case lost && m.conn.config.LogAllErrors:
		m.conn.log(slog.LevelInfo, "stream lost", err)
	case !lost && err != errDone:
		m.conn.logFault("stream", err)
	}
	return err
}
