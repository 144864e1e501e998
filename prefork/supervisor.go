package prefork

import (
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/brisk/brisk/internal/certs"
	"github.com/brisk/brisk/internal/preforkipc"
)

// A system is all that the supervisor asks of the OS. Tests replace it.
type system struct {
	// start starts a process for w, whose messages go to w.onMessage.
	start func(w *worker) (process, error)
	// prepare opens the binary that is on disk now, for a new generation.
	prepare func(generation int) error
	// keepOnly releases the binaries and shared memory of every other generation.
	keepOnly func(generation int)
	// route sends new connections to the workers with these indexes, or to all if there are none.
	route func(indexes []int)
	// notify sends lines to the service manager.
	notify func(...serviceState)
	// stopListening closes the master's sockets.
	stopListening func()
	// reloadInPlace, if set, answers SIGHUP in place of new workers. It runs on a goroutine of its own.
	reloadInPlace func() error
	signals       <-chan os.Signal
}

// A process is a running worker.
type process interface {
	pid() int
	// wait reaps the process and says how it ended.
	wait() string
	// requestDrain reports false if the worker is not connected to the master.
	requestDrain(preforkipc.Limits) bool
	// certificateFlaw returns the worst flaw of the certificates that it serves, or nil if that is unknown.
	certificateFlaw() *certs.Flaw
	// terminate sends SIGTERM, or does what comes nearest.
	terminate()
	kill()
}

// A worker is the supervisor's record of a process. Its fields belong to the supervisor's goroutine,
// apart from the last group.
type worker struct {
	process
	index int
	// generation counts reloads: the workers that one reload starts, and their replacements, have the same.
	generation int
	started    time.Time
	// startTimeouts counts its predecessors that were killed before they had connected.
	startTimeouts int

	wasReady   bool
	stable     bool // it has been ready at an age of timing.stable or more
	stopping   bool // it has been told to exit, and is not replaced when it does
	terminated bool // it has been sent SIGTERM
	killTimer  *time.Timer

	// onMessage uses these on the connection's goroutine. It must not wait for the supervisor, which may be in a hook.
	reported     atomic.Int32 // the latest preforkipc.State
	served       atomic.Bool  // one of them was Serving
	missed       atomic.Int32 // heartbeat checks since the last message
	stateChanged chan<- struct{}
}

func (w *worker) String() string { return fmt.Sprintf("worker %d (pid %d)", w.index, w.pid()) }

func (w *worker) state() preforkipc.State { return preforkipc.State(w.reported.Load()) }

func (w *worker) onMessage(state preforkipc.State) {
	w.missed.Store(0)
	if state == preforkipc.Serving {
		w.served.Store(true)
	}
	if state > w.state() {
		w.reported.Store(int32(state))
		select {
		case w.stateChanged <- struct{}{}:
		default:
		}
	}
}

// A supervisor decides when workers start and stop. It has no lock: its fields belong to the goroutine
// that calls run. Other goroutines may call only post, which has that one run a function.
type supervisor struct {
	settings *Prefork
	timing   timing
	system   system
	size     int

	events       chan func()
	stateChanged chan struct{}
	done         chan struct{}

	workers      []*worker // every process that has not been reaped
	generation   int       // the one that serves
	reload       reload
	failedStarts int // in a row

	anyConnected bool // some worker has connected, so the others are expected to
	up           bool // the first workers have all been ready
	slowestStart time.Duration
	routed       []int        // the last argument of system.route
	status       serviceState // as the service manager last got it

	stopping bool
	result   error
}

func newSupervisor(p *Prefork, size int, system system) *supervisor {
	return &supervisor{
		settings: p, timing: p.intervals(), system: system, size: size,
		generation: 1, reload: reload{last: 1},
		events: make(chan func()), stateChanged: make(chan struct{}, 1), done: make(chan struct{}),
	}
}

// run returns when the service has stopped and every worker has been reaped.
func (s *supervisor) run() error {
	defer close(s.done)
	checks := time.NewTicker(s.timing.heartbeat)
	defer checks.Stop()
	if err := s.startFirstWorkers(); err != nil {
		s.stop(err)
	}
	for !s.stopping || len(s.workers) > 0 {
		select {
		case event := <-s.events:
			event()
		case <-s.stateChanged:
		case <-checks.C:
			s.checkHeartbeats()
		case signal := <-s.system.signals:
			if signal == syscall.SIGHUP {
				s.reload.wanted = true
			} else {
				s.stop(nil)
			}
		}
		s.update()
	}
	return s.result
}

func (s *supervisor) post(event func()) {
	select {
	case s.events <- event:
	case <-s.done:
	}
}

