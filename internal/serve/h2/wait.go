package h2

import (
	"sync"
	"time"

	"github.com/brisk/brisk/internal/exchange"
)

// A wait is one wait for progress, under a timer that the handler may set meanwhile.
type wait struct {
	timer    *exchange.Timer
	deadline time.Time // as of the last call of expired; zero for none
	stall    time.Time // the default deadline from the start of the wait
}

// expired reports whether the time is over, and whether that is only the default.
func (w *wait) expired() (expired, renewable bool) {
	if w.deadline, renewable = w.timer.Deadline(); renewable {
		if w.stall.IsZero() {
			w.stall = w.deadline
		}
		w.deadline = w.stall
	}
	return !w.deadline.IsZero() && !time.Now().Before(w.deadline), renewable
}

func (w *wait) renew() { w.stall = time.Time{} }

// A signal lets one goroutine sleep until something changes. The connection's lock guards it.
type signal struct {
	woken chan struct{} // made on first use, which most streams never come to
	timer *time.Timer
}

func (s *signal) wake() {
	select {
	case s.woken <- struct{}{}:
	default:
	}
}

// sleep releases mu until a call of wake or the deadline. It may return sooner.
func (s *signal) sleep(mu *sync.Mutex, deadline time.Time) {
	if s.woken == nil {
		s.woken = make(chan struct{}, 1)
		s.timer = time.AfterFunc(time.Hour, s.wake)
	}
	defer s.timer.Stop()
	if !deadline.IsZero() {
		s.timer.Reset(time.Until(deadline))
	}
	mu.Unlock()
	<-s.woken
	mu.Lock()
}
