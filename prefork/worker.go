package prefork

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/brisk/brisk/internal/preforkipc"
	"github.com/brisk/brisk/internal/serve"
	"github.com/brisk/brisk/reuseport"
)

const (
	inheritedListener = 3
	parentPoll        = 200 * time.Millisecond
)

var (
	parentAtStart = os.Getppid()
	// listenerTaken is set by the call that gets the master's listener. A worker has only one.
	listenerTaken atomic.Bool
)

// A worker joins its master at once, so that it has a heartbeat however long its main function prepares,
// and does not outlive the master whatever that function does. ListenAndServe reports a failure.
func init() {
	master, _ := preforkipc.Join()
	if master == nil {
		return
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // it is for the master, but may be sent to its whole group
	if master.Inherited {
		keepFromChildren(inheritedListener)
	}
	go func() {
		<-master.Gone
		exitWithin(master.Stop.Total)
	}()
}

// exitWithin ends a worker shortly before its grace period does, since it has no master left to kill it.
func exitWithin(grace time.Duration) { time.AfterFunc(grace/10*9, func() { os.Exit(1) }) }

// A workerRun is one call of ListenAndServe in a worker. Only the calling goroutine writes its fields,
// and none changes once hurryOnStop has started.
type workerRun struct {
	*Prefork
	master    *preforkipc.Master // nil if the worker is not connected
	primary   bool               // it serves the master's address, so its state is reported
	stop      preforkipc.Limits
	listeners []net.Listener
	servers   []*serve.Server

	signals        chan os.Signal
	drainRequested <-chan struct{}
	orphaned       <-chan struct{}
	returned       chan error // gets the result of each call of the serve function
}

func (p *Prefork) runWorker(addr string, serveFunc func(net.Listener) error) error {
	master, err := preforkipc.Join()
	if err != nil {
		return err
	}
	s := &workerRun{Prefork: p, master: master, signals: make(chan os.Signal, 1)}
	signal.Notify(s.signals, syscall.SIGTERM, syscall.SIGINT)
	if master != nil {
		// The signals stay caught, since the master's SIGTERM may come while main is cleaning up.
		s.stop, s.drainRequested, s.orphaned = master.Stop, master.DrainRequested, master.Gone
	} else {
		defer signal.Stop(s.signals)
		s.stop = p.intervals().stop
		defer s.watchParent()()
	}
	if err := s.limitToOneCore(); err != nil {
		return fmt.Errorf("brisk: prefork cannot pin a worker: %w", err)
	}
	defer s.closeListeners()
	if err := s.openListeners(addr); err != nil {
		return fmt.Errorf("brisk: prefork worker cannot listen: %w", err)
	}

	s.report(preforkipc.Listening)
	defer s.report(preforkipc.Drained)
	s.returned = make(chan error, len(s.listeners))
	for _, ln := range s.listeners {
		go func() { s.returned <- serveFunc(ln) }()
	}
	err = s.serveUntilStopped()
	s.noteMasterDeath()
	return err
}

func (s *workerRun) noteMasterDeath() {
	select {
	case <-s.orphaned:
		if s.OnMasterDeath != nil {
			s.OnMasterDeath()
		}
	default:
	}
}

func (s *workerRun) watchParent() (stop func()) {
	orphaned, cancel := make(chan struct{}), make(chan struct{})
	s.orphaned = orphaned
	go func() {
		if awaitParentDeath(parentAtStart, parentPoll, cancel) {
			exitWithin(s.stop.Total - parentPoll)
			close(orphaned)
		}
	}()
	return func() { close(cancel) }
}

func (s *workerRun) limitToOneCore() error {
	runtime.GOMAXPROCS(1)
	switch {
	case !s.PinWorkers:
		return nil
	case s.master == nil:
		return errors.New("it is not connected to its master, so it does not know its index")
	}
	return pin(s.master.Index)
}

func (s *workerRun) openListeners(addr string) error {
	ln, err := s.listen(addr)
	if err != nil {
		return err
	}
	s.listeners = append(s.listeners, ln)
	for n := 0; s.primary && n < s.master.ExtraListeners; n++ {
		file, err := s.master.ExtraListener(n)
		if err == nil {
			ln, err = listenerOf(file)
		}
		if err != nil {
			return err
		}
		s.listeners = append(s.listeners, ln)
	}
	return nil
}

func (s *workerRun) closeListeners() {
	for _, ln := range s.listeners {
		ln.Close()
	}
}

func (s *workerRun) listen(addr string) (net.Listener, error) {
	master := s.master
	switch {
	case s.inheritsListener(addr):
		if listenerTaken.Swap(true) {
			return nil, errors.New("its listener is in use: a second address needs Reuseport")
		}
		if !isSocket(inheritedListener) {
			return nil, errors.New("descriptor 3 is not a socket: a CommandProducer must pass on its files as ExtraFiles")
		}
		s.primary = master != nil
		return listenerOf(os.NewFile(inheritedListener, "inherited listener"))
	case master != nil && master.Address != s.address(addr):
		s.logf("worker %d was started for %s, and listens on %s by itself", master.Index, master.Address, s.address(addr))
	case master != nil:
		s.primary = !listenerTaken.Swap(true)
		if s.primary && master.Listener != nil {
			return listenerOf(master.Listener)
		}
	}
	return reuseport.Listen(s.network(), addr)
}

// inheritsListener reports whether descriptor 3 is the listener for addr.
func (s *workerRun) inheritsListener(addr string) bool {
	if s.master == nil {
		return !s.Reuseport
	}
	return s.master.Inherited && (!s.Reuseport || s.master.Address == s.address(addr))
}

// listenerOf closes file.
func listenerOf(file *os.File) (net.Listener, error) {
	defer file.Close()
	return net.FileListener(file)
}

func (s *workerRun) report(state preforkipc.State) {
	if s.primary {
		s.master.Report(state)
	}
}
