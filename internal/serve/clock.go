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

// now is time.Now at half the cost: it reads only the monotonic clock.
func (c *clock) now() time.Time {
	at := c.current.Load().at
	return at.Add(time.Since(at))
}

// wind makes sure that the clock is running. It needs s.mu.
func (s *Server) wind(now time.Time) {
	if s.clock.timer == nil || now.Unix() != s.clock.current.Load().at.Unix() {
		s.beat(now)
	}
}

// beat needs s.mu.
func (s *Server) beat(now time.Time) {
	next := &tick{now, bytesconv.AppendHTTPDate(nil, now)}
	s.clock.current.Store(next)
	s.clock.timer = time.AfterFunc(time.Second-time.Duration(now.Nanosecond()), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch {
		case s.clock.current.Load() != next: // wind got here first
		case s.conns == nil:
			s.clock.timer = nil
		default:
			s.beat(time.Now())
		}
	})
}
