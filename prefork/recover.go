package prefork

import (
	"fmt"
	"slices"
	"time"

	"github.com/brisk/brisk/internal/preforkipc"
)

func (s *supervisor) exited(w *worker, how string, lived time.Duration) {
	s.workers = slices.DeleteFunc(s.workers, func(other *worker) bool { return other == w })
	w.stopDeadline()
	if w.dismissed {
		return
	}
	what := fmt.Sprintf("worker %d (pid %d) ended after %v: %s", w.index, w.pid(), lived.Round(time.Millisecond), how)
	switch {
	case w.generation != s.generation:
		s.abandonReload("new " + what)
	case s.stayedUp(w, lived):
		s.settings.logf("%s", what)
		s.crashes = 0
		s.replace(w)
	default:
		s.settings.logf("%s", what)
		s.failedToStart(w)
	}
}

func (s *supervisor) failedToStart(w *worker) {
	s.crashes++
	if s.crashes > s.settings.RecoverThreshold {
		s.settings.logf("stopping: %d workers in a row failed to start, and RecoverThreshold is %d", s.crashes, s.settings.RecoverThreshold)
		s.stop(ErrOverRecovery)
		return
	}
	s.replace(w)
}

func (s *supervisor) replace(old *worker) {
	s.after(max(s.settings.RecoverInterval, s.timing.backOff(s.crashes)), func() {
		if s.stopping || old.generation != s.generation { // a reload has filled the place
			return
		}
		w := &worker{index: old.index, generation: old.generation, unreported: old.unreported}
		switch err := s.start(w); {
		case err != nil && s.settings.CommandProducer != nil:
			s.stop(err)
		case err != nil: // the system may be short of memory or processes for a moment
			s.settings.logf("cannot replace worker %d: %v", old.index, err)
			s.failedToStart(old)
		case !s.stopping && s.settings.OnChildRecover != nil:
			s.settings.OnChildRecover(old.pid(), w.pid())
		}
	})
}

func (s *supervisor) lookForFrozen() {
	for _, w := range s.workers {
		silence, limit := int(w.silence.Add(1)), s.timing.frozenBeats
		reported := w.reached() > preforkipc.Silent
		if !reported {
			// It may only be slow to initialise, so each successor is given twice as long.
			limit <<= min(w.unreported, 10)
		}
		if silence < limit || w.dismissed || !reported && s.settings.CommandProducer != nil {
			continue
		}
		w.kill()
		w.dismissed = true // so that its place is filled even if the kernel is slow to end it
		what := fmt.Sprintf("worker %d (pid %d) has sent no heartbeat for %v", w.index, w.pid(), time.Duration(silence-1)*s.timing.beat)
		if w.generation != s.generation {
			s.abandonReload("new " + what)
			continue
		}
		if !reported {
			w.unreported++
		}
		s.settings.logf("%s: replacing it", what)
		s.replace(w)
	}
}
