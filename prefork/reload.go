package prefork

import (
	"fmt"
	"math"
	"time"

	"github.com/brisk/brisk/internal/certs"
)

// A reload starts a new generation of workers beside the one that serves. The old one is drained only
// when all the new workers are ready and have stayed up, so that a bad binary interrupts nothing.
type reload struct {
	wanted    bool // SIGHUP has come since the last one began
	candidate int  // the generation being tried, or zero
	last      int  // the highest generation so far
	deadline  *time.Timer
	inPlace   bool   // system.reloadInPlace is running
	failure   string // why the last one failed, if it did
}

func (s *supervisor) updateReload() {
	if cause := s.worseCertificate(); cause != "" {
		s.failReload(cause)
	}
	if s.reload.candidate != 0 && s.all(s.reload.candidate, func(w *worker) bool { return w.stable && s.ready(w) }) {
		s.generation, s.failedStarts, s.up = s.reload.candidate, 0, true
		s.endReload()
		s.settings.logf("reloaded: the old workers are draining")
	}
	switch {
	case !s.reload.wanted || s.reload.underWay():
	case s.system.reloadInPlace != nil:
		s.beginReloadInPlace()
	default:
		s.beginReload()
	}
}

func (r *reload) underWay() bool { return r.candidate != 0 || r.inPlace }

func (s *supervisor) beginReloadInPlace() {
	s.reload = reload{inPlace: true}
	s.notify(serviceReloading)
	go func() {
		err := s.system.reloadInPlace()
		s.post(func() {
			if s.reload.inPlace = false; err != nil {
				s.reload.failure = err.Error()
				s.settings.logf("reload failed, and the old settings go on serving: %v", err)
			} else {
				s.settings.logf("reloaded")
			}
			if s.up && !s.stopping {
				s.notify(serviceReady)
			}
		})
	}()
}

// worseCertificate returns why a new worker's certificate is worse than an old worker's, if it is.
// The old workers have kept a good one that is no longer on disk, and the reload would lose it.
func (s *supervisor) worseCertificate() string {
	if s.reload.candidate == 0 {
		return ""
	}
	var worstNew certs.Flaw
	bestOld := math.MaxInt
	for _, w := range s.workers {
		switch flaw := w.certificateFlaw(); {
		case flaw == nil || w.stopping || !s.ready(w):
		case w.generation == s.generation:
			bestOld = min(bestOld, flaw.Level)
		case flaw.Level > worstNew.Level:
			worstNew = *flaw
		}
	}
	if worstNew.Level > bestOld {
		return worstNew.Cause
	}
	return ""
}

func (s *supervisor) beginReload() {
	candidate, wait := s.reload.last+1, s.timing.reloadWait+2*s.slowestStart
	s.reload = reload{candidate: candidate, last: candidate}
	s.reload.deadline = s.after(wait, func() {
		if s.reload.candidate == candidate && !s.stopping {
			s.failReload(fmt.Sprintf("the new workers were not ready in %v", wait.Round(time.Second)))
		}
	})
	s.notify(serviceReloading)
	s.system.keepOnly(s.generation)
	err := s.system.prepare(candidate)
	for index := 0; index < s.size && err == nil && !s.stopping; index++ {
		err = s.start(&worker{index: index, generation: candidate})
	}
	if err != nil {
		s.failReload(err.Error())
	}
}

func (s *supervisor) failReload(reason string) {
	s.reload.failure = reason
	s.endReload()
	s.settings.logf("reload failed, and the old workers go on serving: %s", reason)
}

func (s *supervisor) endReload() {
	s.reload.candidate = 0
	s.reload.deadline.Stop()
	for _, w := range s.workers {
		if w.generation != s.generation && !w.stopping {
			s.drainForReload(w)
		}
	}
	s.system.keepOnly(s.generation)
	if s.up {
		s.notify(serviceReady)
	}
}
