package memconn

import (
	"sync"
	"time"
)

// waiters are the readers, or the writers, of a stream, with their deadline.
// The timer is touched only by one who must wait, so a deadline that keeps moving on costs little.
// Apart from setDeadline and ring, every method needs the stream's lock.
type waiters struct {
	cond     sync.Cond
	count    int
	deadline time.Time
	timer    *time.Timer
	alarm    time.Time // when the timer fires; zero if it is not set
}

func (w *waiters) setDeadline(t time.Time) {
	w.cond.L.Lock()
	w.deadline = t
	w.wake()
	w.cond.L.Unlock()
}

func (w *waiters) expired() bool { return !w.deadline.IsZero() && time.Until(w.deadline) <= 0 }

// wait returns after a wake, and no later than the deadline.
func (w *waiters) wait() {
	if !w.deadline.IsZero() && (w.alarm.IsZero() || w.deadline.Before(w.alarm)) {
		w.alarm = w.deadline
		if w.timer == nil {
			w.timer = time.AfterFunc(time.Until(w.deadline), w.ring)
		} else {
			w.timer.Reset(time.Until(w.deadline))
		}
	}
	w.count++
	w.cond.Wait()
	w.count--
}

func (w *waiters) ring() {
	w.cond.L.Lock()
	w.alarm = time.Time{}
	w.wake()
	w.cond.L.Unlock()
}

func (w *waiters) wake() {
	if w.count > 0 {
		w.cond.Broadcast()
	}
}

// release wakes everyone for good.
func (w *waiters) release() {
	if w.timer != nil {
		w.timer.Stop()
	}
	w.wake()
}
