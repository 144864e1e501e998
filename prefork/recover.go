package prefork

import (
	"fmt"
	"slices"
	"time"

	"github.com/brisk/brisk/internal/preforkipc"
)

func (s *supervisor) exited(w *worker, how string, lived time.Duration) {
	s.workers = slices.DeleteFunc(s.workers, func(other *worker) bool { return other == w })
	w.stopKillTimer()
	if w.stopping {
		return
	}
	what := fmt.Sprintf("%v ended after %v: %s", w, lived.Round(time.Millisecond), how)
	if w.generation != s.generation {
		s.failReload("new " + what)
		return
	}
	s.settings.logf("%s", what)
	if s.stayedUp(w, lived) {
		s.failedStarts = 0
		s.replace(w)
	} else {
		s.failedToStart(w)
	}
}

// anyServing reports whether the service has started, and a worker still accepts connections.
// Then no failure to start another ends it: the cause may be a file that only a start reads.
func (s *supervisor) anyServing() bool {
	return s.up && slices.ContainsFunc(s.workers, func(w *worker) bool { return !w.stopping && s.ready(w) })
}

func (s *supervisor) failedToStart(w *worker) {
	s.failedStarts++
	if threshold := s.settings.RecoverThreshold; s.failedStarts > threshold {
		if !s.anyServing() {
			s.settings.logf("stopping: %d workers in a row failed to start, and RecoverThreshold is %d", s.failedStarts, threshold)
			s.stop(ErrOverRecovery)
			return
		}
		s.settings.logf("%d workers in a row failed to start: the others go on serving, and the next try is in %v", s.failedStarts, s.backOff())
	}
	s.replace(w)
}

// backOff returns the wait before a replacement.
func (s *supervisor) backOff() time.Duration {
	if s.failedStarts == 0 {
		return s.settings.RecoverInterval
	}
	limit := s.timing.maxBackOff
	if s.failedStarts > s.settings.RecoverThreshold {
		limit = s.timing.maxRetry
	}
	return max(s.settings.RecoverInterval, min(s.timing.firstBackOff<<min(s.failedStarts-1, 16), limit))
}

func (s *supervisor) replace(old *worker) {
	s.after(s.backOff(), func() {
		if s.stopping || old.generation != s.generation { // a reload has replaced it
			return
		}
		w := &worker{index: old.index, generation: old.generation, startTimeouts: old.startTimeouts}
		switch err := s.start(w); {
		case err != nil && s.settings.CommandProducer != nil && !s.anyServing():
			s.stop(err)
		case err != nil: // the system may be short of memory or processes for a moment
			s.settings.logf("cannot replace worker %d: %v", old.index, err)
			s.failedToStart(old)
		case !s.stopping && s.settings.OnChildRecover != nil:
			s.settings.OnChildRecover(old.pid(), w.pid())
		}
	})
}

// checkHeartbeats kills and replaces the workers that have frozen.
func (s *supervisor) checkHeartbeats() {
	for _, w := range s.workers {
		missed, limit := int(w.missed.Add(1)), s.timing.frozenAfter
		connected := w.state() > preforkipc.Unknown
		if !connected {
			// It may only be slow to initialise, so each successor is given twice as long.
			limit <<= min(w.startTimeouts, 10)
		}
		if missed < limit || w.stopping || !connected && s.settings.CommandProducer != nil {
			continue
		}
		w.kill()
		w.stopping = true // it is replaced now, since the kernel may be slow to end it
		what := fmt.Sprintf("%v has sent no heartbeat for %v", w, time.Duration(missed-1)*s.timing.heartbeat)
		if w.generation != s.generation {
			s.failReload("new " + what)
			continue
		}
		if !connected {
			w.startTimeouts++
		}
		s.settings.logf("%s: replacing it", what)
		s.replace(w)
	}
}
