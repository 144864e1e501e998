package prefork

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk/internal/link"
)

// A fake is a process in a simulation. Unless a test says otherwise it serves at once, beats, and obeys.
type fake struct {
	*simulation
	id                      int
	worker                  *worker
	ended                   chan struct{}
	frozen, deaf, neverBeat bool
	got                     []string
}

func (f *fake) pid() int { return f.id }

func (f *fake) wait() string {
	<-f.ended
	f.note("reap %d", f.id)
	return "the fake's end"
}

func (f *fake) order(link.Limits) bool { f.receive("order", false); return true }
func (f *fake) terminate()             { f.receive("terminate", false) }
func (f *fake) kill()                  { f.receive("kill", true) }

func (f *fake) receive(what string, fatal bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.got = append(f.got, what)
	if (fatal || !f.deaf && !f.frozen) && f.alive() {
		close(f.ended)
	}
}

func (f *fake) alive() bool {
	select {
	case <-f.ended:
		return false
	default:
		return true
	}
}

func (f *fake) beat() {
	for ; f.alive(); time.Sleep(defaultTiming.beat) {
		f.mu.Lock()
		if !f.frozen && !f.neverBeat {
			f.worker.heard(link.Silent)
		}
		f.mu.Unlock()
	}
}

// A simulation runs a supervisor with the real intervals on a fake clock and without processes.
type simulation struct {
	Prefork
	t       *testing.T
	signals chan os.Signal
	result  chan error

	mu      sync.Mutex
	born    func(*fake) error
	fakes   []*fake // by pid
	notes   []string
	steered []int
}

func serves(f *fake) error { f.worker.heard(link.Serving); return nil }
func dies(f *fake) error   { close(f.ended); return nil }
func silent(f *fake) error { f.neverBeat = true; return nil }

func simulate(t *testing.T, test func(*simulation)) {
	synctest.Test(t, func(t *testing.T) {
		s := &simulation{t: t, born: serves, signals: make(chan os.Signal, 8), result: make(chan error, 1)}
		s.Logger, s.RecoverThreshold = s, 1
		s.OnChildSpawn = func(pid int) error { s.note("spawn %d", pid); return nil }
		s.OnMasterReady = func(pids []int) error { s.note("ready %v", pids); return nil }
		s.OnChildRecover = func(old, pid int) { s.note("recover %d %d", old, pid) }
		test(s)
		s.signals <- syscall.SIGTERM
		s.pass(time.Hour)
		for _, f := range s.fakes {
			s.expect(fmt.Sprint("reap ", f.id, ";"))
		}
	})
}

func (s *simulation) run(workers int) {
	supervisor := newSupervisor(&s.Prefork, workers, system{
		start:         s.start,
		prepare:       func(int) error { return nil },
		settle:        func(generation int) { s.note("settle %d", generation) },
		steer:         func(indexes []int) { s.with(func() { s.steered = indexes }) },
		announce:      func(state serviceState) { s.note("%s", state) },
		stopListening: func() { s.note("stop listening") },
		signals:       s.signals,
	})
	go func() { s.result <- supervisor.run() }()
	synctest.Wait()
}

func (s *simulation) start(w *worker) (process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := &fake{simulation: s, id: len(s.fakes), worker: w, ended: make(chan struct{})}
	if err := s.born(f); err != nil {
		return nil, err
	}
	s.fakes = append(s.fakes, f)
	go f.beat()
	return f, nil
}

func (s *simulation) with(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *simulation) Printf(format string, args ...any) { s.note(format, args...) }

func (s *simulation) note(format string, args ...any) {
	s.with(func() { s.notes = append(s.notes, fmt.Sprintf(format, args...)+";") })
}

func (s *simulation) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (s *simulation) send(signal os.Signal) {
	s.signals <- signal
	synctest.Wait()
}

// expect checks that the fragments have been noted, in this order.
func (s *simulation) expect(fragments ...string) {
	s.t.Helper()
	all := strings.Join(s.notes, "\n")
	for rest, i := all, 0; i < len(fragments); i++ {
		var found bool
		if _, rest, found = strings.Cut(rest, fragments[i]); !found {
			s.t.Fatalf("no %q in its place in:\n%s", fragments[i], all)
		}
	}
}

func (s *simulation) expectAlive(want ...int) {
	s.t.Helper()
	var pids []int
	for _, f := range s.fakes {
		if f.alive() {
			pids = append(pids, f.id)
		}
	}
	if !slices.Equal(pids, want) {
		s.t.Fatalf("alive: %v, want %v\n%s", pids, want, strings.Join(s.notes, "\n"))
	}
}

func (s *simulation) expectResult(want error) {
	s.t.Helper()
	if len(s.result) == 0 {
		s.t.Fatalf("still running:\n%s", strings.Join(s.notes, "\n"))
	}
	if err := <-s.result; err != want {
		s.t.Fatalf("returned %v, want %v", err, want)
	}
	s.expectAlive()
}

func (s *simulation) expectSteered(want ...int) {
	s.t.Helper()
	if !slices.Equal(s.steered, want) {
		s.t.Fatalf("connections go to %v, want %v", s.steered, want)
	}
}

func (s *simulation) useProducer() {
	s.CommandProducer = func([]*os.File) (*exec.Cmd, error) { panic("the simulation starts its own") }
}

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
	simulate(t, func(s *simulation) {
		s.born = func(f *fake) error {
			f.worker.heard(link.Starting)
			time.AfterFunc(3*time.Second, f.kill)
			return nil
		}
		s.run(1)
		s.pass(7 * time.Second)
		s.expectResult(ErrOverRecovery)
	})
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
		s.expectSteered(2)
		s.pass(1)
		s.expectAlive(2, 3, 4)
		s.expectSteered()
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
		s.expectSteered(1)
		s.pass(5 * time.Second)
		s.expectAlive(0, 1)
		s.pass(6*time.Second - 1)
		s.expectAlive(1, 2)
		s.expect("no heartbeat", "recover 0 2")
		s.expectSteered()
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
		s.expectSteered()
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
		s.born = func(f *fake) error { f.worker.heard(link.Listening); return nil }
		s.send(syscall.SIGHUP)
		s.fakes[2].worker.heard(link.Serving)
		s.pass(30 * time.Second)
		s.expectAlive(0, 1, 2, 3)
		s.with(func() { s.fakes[0].deaf = true })
		s.fakes[3].worker.heard(link.Serving)
		s.pass(time.Minute)
		s.expectAlive(0, 2, 3)
		s.expect("RELOADING=1", "settle 2", "READY=1", "reloaded")
		s.fakes[0].worker.heard(link.Drained)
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
		"not ready":    func(f *fake) error { f.worker.heard(link.Starting); return nil },
	} {
		simulate(t, func(s *simulation) {
			s.run(2)
			s.born = born
			for range 3 {
				s.send(syscall.SIGHUP)
				s.pass(2 * time.Minute)
				s.expectAlive(0, 1)
			}
			s.expect("RELOADING=1", "settle 1", "READY=1", "reload failed", reason)
			s.born = serves
			s.send(syscall.SIGHUP)
			s.pass(time.Second)
			s.expectAlive(len(s.fakes)-2, len(s.fakes)-1)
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
