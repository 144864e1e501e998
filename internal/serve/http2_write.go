package serve

import (
	"os"
	"slices"
	"time"

	"github.com/brisk/brisk/internal/mem"
)

const (
	// quantum is how much of its body a stream sends before the next has a turn.
	quantum = 64 << 10
	// fullOutput is how much may wait to be written before streams are held back.
	fullOutput = 64 << 10
	// maxBacklog is how much may wait before the reader is held back too, whose answers to the peer need no turn.
	maxBacklog = 1 << 20
)

// flush writes the output, unless a writer is at work, who then sees to it. It needs m.mu, and lets go of it meanwhile.
func (m *mux) flush() {
	if m.writing || len(m.wire.Out) == 0 {
		return
	}
	m.writing = true
	m.writeOnce()
	m.writing = false
	m.flushAside() // the caller has its own stream to get on with
}

// flushAside is flush that never waits. It needs m.mu.
func (m *mux) flushAside() {
	if m.writing || len(m.wire.Out) == 0 {
		return
	}
	m.writing = true
	go func() {
		m.mu.Lock()
		for len(m.wire.Out) > 0 {
			m.writeOnce()
		}
		m.writing = false
		m.mu.Unlock()
		if m.conn.config.ReportStates {
			m.report(StateIdle)
		}
	}()
}

// writeOnce is for the writer. It needs m.mu, and lets go of it meanwhile.
func (m *mux) writeOnce() {
	out := m.wire.Out
	m.wire.Out = nil
	if m.failure == nil {
		m.wakeSender()
		m.mu.Unlock()
		m.conn.writeTimed = false
		err := m.conn.write(out)
		m.mu.Lock()
		if err != nil {
			m.failure = err
			m.abortStreams()
			m.arm()
		}
	}
	mem.Put(out)
	m.changed.Broadcast()
}

// mayProceed reports whether s could send if it were its turn. It needs m.mu.
func (m *mux) mayProceed(s *stream) bool {
	return len(m.wire.Out) < fullOutput && (!s.needsWindow || m.wire.Window(&s.wire) > 0)
}

// nextSender returns the stream whose turn it is, or nil. It needs m.mu.
func (m *mux) nextSender() *stream {
	if i := slices.IndexFunc(m.queue, m.mayProceed); i >= 0 {
		return m.queue[i]
	}
	return nil
}

// wakeSender needs m.mu.
func (m *mux) wakeSender() {
	if s := m.nextSender(); s != nil {
		s.writes.signal()
	}
}

func without(streams []*stream, s *stream) []*stream {
	i := slices.Index(streams, s)
	return slices.Delete(streams, i, i+1)
}

// awaitTurn returns nil when s may add a frame to the output. Streams take turns in the
// order in which they ask, but for those that have no window. It needs m.mu.
func (s *stream) awaitTurn(needsWindow bool) error {
	m := s.mux
	s.needsWindow = needsWindow
	if s.failure != nil {
		return s.failure
	}
	if len(m.queue) == 0 && m.mayProceed(s) && s.writes.deadline.IsZero() {
		return nil
	}
	s.startWriteClock()
	m.queue = append(m.queue, s)
	for since, sent := time.Now(), m.sent; s.failure == nil; {
		deadline := s.writes.until(s.limits.WriteTimeout, since)
		expired := !deadline.IsZero() && !time.Now().Before(deadline)
		othersProgress := m.writing || m.sent != sent
		switch {
		case expired && s.writes.deadline.IsZero() && s.wire.HasWindow() && othersProgress:
			since, sent = time.Now(), m.sent // it is the others' turns that are slow
		case expired:
			s.reset(os.ErrDeadlineExceeded)
			m.announce() // a peer that takes nothing gets no further streams to pin
			m.flushAside()
		case m.nextSender() == s:
			m.queue = without(m.queue, s)
			m.wakeSender()
			return nil
		case !m.writing && len(m.wire.Out) > 0:
			m.flush()
		default:
			m.wakeSender()
			s.writes.wait(&m.mu, deadline)
		}
	}
	m.queue = without(m.queue, s)
	m.wakeSender()
	return s.failure
}

// startWriteClock starts a WriteTimeout, which a response that never waits does not need. It needs m.mu.
func (s *stream) startWriteClock() {
	if !s.writeTimed && s.limits.WriteTimeout > 0 {
		s.writeTimed, s.writes.deadline = true, time.Now().Add(s.limits.WriteTimeout)
	}
}

// send adds a part of the body to the output, as windows and turns allow. It needs m.mu.
func (s *stream) send(p []byte, end bool) error {
	for m := s.mux; len(p) > 0; m.sent++ {
		if err := s.awaitTurn(true); err != nil {
			return err
		}
		n := m.wire.SendData(&s.wire, p[:min(len(p), quantum)], end && len(p) <= quantum)
		p, s.bodyBytes = p[n:], s.bodyBytes+int64(n)
	}
	return nil
}
