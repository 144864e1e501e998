package prefork

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/preforkipc"
)

// A Service serves any number of addresses, and takes new settings while it runs. See [Prefork.Run].
// In each process its methods are called one at a time.
type Service interface {
	// Load is called in the master, at the start and at each SIGHUP, with the settings that are being served or nil.
	// It returns new ones, and calls bind for every TCP address in them. An address that was bound before keeps its sockets.
	Load(current []byte, bind func(network, addr string) (net.Addr, error)) (settings []byte, err error)
	// Apply is called in a worker, which must from then on serve those settings or, after an error, what it served before.
	// listen returns a listener for an address that Load bound. The Service closes it.
	Apply(settings []byte, listen func(network, addr string) (net.Listener, error)) error
	// Shutdown is called in a worker that is to stop. It finishes the open requests, or cuts them off when ctx ends.
	Shutdown(ctx context.Context) error
}

// Run is ListenAndServe for a Service. SIGHUP then replaces no worker: each applies the new settings, and keeps its
// connections and its memory. If Load or any worker fails, all serve the old settings. A worker that is replaced
// gets the settings that the others have. A new binary needs a restart.
//
// The serve functions, Network, Reuseport and ReloadGracePeriod are for ListenAndServe alone. Run does not work on Windows.
func (p *Prefork) Run(service Service) error {
	switch err := p.check(); {
	case err != nil:
		return err
	case runtime.GOOS == "windows":
		return fmt.Errorf("brisk: prefork cannot run a Service on Windows: %w", errors.ErrUnsupported)
	case p.Reuseport || p.ReloadGracePeriod != 0:
		return errors.New("brisk: prefork's Reuseport and ReloadGracePeriod do not apply to a Service: leave them zero")
	case IsChild():
		return p.runServiceWorker(service)
	}
	return p.runServiceMaster(service)
}

func (p *Prefork) runServiceWorker(service Service) error {
	master, err := preforkipc.Join()
	if master == nil {
		return errors.Join(err, errors.New("brisk: a Service's worker needs a link to its master"))
	}
	s := &workerRun{Prefork: p, master: master, primary: true, orphaned: master.Gone, signals: make(chan os.Signal, 1)}
	signal.Notify(s.signals, syscall.SIGTERM, syscall.SIGINT)
	if err := s.limitToOneCore(); err != nil {
		return fmt.Errorf("brisk: prefork cannot pin a worker: %w", err)
	}
	s.report(preforkipc.Listening)
	defer s.report(preforkipc.Drained)
	if err := s.apply(service); err != nil {
		return err
	}
	s.report(preforkipc.Serving)
	for s.awaitSettings() {
		_ = s.apply(service) // the master logs it
	}
	go s.report(preforkipc.Draining)
	defer s.noteMasterDeath()
	ctx, cancel := context.WithTimeout(context.Background(), cutOffAfter(master.Stop.Total))
	defer cancel()
	if err := service.Shutdown(ctx); err != nil {
		return fmt.Errorf("brisk: prefork worker did not drain cleanly: %w", err)
	}
	return nil
}

// awaitSettings reports false when the worker is to stop.
func (s *workerRun) awaitSettings() bool {
	select {
	case <-s.master.NewSettings:
		return true
	case <-s.signals:
	case <-s.master.DrainRequested:
	case <-s.orphaned:
	}
	return false
}

func (s *workerRun) apply(service Service) error {
	settings, err := s.master.Settings()
	if err != nil {
		return err
	}
	err = service.Apply(settings.Data, func(network, addr string) (net.Listener, error) {
		file, err := s.master.Socket(network + " " + addr)
		if err != nil {
			return nil, err
		}
		return listenerOf(file)
	})
	if err != nil {
		s.master.ReportApplied(settings.Version, fmt.Errorf("worker %d: %s", s.master.Index, errs.Text(err)))
	} else {
		s.master.ReportApplied(settings.Version, nil)
	}
	return err
}
