package prefork

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/brisk/brisk/internal/certs"
	"github.com/brisk/brisk/internal/preforkipc"
)

var errRefused = errors.New("refused")

func TestHooksComeInOrder(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.run(2)
		s.pass(2 * time.Second)
		s.fakes[1].kill()
		s.pass(0)
		s.send(syscall.SIGINT)
		s.expect("spawn 0", "spawn 1", "ready [0 1]", "READY=1", "reap 1", "spawn 2", "recover 1 2", "STOPPING=1", "stop listening")
		s.expectResult(nil)
		if index := s.fakes[2].worker.index; index != 1 {
			t.Errorf("the replacement has index %d", index)
		}
	})
}

func TestAnErrorFromAHookStopsEveryWorker(t *testing.T) {
	for name, failing := range map[string]int{"first": 1, "replacement": 3, "reload": 5, "OnMasterReady": -1} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(s *simulation) {
				s.OnChildSpawn = func(pid int) error { return map[int]error{failing: errRefused}[pid] }
				s.OnMasterReady = func([]int) error { return map[int]error{failing: errRefused}[-1] }
				s.run(3)
				s.pass(2 * time.Second)
				s.fakes[0].kill()
				s.pass(0)
				s.send(syscall.SIGHUP)
				s.expectResult(errRefused)
				if failing >= 0 && len(s.fakes) != failing+1 {
					t.Errorf("%d workers were started", len(s.fakes))
				}
			})
		})
	}
}

func TestOccasionalCrashesNeverEndTheService(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.run(1)
		for range 100 {
			s.pass(1100 * time.Millisecond)
			s.fakes[len(s.fakes)-1].kill()
			s.pass(100 * time.Millisecond)
			s.fakes[len(s.fakes)-1].kill() // one quick crash is within the threshold
		}
		s.pass(time.Second)
		s.expectAlive(200)
	})
}

func TestAProgramThatCannotStartEndsTheService(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.RecoverThreshold, s.born = 3, dies
		s.run(1)
		for i, backOff := range []time.Duration{50, 100, 200} {
			s.pass(backOff*time.Millisecond - 1)
			if len(s.fakes) != i+1 {
				t.Fatalf("%d workers before back-off %d is over", len(s.fakes), i)
			}
			s.pass(1)
		}
		s.expectResult(ErrOverRecovery)
	})
}

func TestFailingSlowlyIsStillFailingToStart(t *testing.T) {
	for _, states := range [][2]preforkipc.State{{preforkipc.Starting, preforkipc.Starting}, {preforkipc.Listening, preforkipc.Drained}} {
		simulate(t, func(s *simulation) {
			s.born = func(f *fake) error {
				f.worker.onMessage(states[0])
				time.AfterFunc(3*time.Second, func() {
					s.with(func() { f.worker.onMessage(states[1]) })
					f.kill()
				})
				return nil
			}
			s.run(1)
			s.pass(7 * time.Second)
			s.expectResult(ErrOverRecovery)
		})
	}
}

func TestAFailedForkIsTriedAgain(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.run(1)
		s.pass(2 * time.Second)
		s.born = func(*fake) error { s.born = serves; return errRefused }
		s.fakes[0].kill()
		s.pass(time.Second)
		s.expect("cannot replace worker 0: refused", "recover 0 1")
	})
}

func TestRecoverIntervalRunsForEachWorkerAndYieldsToAStop(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.RecoverInterval = time.Minute
		s.run(3)
		s.pass(2 * time.Second)
		s.fakes[0].kill()
		s.fakes[1].kill()
		s.pass(time.Minute - 1)
		s.expectAlive(2)
		s.expectRouted(2)
		s.pass(1)
		s.expectAlive(2, 3, 4)
		s.expectRouted()
		s.fakes[2].kill()
		s.pass(0)
		s.send(syscall.SIGTERM)
		s.expectResult(nil)
	})
}

func TestAFrozenWorkerIsReplacedWithin15Seconds(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.run(2)
		s.pass(time.Hour + time.Millisecond)
		s.with(func() { s.fakes[0].frozen = true })
		s.pass(4 * time.Second)
		s.expectRouted(1)
		s.pass(5 * time.Second)
		s.expectAlive(0, 1)
		s.pass(6*time.Second - 1)
		s.expectAlive(1, 2)
		s.expect("no heartbeat", "recover 0 2")
		s.expectRouted()
	})
}

func TestAWorkerThatNeverReportsIsReplacedWithGrowingPatience(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.born = silent
		s.run(1)
		s.pass(15 * time.Second)
		s.expectAlive(1)
		s.pass(15 * time.Second)
		s.expectAlive(1)
		s.pass(5 * time.Second)
		s.expectAlive(2)
	})
}

func TestAProducersChildNeedNotReport(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.useProducer()
		s.born = silent
		s.run(2)
		s.pass(time.Hour)
		s.expectAlive(0, 1)
		s.expectRouted()
		s.send(syscall.SIGHUP)
		s.pass(time.Second)
		s.expectAlive(2, 3)
	})
}

func TestAWorkerThatWillNotGoIsKilledAfterTheGracePeriod(t *testing.T) {
	for setting, grace := range map[time.Duration]time.Duration{0: 5 * time.Second, time.Minute: time.Minute} {
		simulate(t, func(s *simulation) {
			s.ShutdownGracePeriod = setting
			s.run(2)
			s.with(func() { s.fakes[1].deaf = true })
			s.send(syscall.SIGTERM)
			s.pass(grace - 1)
			s.expectAlive(1)
			s.pass(1)
			s.expectResult(nil)
		})
	}
}

