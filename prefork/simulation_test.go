package prefork

import (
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

	"github.com/brisk/brisk/internal/certs"
	"github.com/brisk/brisk/internal/preforkipc"
)

// A fake is a process in a simulation. Unless a test says otherwise it serves at once, beats, and obeys.
type fake struct {
	*simulation
	id                      int
	worker                  *worker
	ended                   chan struct{}
	frozen, deaf, neverBeat bool
	flaw                    *certs.Flaw
	got                     []string
}

func (f *fake) certificateFlaw() *certs.Flaw { return f.flaw }

func (f *fake) pid() int { return f.id }

func (f *fake) wait() string {
	<-f.ended
	f.note("reap %d", f.id)
	return "the fake's end"
}

func (f *fake) requestDrain(preforkipc.Limits) bool { f.receive("order", false); return true }
func (f *fake) terminate()                          { f.receive("terminate", false) }
func (f *fake) kill()                               { f.receive("kill", true) }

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
	for ; f.alive(); time.Sleep(defaultTiming.heartbeat) {
		f.mu.Lock()
		if !f.frozen && !f.neverBeat {
			f.worker.onMessage(preforkipc.Unknown)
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

	mu     sync.Mutex
	born   func(*fake) error
	fakes  []*fake // by pid
	notes  []string
	routed []int
}

func serves(f *fake) error { f.worker.onMessage(preforkipc.Serving); return nil }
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
		keepOnly:      func(generation int) { s.note("keep only %d", generation) },
		route:         func(indexes []int) { s.with(func() { s.routed = indexes }) },
		notify:        func(states ...serviceState) { s.note("%s", states) },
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
	s.with(func() {}) // orders the test's reads and writes ahead of what timers do next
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

func (s *simulation) expectRouted(want ...int) {
	s.t.Helper()
	if !slices.Equal(s.routed, want) {
		s.t.Fatalf("connections go to %v, want %v", s.routed, want)
	}
}

func (s *simulation) useProducer() {
	s.CommandProducer = func([]*os.File) (*exec.Cmd, error) { panic("the simulation starts its own") }
}
