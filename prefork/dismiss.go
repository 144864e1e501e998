package prefork

import (
	"slices"
	"time"

	"github.com/brisk/brisk/internal/preforkipc"
)

// stop ends the service with err, unless it is ending already.
func (s *supervisor) stop(err error) {
	if s.stopping {
		return
	}
	s.stopping, s.result = true, err
	s.system.announce(serviceStopping)
	s.system.stopListening()
	for _, w := range s.workers {
		w.order(s.timing.stop) // a program that is still starting may swallow the signal
		w.terminateOnce()
		s.dismiss(w, s.timing.stop.Total)
	}
}

// retire drains w while the service goes on.
func (s *supervisor) retire(w *worker) {
	if !w.order(s.timing.retire) || w.reached() < preforkipc.Listening {
		w.terminateOnce()
	}
	s.dismiss(w, s.timing.retire.Total)
}

func (s *supervisor) dismiss(w *worker, grace time.Duration) {
	w.dismissed = true
	s.killAfter(w, grace)
}

func (s *supervisor) killAfter(w *worker, grace time.Duration) {
	w.stopDeadline()
	w.deadline = s.after(grace, func() {
		if slices.Contains(s.workers, w) {
			s.settings.logf("worker %d (pid %d) has not finished in %v: killing it", w.index, w.pid(), grace)
			w.kill()
		}
	})
}

func (w *worker) stopDeadline() {
	if w.deadline != nil {
		w.deadline.Stop()
	}
}

func (w *worker) terminateOnce() {
	if !w.terminated {
		w.terminated = true
		w.terminate()
	}
}
