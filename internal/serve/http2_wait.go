package serve

import (
	"sync"
	"time"
)

// A waiter is one direction of a stream: its deadline, and the means for one goroutine to wait. The mux's lock guards it.
type waiter struct {
	deadline time.Time // of the whole message, from a timeout or from the handler
	pinned   bool      // the handler has set it, so even a zero one overrules the default

	wake  chan struct{} // made on first use, which most streams never come to
	timer *time.Timer
}

// until returns the deadline of a wait for progress that began at since, or the zero time.
func (w *waiter) until(setting time.Duration, since time.Time) time.Time {
	if setting == 0 && !w.pinned {
		return since.Add(defaults.stall)
	}
	return w.deadline
}

func (w *waiter) pin(deadline time.Time) {
	w.deadline, w.pinned = deadline, true
	w.signal()
}

func (w *waiter) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// wait lets go of mu until a signal or the deadline. It may return sooner.
func (w *waiter) wait(mu *sync.Mutex, deadline time.Time) {
	if w.wake == nil {
		w.wake = make(chan struct{}, 1)
		w.timer = time.AfterFunc(time.Hour, w.signal)
	}
	defer w.timer.Stop()
	if !deadline.IsZero() {
		w.timer.Reset(time.Until(deadline))
	}
	mu.Unlock()
	<-w.wake
	mu.Lock()
}
