package prefork

import (
	"fmt"
	"time"
)

// A reload starts a new generation of workers beside the one that serves. The old one is retired only
// when all the new workers are ready and have stayed up, so that a bad binary costs no service.
type reload struct {
	wanted   bool // SIGHUP has come since the last one began
	trial    int  // the generation being tried, or zero
	last     int  // the highest generation so far
	deadline *time.Timer
}

func (s *supervisor) reviewReload() {
	if s.reload.trial != 0 && s.all(s.reload.trial, func(w *worker) bool { return w.stable && s.ready(w) }) {
		s.generation, s.crashes, s.up = s.reload.trial, 0, true
		s.endReload()
		s.settings.logf("reloaded: the old workers are draining")
	}
	if s.reload.wanted && s.reload.trial == 0 {
		s.beginReload()
	}
}

func (s *supervisor) beginReload() {
	trial, wait := s.reload.last+1, s.timing.reloadWait+2*s.slowestStart
	s.reload = reload{trial: trial, last: trial}
	s.reload.deadline = s.after(wait, func() {
		if s.reload.trial == trial && !s.stopping {
			s.abandonReload(fmt.Sprintf("the new workers were not ready in %v", wait.Round(time.Second)))
		}
	})
	s.system.announce(serviceReloading)
	s.system.settle(s.generation)
	err := s.system.prepare(trial)
	for index := 0; index < s.size && err == nil && !s.stopping; index++ {
		err = s.start(&worker{index: index, generation: trial})
	}
	if err != nil {
		s.abandonReload(err.Error())
	}
}

func (s *supervisor) abandonReload(reason string) {
	s.endReload()
	s.settings.logf("reload failed, and the old workers go on serving: %s", reason)
}

func (s *supervisor) endReload() {
	s.reload.trial = 0
	s.reload.deadline.Stop()
	for _, w := range s.workers {
		if w.generation != s.generation && !w.dismissed {
			s.retire(w)
		}
	}
	s.system.settle(s.generation)
	if s.up {
		s.system.announce(serviceReady)
	}
}
