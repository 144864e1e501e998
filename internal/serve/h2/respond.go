package h2

import (
	"cmp"
	"fmt"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http2"
	"github.com/brisk/brisk/message"
)

// WriteInterim implements exchange.Transport.
func (s *stream) WriteInterim(status int, list []fields.Field) error {
	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	if status != message.StatusContinue || s.wire.Receiving() {
		c.wire.SendInterim(&s.wire, status, list, "")
		c.flush()
	}
	return s.failure
}

// WriteHead implements exchange.Transport.
func (s *stream) WriteHead(data []byte, end bool) error {
	c, h := s.conn, s.X.ResponseHead()
	switches := s.tunnel != nil && h.Status == message.StatusSwitchingProtocols
	if h.Status > 0 && h.Status < 200 && !switches || h.Status > 999 { // RFC 9113, 8.1 and 8.6
		return &exchange.Unsupported{Reason: fmt.Sprint("HTTP/2 has no final status ", h.Status), Status: message.StatusInternalServerError, Text: "Internal Server Error"}
	}
	if s.Content == exchange.ContentSkipped {
		h.Length, h.Sized = 0, false // a length with no body would be malformed
	}
	s.declined = h.Status >= 300
	s.trailing = h.Length < 0 && s.Content == exchange.ContentSent
	c.mu.Lock()
	defer c.mu.Unlock()
	if h.Close {
		c.announce()
	}
	if err := s.awaitRoom(false); err != nil {
		s.Unsent(len(data))
		return err
	}
	bodiless := end && len(data) == 0 && !s.trailing && !s.malformed()
	if s.tunnel == nil {
		c.wire.SendResponse(&s.wire, h, c.config.Clock.Load().Date, bodiless)
	} else if s.answerUpgrade(h, bodiless); switches {
		return nil
	}
	return s.write(data, end)
}

// Write implements exchange.Transport.
func (s *stream) Write(data []byte, end bool) error {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	return cmp.Or(s.write(data, end), s.failure)
}

// write needs c.mu.
func (s *stream) write(data []byte, end bool) error {
	end = end && !s.malformed()
	err := s.send(data, end && !s.trailing)
	if err == nil && end && s.wire.Sending() {
		s.conn.wire.SendTrailers(&s.wire, &s.X.ResponseHead().Header)
	}
	return err
}

// malformed reports whether the request is. Its answer stops short of its end, where a reset follows (RFC 9113, 8.1.1).
func (s *stream) malformed() bool {
	_, malformed := s.fault.(*http2.StreamError)
	return malformed
}

// Flush implements exchange.Transport.
func (s *stream) Flush() error {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	s.conn.flush()
	return s.failure
}
