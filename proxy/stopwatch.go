package proxy

import (
	"sync/atomic"
	"time"
)

var epoch = time.Now().Add(-time.Second) // so that no reading is zero

// A stopwatch tells how long a state has lasted. It is safe for concurrent use, and its zero value is stopped.
type stopwatch struct{ started atomic.Int64 }

func (s *stopwatch) start() { s.started.Store(int64(time.Since(epoch))) }

func (s *stopwatch) stop() { s.started.Store(0) }

// read returns the time since the latest start, or zero if it is stopped.
func (s *stopwatch) read() time.Duration {
	if started := s.started.Load(); started != 0 {
		return time.Since(epoch) - time.Duration(started)
	}
	return 0
}
