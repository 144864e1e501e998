package prefork

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/brisk/brisk/internal/preforkipc"
	"github.com/brisk/brisk/internal/serve"
)

// A worker looks for its server at growing intervals.
const firstServerPoll, maxServerPoll = time.Millisecond, 100 * time.Millisecond

// work waits for a reason to end, and meanwhile for the server to appear.
func (s *workerRun) work() error {
	look, foreign := time.After(0), time.After(s.intervals().foreignReady)
	for pause := firstServerPoll; ; {
		select {
		case <-look:
			if s.findServers() {
				foreign = nil
				s.report(preforkipc.Serving)
			} else {
				look, pause = time.After(pause), min(2*pause, maxServerPoll)
			}
		case <-foreign:
			s.report(preforkipc.Serving)
		case <-s.signals:
			return s.drain(s.stop)
		case <-s.ordered:
			return s.drain(s.master.Order)
		case <-s.orphaned:
			return s.drain(s.stop)
		case err := <-s.returned:
			if len(s.signals) == 0 {
				return err
			}
			s.returned <- err // the program caught the signal too, and began a shutdown of its own
			return s.drain(s.stop)
		}
	}
}

func (s *workerRun) findServers() bool {
	if now := serve.Serving(s.listener.Addr()); len(now) > 0 {
		s.servers = now
	}
	return len(s.servers) > 0
}

func (s *workerRun) drain(limits preforkipc.Limits) error {
	ctx, cancel := context.WithTimeout(context.Background(), limits.Total)
	defer cancel()
	go s.report(preforkipc.Draining)
	go func() {
		select {
		case <-s.orphaned:
			time.AfterFunc(s.stop.Total/10*7, cancel) // leaves time for OnMasterDeath before exitWithin strikes
		case <-ctx.Done():
		}
	}()

	// A server that is just starting could accept a connection and be missed.
	for began := time.Now(); !s.findServers() && len(s.returned) == 0 && time.Since(began) < limits.Idle; {
		time.Sleep(firstServerPoll)
	}
	drained := make(chan error, len(s.servers))
	for _, server := range s.servers {
		go func() { drained <- server.Shutdown(ctx, limits.Idle) }()
	}
	if len(s.servers) == 0 {
		s.listener.Close()
	}
	var err error
	for range s.servers {
		err = cmp.Or(err, <-drained)
	}
	select {
	case served := <-s.returned:
		if !errors.Is(served, net.ErrClosed) {
			err = cmp.Or(err, served)
		}
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("brisk: prefork worker did not drain cleanly: %w", err)
	}
	return nil
}
