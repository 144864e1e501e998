package prefork

import (
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/brisk/brisk/internal/preforkipc"
)

// A system is all that the supervisor asks of the OS. Tests replace it.
type system struct {
	// start starts a process for w, which reports through w.heard.
	start func(w *worker) (process, error)
	// prepare takes the binary that is on disk now for a new generation.
	prepare func(generation int) error
	// settle lets go of what belongs to any other generation.
	settle func(generation int)
	// steer sends new connections to the workers with these indexes, or to all if there are none.
	steer func(indexes []int)
	// announce tells the service manager.
	announce func(serviceState)
	// stopListening closes the master's sockets.
	stopListening func()
	signals       <-chan os.Signal
}

// A process is a running worker.
type process interface {
	pid() int
	// wait reaps the process and says how it ended.
	wait() string
	// order asks for a drain over the link, and reports whether there is one.
	order(preforkipc.Limits) bool
	// terminate sends SIGTERM, or does what comes nearest.
	terminate()
	kill()
}

// A worker is the supervisor's record of a process.
type worker struct {
	process
	index, generation int
	started           time.Time
	// unreported counts the predecessors that were killed before their first report.
	unreported int

	served     bool // it has been seen ready
	stable     bool // it has stayed up
	dismissed  bool // it has been told to go, so its exit needs no answer
	terminated bool
	deadline   *time.Timer // kills it

	// The link writes these, so that it never waits for the supervisor, which may be in a hook.
	state   atomic.Int32
	silence atomic.Int32 // looks since the last news
	changed chan<- struct{}
}

func (w *worker) reached() preforkipc.State { return preforkipc.State(w.state.Load()) }

func (w *worker) heard(state preforkipc.State) {
	w.silence.Store(0)
	if state > w.reached() {
		w.state.Store(int32(state))
		select {
		case w.changed <- struct{}{}:
		default:
		}
	}
}

// A supervisor is the master's logic. One goroutine runs it: whatever happens elsewhere is posted to that.
type supervisor struct {
	settings *Prefork
	timing   timing
	system   system
	size     int

	events  chan func()
	changed chan struct{}
	done    chan struct{}

	workers    []*worker // every process that has not been reaped
	generation int       // the one that serves
	reload     reload
	crashes    int // failures to start, in a row

	linked       bool // some worker has reported, so the others are expected to
	up           bool // the first workers have all been ready
	slowestStart time.Duration
	steered      []int

	stopping bool
	result   error
}

func newSupervisor(p *Prefork, size int, system system) *supervisor {
	return &supervisor{
		settings: p, timing: p.intervals(), system: system, size: size,
		generation: 1, reload: reload{last: 1},
		events: make(chan func()), changed: make(chan struct{}, 1), done: make(chan struct{}),
	}
}

// run returns when the service has stopped and every worker has been reaped.
func (s *supervisor) run() error {
	defer close(s.done)
	looks := time.NewTicker(s.timing.beat)
	defer looks.Stop()
	if err := s.startFirstWorkers(); err != nil {
		s.stop(err)
	}
	for !s.stopping || len(s.workers) > 0 {
		select {
		case event := <-s.events:
			event()
		case <-s.changed:
		case <-looks.C:
			s.lookForFrozen()
		case signal := <-s.system.signals:
			if signal == syscall.SIGHUP {
				s.reload.wanted = true
			} else {
				s.stop(nil)
			}
		}
		s.review()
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
	w.changed = s.changed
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
	s.after(s.timing.stable, func() {}) // for the review that follows
	if s.settings.OnChildSpawn != nil {
		if err := s.settings.OnChildSpawn(w.pid()); err != nil {
			s.stop(err)
		}
	}
	return nil
}

// review draws the conclusions from the workers' states. It follows every event.
func (s *supervisor) review() {
	if s.stopping {
		return
	}
	for _, w := range s.workers {
		s.reviewWorker(w)
	}
	if !s.up && s.all(s.generation, s.ready) {
		s.up = true
		s.system.announce(serviceReady)
	}
	s.reviewReload()
	if !s.stopping {
		s.steer()
	}
}

func (s *supervisor) reviewWorker(w *worker) {
	s.linked = s.linked || w.reached() > preforkipc.Silent
	if w.dismissed {
		if w.reached() == preforkipc.Drained {
			w.terminateOnce() // its main function may be waiting for a signal
		}
		return
	}
	if w.reached() == preforkipc.Drained && !w.terminated { // it has stopped serving unasked, and its exit will call for another
		w.terminateOnce()
		s.killAfter(w, s.timing.stop.Total)
	}
	age := time.Since(w.started)
	if !w.served && s.ready(w) {
		w.served, s.slowestStart = true, max(s.slowestStart, age)
	}
	if !w.stable && s.stayedUp(w, age) {
		w.stable = true
		if w.generation == s.generation {
			s.crashes = 0
		}
	}
}

// mute reports whether w is a CommandProducer's child of which no report is expected.
func (s *supervisor) mute(w *worker) bool {
	return w.reached() == preforkipc.Silent && s.settings.CommandProducer != nil && !s.linked
}

func (s *supervisor) ready(w *worker) bool {
	return w.reached() == preforkipc.Serving || s.mute(w) && time.Since(w.started) >= s.timing.stable
}

// stayedUp is false if our own program never gets as far as serving, however long it takes to fail.
func (s *supervisor) stayedUp(w *worker, age time.Duration) bool {
	return age >= s.timing.stable && (w.reached() >= preforkipc.Listening || s.settings.CommandProducer != nil)
}

// all reports whether a generation is complete, and every worker of it passes the test.
func (s *supervisor) all(generation int, test func(*worker) bool) bool {
	n := 0
	for _, w := range s.workers {
		if w.generation == generation && !w.dismissed && test(w) {
			n++
		}
	}
	return n == s.size
}

// steer keeps new connections away from sockets that nobody is accepting on. At the start they are
// spread over all, or the first worker to be ready would get every early connection.
func (s *supervisor) steer() {
	var indexes []int
	for _, w := range s.workers {
		awaited := !s.up && w.reached() < preforkipc.Serving
		serving := s.ready(w) && (s.mute(w) || int(w.silence.Load()) < s.timing.lateBeats)
		if !w.dismissed && (awaited || serving) {
			indexes = append(indexes, w.index)
		}
	}
	slices.Sort(indexes)
	indexes = slices.Compact(indexes)
	if len(indexes) == s.size {
		indexes = nil
	}
	if !slices.Equal(indexes, s.steered) {
		s.steered = indexes
		s.system.steer(indexes)
	}
}