func TestOldWorkersDrainOnlyWhenAllNewOnesAreReady(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.run(2)
		s.born = func(f *fake) error { f.worker.onMessage(preforkipc.Listening); return nil }
		s.send(syscall.SIGHUP)
		s.fakes[2].worker.onMessage(preforkipc.Serving)
		s.pass(30 * time.Second)
		s.expectAlive(0, 1, 2, 3)
		s.with(func() { s.fakes[0].deaf = true })
		s.fakes[3].worker.onMessage(preforkipc.Serving)
		s.pass(time.Minute)
		s.expectAlive(0, 2, 3)
		s.expect("RELOADING=1", "keep only 2", "READY=1", "reloaded")
		s.fakes[0].worker.onMessage(preforkipc.Drained)
		s.pass(5 * time.Minute)
		if got := s.fakes[0].got; !slices.Equal(got, []string{"order", "terminate", "kill"}) {
			t.Errorf("the old worker got %v", got)
		}
	})
}

func TestAFailedReloadLeavesTheOldWorkersServing(t *testing.T) {
	for reason, born := range map[string]func(*fake) error{
		"refused":        func(*fake) error { return errRefused },
		"the fake's end": dies,
		"ended after 900ms": func(f *fake) error {
			time.AfterFunc(900*time.Millisecond, f.kill)
			return serves(f)
		},
		"no heartbeat": silent,
		"not ready":    func(f *fake) error { f.worker.onMessage(preforkipc.Starting); return nil },
	} {
		simulate(t, func(s *simulation) {
			s.run(2)
			s.born = born
			for range 3 {
				s.send(syscall.SIGHUP)
				s.pass(2 * time.Minute)
				s.expectAlive(0, 1)
			}
			s.expect("RELOADING=1", "keep only 1", "READY=1 STATUS=Reload failed", reason, "reload failed", reason)
			s.born = serves
			s.send(syscall.SIGHUP)
			s.pass(time.Second)
			s.expectAlive(len(s.fakes)-2, len(s.fakes)-1)
			s.expect("Reload failed", "[READY=1 STATUS=Serving]")
		})
	}
}

func TestSignalsDuringAReloadCauseOneMore(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.RecoverInterval = 10 * time.Second
		s.run(1)
		s.pass(2 * time.Second)
		s.fakes[0].kill() // its replacement falls due when the reloads are over
		for range 5 {
			s.send(syscall.SIGHUP)
		}
		s.pass(time.Minute)
		s.expectAlive(2)
	})
}

func TestAWorkerThatStopsServingButStaysAliveIsReplaced(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.run(2)
		s.pass(time.Hour)
		s.with(func() { s.fakes[0].worker.onMessage(preforkipc.Drained) })
		s.pass(time.Second)
		s.expectAlive(1, 2)
	})
}

func TestHealthyWorkersOutliveReplacementsThatCannotStart(t *testing.T) {
	for name, born := range map[string]func(*fake) error{"exits": dies, "cannot be started": func(*fake) error { return errRefused }} {
		for _, producer := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", producer ", producer), func(t *testing.T) {
				simulate(t, func(s *simulation) {
					if producer {
						s.useProducer()
					}
					s.run(2)
					s.pass(2 * time.Second)
					s.born = born
					s.fakes[0].kill()
					s.pass(10 * time.Minute)
					s.expectAlive(1)
					s.expectRouted(1)
					s.expect("STATUS=Serving with too few workers", "the others go on serving, and the next try is in 5s")

					s.with(func() { s.born = serves })
					s.pass(6 * time.Second)
					s.expectAlive(1, len(s.fakes)-1)
					s.expectRouted()
					s.expect("too few workers", "[STATUS=Serving]")
				})
			})
		}
	}
}

func TestTheServiceEndsWhenItsLastWorkerCannotBeReplaced(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.run(2)
		s.pass(2 * time.Second)
		s.born = dies
		s.fakes[0].kill()
		s.pass(time.Minute)
		s.fakes[1].kill()
		s.pass(10 * time.Second)
		s.expectResult(ErrOverRecovery)
	})
}

func TestAReloadFailsOnlyIfItsCertificateIsKnownToBeWorse(t *testing.T) {
	sound, cut := new(certs.Flaw), &certs.Flaw{Level: 1, Cause: "cut off"}
	for _, c := range []struct {
		old, next *certs.Flaw
		survivor  int
	}{{sound, cut, 0}, {cut, cut, 1}, {cut, sound, 1}, {nil, cut, 1}, {sound, nil, 1}} {
		simulate(t, func(s *simulation) {
			s.born = func(f *fake) error { f.flaw = []*certs.Flaw{c.old, c.next}[f.id]; return serves(f) }
			s.run(1)
			s.send(syscall.SIGHUP)
			s.pass(2 * time.Second)
			s.expectAlive(c.survivor)
		})
	}
}

func TestTheGracePeriodsBoundAReloadsDrain(t *testing.T) {
	const s, m = time.Second, time.Minute
	for periods, want := range map[[2]time.Duration]preforkipc.Limits{
		{0, 0}:     {Idle: 3 * s, Undisturbed: 5 * m, Total: 5*m + 5*s},
		{m, 0}:     {Idle: 3 * s, Undisturbed: 55 * s, Total: m},
		{2 * s, 0}: {Idle: s, Undisturbed: s, Total: 2 * s},
		{0, m}:     {Idle: 3 * s, Undisturbed: m, Total: m + 5*s},
		{m, 9 * m}: {Idle: 3 * s, Undisturbed: 9 * m, Total: 10 * m},
	} {
		if got := (&Prefork{ShutdownGracePeriod: periods[0], ReloadGracePeriod: periods[1]}).intervals().reload; got != want {
			t.Errorf("%v: got %+v, want %+v", periods, got, want)
		}
	}
}
