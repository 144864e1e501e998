package engine

import (
	"sync"
	"sync/atomic"
	"time"
)

// This file has what a session needs that lasts for hours and writes unasked, as a WebSocket does.

const (
	// coarseWait is the shortest wait for which the group's coarse clock is exact enough.
	coarseWait = 20 * clockStep
	// sweepsPerWait bounds how late WakeAfter is, and fastestSweep what that may cost.
	sweepsPerWait = 8
	fastestSweep  = 5 * time.Millisecond
)

func (s *socket) Swap(session Session) {
	s.KeepPolling()
	s.control.Lock()
	defer s.control.Unlock()
	l := s.loop
	l.mu.Lock()
	defer l.mu.Unlock()
	s.session = session
	l.push(s, now())
	l.wakeWorker()
}

func (s *socket) WakeAfter(d time.Duration) {
	const longest = 100 * 365 * 24 * time.Hour // more could overflow the clock
	g := s.loop.group
	switch {
	case d <= 0 || d > longest:
		s.reads.deadline.Store(0)
		return
	case d >= coarseWait:
		s.reads.deadline.Store(g.clock.Load() + int64(clockStep+d))
	default:
		s.reads.deadline.Store(now() + int64(d))
	}
	g.sweeps.atLeastEvery(max(d/sweepsPerWait, fastestSweep))
}

func (s *socket) TryWrite(p []byte) (written int) {
	s.writes.mu.Lock()
	if s.state.Load()&gone == 0 {
		if n, errno := send(s.fd, p); errno == 0 {
			written = n
		}
	}
	s.writes.mu.Unlock()
	return written
}

// A sweepTicker times a group's sweeps. Its period only ever shrinks.
type sweepTicker struct {
	*time.Ticker
	mu     sync.Mutex // makes a change of the period one step
	period atomic.Int64
}

func (t *sweepTicker) init(period time.Duration) {
	t.Ticker = time.NewTicker(period)
	t.period.Store(int64(period))
}

func (t *sweepTicker) atLeastEvery(period time.Duration) {
	if int64(period) >= t.period.Load() {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if int64(period) < t.period.Load() {
		t.period.Store(int64(period))
		t.Reset(period)
	}
}
