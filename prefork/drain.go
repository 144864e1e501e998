package prefork

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/preforkipc"
	"github.com/brisk/brisk/internal/serve"
)

// A worker looks for its server at growing intervals.
const firstServerPoll, maxServerPoll = time.Millisecond, 100 * time.Millisecond

// serveUntilStopped reports when the servers are accepting, waits for a reason to stop, and drains them.
func (s *workerRun) serveUntilStopped() error {
	poll, foreign := time.After(0), time.After(s.intervals().foreignReady)
	for pause := firstServerPoll; ; {
		select {
		case <-poll:
			if s.findServers() {
				foreign = nil
				s.report(preforkipc.Serving)
			} else {
				poll, pause = time.After(pause), min(2*pause, maxServerPoll)
			}
		case <-foreign:
			s.report(preforkipc.Serving)
		case <-s.signals:
			return s.drain(s.stop)
		case <-s.drainRequested:
			return s.drain(s.master.DrainLimits)
		case <-s.orphaned:
			return s.drain(s.stop)
		case err := <-s.returned:
			if len(s.signals) > 0 { // the program caught the signal too, and began a shutdown of its own
				s.returned <- err
				return s.drain(s.stop)
			}
			if err != nil { // the master learns only the exit status
				s.logf("worker %d (pid %d) cannot serve: %s", Index(), os.Getpid(), errs.Text(err))
			}
			return err
		}
	}
}

// findServers adds to s.servers, and reports whether every listener has one.
func (s *workerRun) findServers() (all bool) {
	all = true
	for _, ln := range s.listeners {
		servers := serve.Serving(ln.Addr())
		all = all && len(servers) > 0
		for _, server := range servers {
			if !slices.Contains(s.servers, server) {
				s.servers = append(s.servers, server)
			}
		}
	}
	return all
}

// cutOffAfter returns when a worker cuts what is still open. That is just before the master would kill it,
// because a killed process's connections close as if their responses were complete.
func cutOffAfter(grace time.Duration) time.Duration {
	return grace - min(grace/10, 100*time.Millisecond)
}

// hurryOnStop shortens a drain if the service stops or the master dies during it. It returns when ctx ends.
func (s *workerRun) hurryOnStop(ctx context.Context, cutOff func(), undisturbed bool) {
	for signals, orphaned := s.signals, s.orphaned; ; undisturbed = false {
		select {
		case <-signals:
			signals = nil
			time.AfterFunc(cutOffAfter(s.stop.Total), cutOff)
		case <-orphaned:
			orphaned = nil
			time.AfterFunc(s.stop.Total/10*7, cutOff) // leaves time for OnMasterDeath before exitWithin ends the process
		case <-ctx.Done():
			return
		}
		if undisturbed {
			for _, server := range s.servers { // the first call of Shutdown gives the result
				go func() { _ = server.Shutdown(ctx, serve.Drain{IdleGrace: s.stop.Idle}) }()
			}
		}
	}
}

func (s *workerRun) drain(limits preforkipc.Limits) error {
	ctx, cancel := context.WithTimeout(context.Background(), cutOffAfter(limits.Total))
	defer cancel()
	go s.report(preforkipc.Draining)

	// A server that is just starting could accept a connection and be missed.
	for began := time.Now(); !s.findServers() && len(s.returned) == 0 && time.Since(began) < min(limits.Idle, s.stop.Idle); {
		time.Sleep(firstServerPoll)
	}
	go s.hurryOnStop(ctx, cancel, limits.Undisturbed > 0)
	drained := make(chan error, len(s.servers))
	for _, server := range s.servers {
		go func() {
			drained <- server.Shutdown(ctx, serve.Drain{IdleGrace: limits.Idle, Undisturbed: limits.Undisturbed})
		}()
	}
	if len(s.servers) == 0 {
		s.closeListeners()
	}
	var err error
	for range s.servers {
		err = cmp.Or(err, <-drained)
	}
	for range s.listeners {
		select {
		case served := <-s.returned:
			if !errors.Is(served, net.ErrClosed) && !errors.Is(served, http.ErrServerClosed) {
				err = cmp.Or(err, served)
			}
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if err != nil {
		return fmt.Errorf("brisk: prefork worker did not drain cleanly: %w", err)
	}
	return nil
}
