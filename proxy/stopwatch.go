package proxy

import (
	"sync/atomic"
	"time"
)

var epoch = time.Now().Add(-time.Second) // so that no reading is zero

// A stopwatch tells how long a state has lasted. It is safe for concurrent use, and its zero value is stopped.
type stopwatch struct{ started atomic.Int64 }

// start starts it from zero, and reports whether it was running.
func (s *stopwatch) start() bool { return s.started.Swap(int64(time.Since(epoch))) != 0 }

// stop reports whether it was running.
func (s *stopwatch) stop() bool { return s.started.Swap(0) != 0 }

// read returns zero if it is stopped.
func (s *stopwatch) read() (elapsed time.Duration, running bool) {
	if started := s.started.Load(); started != 0 {
		return time.Since(epoch) - time.Duration(started), true
	}
	return 0, false
}
