package h3

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http2"
	"github.com/brisk/brisk/message"
)

const (
	// smallWrite is the most that is copied so as to leave together with other frames.
	smallWrite = 4 << 10
	// progressCheck is how long a write waits before its progress is checked, which quic-go reports only when it returns.
	progressCheck = 2 * time.Second
)

// WriteInterim implements exchange.Transport.
func (s *stream) WriteInterim(status int, list []fields.Field) error {
	s.block = http2.AppendQPACKInterim(s.block[:0], status, list)
	s.out = appendFrame(s.out, frameHeaders, s.block)
	return s.Flush()
}

// WriteHead implements exchange.Transport.
func (s *stream) WriteHead(data []byte, end bool) error {
	c, h := s.conn, s.X.ResponseHead()
	if h.Status > 0 && h.Status < 200 || h.Status > 999 { // 4.1, 4.5
		return &exchange.Unsupported{Reason: fmt.Sprint("HTTP/3 has no final status ", h.Status), Status: message.StatusInternalServerError, Text: "Internal Server Error"}
	}
	if s.Content == exchange.ContentSkipped {
		h.Length, h.Sized = 0, false // a length with no body would be malformed
	}
	s.trailing = h.Length < 0 && s.Content == exchange.ContentSent
	if h.Close {
		c.Drain()
	}
	if !end {
		s.WatchPeer() // the body's source may wait for long, with no write to fail
	}
	s.block = http2.AppendQPACKResponse(s.block[:0], h, c.config.Clock.Now().Date)
	s.out = appendFrame(s.out, frameHeaders, s.block)
	return s.Write(data, end)
}

// Write implements exchange.Transport.
func (s *stream) Write(data []byte, end bool) error {
	if len(data) > 0 {
		s.out = appendFrameHeader(s.out, frameData, len(data))
	}
	if len(s.out)+len(data) <= smallWrite {
		s.out = append(s.out, data...)
	} else if err := s.Flush(); err != nil {
		return err
	} else if err := s.send(data); err != nil {
		return err
	}
	if !end {
		return nil
	}
	if h := &s.X.ResponseHead().Header; s.trailing && len(h.Trailers.All) > 0 {
		s.block = http2.AppendQPACKTrailers(s.block[:0], h)
		s.out = appendFrame(s.out, frameHeaders, s.block)
	}
	if err := s.Flush(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == nil && s.quic.Close() != nil {
		s.reset(exchange.ErrPeerLeft)
	}
	s.sent = true
	return s.failure
}

// Flush implements exchange.Transport.
func (s *stream) Flush() error {
	out := s.out
	s.out = s.out[:0]
	return s.send(out)
}

// send returns when quic-go has taken all of p. It keeps no more than a packet that the peer has no room for.
func (s *stream) send(p []byte) error {
	var stall time.Time // the default deadline, from the last progress
	for len(p) > 0 {
		deadline, renewable, err := s.armWrite(stall)
		if err != nil {
			return err
		}
		n, err := s.quic.Write(p)
		if p, stall = p[n:], deadline; n > 0 || !renewable {
			stall = time.Time{}
		}
		if err != nil {
			s.writeStopped(err, n, stall)
		}
	}
	return s.failed()
}

// armWrite sets the deadline of a write, and returns the one that it stands for.
func (s *stream) armWrite(stall time.Time) (deadline time.Time, renewable bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if deadline, renewable = s.Writes.Deadline(); renewable && !stall.IsZero() {
		deadline = stall
	}
	check := time.Now().Add(progressCheck)
	if !deadline.IsZero() && deadline.Before(check) {
		check = deadline
	}
	s.quic.SetWriteDeadline(check)
	return deadline, renewable, s.failure
}

// writeStopped fails the stream, unless a write that sent n bytes was only stopped to have its progress checked.
func (s *stream) writeStopped(err error, n int, stall time.Time) {
	deadline, renewable := s.Writes.Deadline()
	if renewable {
		deadline = stall
	}
	switch {
	case !errors.Is(err, os.ErrDeadlineExceeded):
		s.Abort(exchange.ErrPeerLeft)
	case !deadline.IsZero() && !time.Now().Before(deadline):
		s.Abort(os.ErrDeadlineExceeded)
		if renewable {
			s.conn.Drain() // a peer that takes nothing gets no further streams to pin
		}
	case !s.stalled:
		s.stalled = true
		if !s.Memory.Charge(exchange.WaitCost+smallWrite) && n == 0 && !s.Memory.Reserved() {
			s.conn.config.Count.RejectedMemory.Add(1)
			s.Abort(exchange.ErrNoMemory)
		}
	}
}
