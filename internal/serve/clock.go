package serve

import (
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/bytesconv"
)

// A tick is one second of a server's life. Requests share its Date text, and
// default deadlines are moved once a tick rather than once a request.
type tick struct {
	at   time.Time
	date []byte
}

// A clock ticks at the start of each second while its server has connections. It has no goroutine.
type clock struct {
	current atomic.Pointer[tick]
	timer   *time.Timer // nil when stopped; guarded by Server.mu
}

// A moment is a time.Time that costs less to take: one reading of the monotonic clock. The zero value is none.
type moment struct {
	tick  *tick
	after time.Duration
}

func (c *clock) now() moment {
	tick := c.current.Load()
	return moment{tick, time.Since(tick.at)}
}

func momentAt(t time.Time) moment { return moment{tick: &tick{at: t}} }

func (m moment) time() time.Time { return m.tick.at.Add(m.after) }

// keepClockRunning makes sure that the clock is running. It needs s.mu.
func (s *Server) keepClockRunning(now time.Time) {
	if s.clock.timer == nil || now.Unix() != s.clock.current.Load().at.Unix() {
		s.advanceClock(now)
	}
}

// advanceClock needs s.mu.
func (s *Server) advanceClock(now time.Time) {
	next := &tick{now, bytesconv.AppendHTTPDate(nil, now)}
	s.clock.current.Store(next)
	s.clock.timer = time.AfterFunc(time.Second-time.Duration(now.Nanosecond()), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch {
		case s.clock.current.Load() != next: // keepClockRunning got here first
		case s.conns == nil:
			s.clock.timer = nil
		default:
			s.advanceClock(time.Now())
		}
	})
}