func (s *supervisor) after(d time.Duration, event func()) *time.Timer {
	return time.AfterFunc(d, func() { s.post(event) })
}

func (s *supervisor) startFirstWorkers() error {
	if err := s.system.prepare(s.generation); err != nil {
		return err
	}
	pids := make([]int, s.size)
	for index := range pids {
		w := &worker{index: index, generation: s.generation}
		if err := s.start(w); err != nil || s.stopping {
			return err
		}
		pids[index] = w.pid()
	}
	if s.settings.OnMasterReady != nil {
		return s.settings.OnMasterReady(pids)
	}
	return nil
}

// start returns the error of a process that could not start. An error from OnChildSpawn stops the service.
func (s *supervisor) start(w *worker) (err error) {
	w.stateChanged = s.stateChanged
	if w.process, err = s.system.start(w); err != nil {
		return err
	}
	w.started = time.Now()
	s.workers = append(s.workers, w)
	go func() {
		how := w.wait()
		lived := time.Since(w.started)
		s.post(func() { s.exited(w, how, lived) })
	}()
	s.after(s.timing.stable, func() {}) // so that update runs then
	if s.settings.OnChildSpawn != nil {
		if err := s.settings.OnChildSpawn(w.pid()); err != nil {
			s.stop(err)
		}
	}
	return nil
}

// update acts on the workers' states. It runs after every event.
func (s *supervisor) update() {
	if s.stopping {
		return
	}
	for _, w := range s.workers {
		s.updateWorker(w)
	}
	if !s.up && s.all(s.generation, s.ready) {
		s.up = true
		s.notify(serviceReady)
	}
	s.updateReload()
	if s.stopping {
		return
	}
	s.updateRouting()
	if s.up && s.status != s.currentStatus() {
		s.notify()
	}
}

func (s *supervisor) updateWorker(w *worker) {
	s.anyConnected = s.anyConnected || w.state() > preforkipc.Unknown
	if w.stopping {
		if w.state() == preforkipc.Drained {
			w.terminateOnce() // its main function may be waiting for a signal
		}
		return
	}
	if w.state() == preforkipc.Drained && !w.terminated { // it has stopped serving unasked, and is replaced when it exits
		w.terminateOnce()
		s.killAfter(w, s.timing.stop.Total)
	}
	age := time.Since(w.started)
	if !w.wasReady && s.ready(w) {
		w.wasReady, s.slowestStart = true, max(s.slowestStart, age)
	}
	if !w.stable && s.ready(w) && s.stayedUp(w, age) {
		w.stable = true
		if w.generation == s.generation {
			s.failedStarts = 0
		}
	}
}

// unmonitored reports whether w is a CommandProducer's child that is not expected to connect.
func (s *supervisor) unmonitored(w *worker) bool {
	return w.state() == preforkipc.Unknown && s.settings.CommandProducer != nil && !s.anyConnected
}

// ready reports whether w accepts connections, as far as the master can tell.
func (s *supervisor) ready(w *worker) bool {
	return w.state() == preforkipc.Serving || s.unmonitored(w) && time.Since(w.started) >= s.timing.stable
}

// stayedUp reports whether w's start succeeded. However long it took, a program has failed if its serve
// function returned before it accepted connections or, without a CommandProducer, was never called.
func (s *supervisor) stayedUp(w *worker, age time.Duration) bool {
	switch state := w.state(); {
	case age < s.timing.stable:
		return false
	case state < preforkipc.Listening:
		return s.settings.CommandProducer != nil
	default:
		return state == preforkipc.Listening || w.served.Load()
	}
}

// all reports whether a generation is complete, and every worker of it passes the test.
func (s *supervisor) all(generation int, test func(*worker) bool) bool {
	n := 0
	for _, w := range s.workers {
		if w.generation == generation && !w.stopping && test(w) {
			n++
		}
	}
	return n == s.size
}

// updateRouting keeps new connections away from sockets on which no worker accepts. At the start they
// are spread over all, or the first worker to be ready would get every early connection.
func (s *supervisor) updateRouting() {
	var indexes []int
	for _, w := range s.workers {
		starting := !s.up && w.state() < preforkipc.Serving
		serving := s.ready(w) && (s.unmonitored(w) || int(w.missed.Load()) < s.timing.lateAfter)
		if !w.stopping && (starting || serving) {
			indexes = append(indexes, w.index)
		}
	}
	slices.Sort(indexes)
	indexes = slices.Compact(indexes)
	if len(indexes) == s.size {
		indexes = nil
	}
	if !slices.Equal(indexes, s.routed) {
		s.routed = indexes
		s.system.route(indexes)
	}
}
