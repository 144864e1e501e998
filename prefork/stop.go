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
	s.notify(serviceStopping)
	s.system.stopListening()
	for _, w := range s.workers {
		w.requestDrain(s.timing.stop) // a program that is still starting may miss the signal
		w.terminateOnce()
		w.stopping = true
		s.killAfter(w, s.timing.stop.Total)
	}
}

// drainForReload drains w while the service goes on.
func (s *supervisor) drainForReload(w *worker) {
	if !w.requestDrain(s.timing.reload) || w.state() < preforkipc.Listening {
		w.terminateOnce()
	}
	w.stopping = true
	s.killAfter(w, s.timing.reload.Total)
}

func (s *supervisor) killAfter(w *worker, grace time.Duration) {
	w.stopKillTimer()
	w.killTimer = s.after(grace, func() {
		if slices.Contains(s.workers, w) {
			s.settings.logf("%v has not finished in %v: killing it", w, grace)
			w.kill()
		}
	})
}

func (w *worker) stopKillTimer() {
	if w.killTimer != nil {
		w.killTimer.Stop()
	}
}

func (w *worker) terminateOnce() {
	if !w.terminated {
		w.terminated = true
		w.terminate()
	}
}
