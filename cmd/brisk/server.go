package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/cmd/brisk/internal/config"
	"github.com/brisk/brisk/prefork"
)

const (
	// drainSlack is how much sooner than -drain, by the master's clock, a worker may run out of time: it may
	// get a signal to their group first, and it cuts its connections just before it would be killed.
	drainSlack = 150 * time.Millisecond

	defaultReloadDrain = 5 * time.Minute

	// portVariable tells prefork workers which port their master was given for port 0.
	portVariable = "BRISK_PREFORK_PORT"
)

// A host is what serve and proxy share: the flags that say how to listen, and a server's life.
type host struct {
	addr        string
	prefork     bool
	workers     int
	drain       time.Duration
	reloadDrain time.Duration
	buffer      int
	queueWait   time.Duration
	probes      []string
	tls         tlsFlags
	log         logFlags

	address address // set by check
}

func (h *host) defineAddress(f *flagSet) {
	f.text(&h.addr, "addr HOST:PORT", "where to listen (default localhost:8080): 3000 is for\nthis machine only, :3000 for all, and 0 any free port")
}

func (h *host) defineDrain(f *flagSet) {
	h.drain = 30 * time.Second
	f.duration(&h.drain, "drain TIME", "how long Ctrl-C waits for open requests (default 30s)")
}

func (h *host) define(f *flagSet) {
	h.log.define(f)
	h.tls.define(f)
	f.toggle(&h.prefork, "prefork", "serve from one process per core")
	f.count(&h.workers, config.MaxWorkers, "workers N", "serve from N processes")
	h.defineDrain(f)
	f.duration(&h.reloadDrain, "reload-drain TIME", "with prefork, how long open requests and WebSockets\nrun on after SIGHUP (default 5m)")
	f.size(&h.buffer, "max-buffered SIZE", "the memory that all clients together can make a process hold\n(default half of GOMEMLIMIT, or 1GB)")
	f.duration(&h.queueWait, "max-queue-wait TIME", "under overload, answer 503 to requests that have waited longer")
	f.list(&h.probes, "probe-paths PATHS", "health probes, which -max-queue-wait never refuses")
}

// check finds the faults of the command line, and works out the address.
func (h *host) check() error {
	if err := cmp.Or(h.tls.check(), h.log.check()); err != nil {
		return err
	}
	for _, path := range h.probes {
		if h.queueWait == 0 || !strings.HasPrefix(path, "/") {
			return usagef("-probe-paths %s: it takes paths that start with a slash, and needs -max-queue-wait", path)
		}
	}
	h.prefork = h.prefork || h.workers > 0
	if h.reloadDrain > 0 && !h.prefork {
		return usagef("-reload-drain needs -prefork or -workers: a single process does not reload")
	}
	h.address = address{"localhost", "8080"}
	if h.tls.acme.wanted() {
		h.address = address{"", "443"}
	}
	if h.addr == "" {
		return nil
	}
	a, scheme, err := parseAddress(h.addr, h.address)
	switch {
	case err != nil:
		return usagef("-addr %q: %w", h.addr, err)
	case scheme == "https" && !h.tls.wanted():
		return usagef("-addr %s needs a certificate: add -cert and -key, or -acme", h.addr)
	case scheme == "http" && h.tls.wanted():
		return usagef("-addr %s would be served over TLS: write https://, or leave the scheme out", h.addr)
	}
	h.address = a
	return nil
}

// serve runs s until ctx ends, and drains it. The headline says what is served.
func (h *host) serve(ctx context.Context, s *brisk.Server, headline string, c console) error {
	s.Logger = newLogger(c.err)
	s.MaxBufferedBytes, s.MaxQueueWait, s.ProbePaths = h.buffer, h.queueWait, h.probes
	s.HTTP2, s.H2C = h.tls.wanted(), !h.tls.wanted()
	serve := s.Serve
	if h.tls.wanted() {
		if err := h.tls.apply(s); err != nil {
			return err
		}
		serve = func(ln net.Listener) error {
			defer h.tls.acme.start()()
			return s.ServeTLS(ln, "", "")
		}
	}
	closeLog, err := h.log.apply(s, c)
	if err != nil {
		return err
	}
	defer closeLog()
	if h.prefork {
		return h.serveForked(ctx, s, serve, headline, c)
	}

	ln, err := h.listen()
	if err != nil {
		return err
	}
	defer ln.Close()
	h.announce(c.err, headline)
	stopped := make(chan error, 1)
	go func() { stopped <- serve(ln) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
		return h.shutDown(s.Stats().ActiveConns > 0, s.ShutdownWithContext, c)
	}
}

func (h *host) shutDown(busy bool, shutdown func(context.Context) error, c console) error {
	if busy {
		h.announceDrain(c)
	}
	ctx, cancel := context.WithTimeout(context.Background(), h.drain)
	defer cancel()
	return h.endDrain(shutdown(ctx), c)
}

func (h *host) announceDrain(c console) {
	fmt.Fprintf(c.err, "\nWaiting up to %v for open requests. Press Ctrl-C again to stop at once.\n", h.drain)
}

func (h *host) endDrain(err error, c console) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("cut off the requests that were still open after %v: raise -drain to wait longer", h.drain)
	}
	if err == nil {
		fmt.Fprintln(c.err, "\nStopped.")
	}
	return err
}

// serveForked runs in the master and in each worker. Package prefork takes the signals.
func (h *host) serveForked(ctx context.Context, s *brisk.Server, serve func(net.Listener) error, headline string, c console) error {
	if socketActivated() {
		h.address.port = "0" // which takes every socket that systemd passes
	} else if err := h.agreeOnPort(); err != nil {
		return err
	}
	p := prefork.New(s)
	p.ServeFunc, p.Network, p.Reuseport = serve, h.address.network(), runtime.GOOS == "windows"
	p.Workers, p.ShutdownGracePeriod = h.workers, h.drain
	p.ReloadGracePeriod = cmp.Or(h.reloadDrain, defaultReloadDrain)
	p.OnMasterReady = func(pids []int) error {
		h.announce(c.err, fmt.Sprintf("%s (workers: %d)", headline, len(pids)))
		return nil
	}
	if prefork.IsChild() {
		return h.explain(p.ListenAndServe(h.address.String()))
	}
	stopped := make(chan error, 1)
	go func() { stopped <- p.ListenAndServe(h.address.String()) }()
	return h.awaitWorkers(ctx, stopped, c)
}

// awaitWorkers tells by the clock whether their drain ran out of time, which a master does not report.
func (h *host) awaitWorkers(ctx context.Context, stopped <-chan error, c console) error {
	var err error
	select {
	case err = <-stopped:
	case <-ctx.Done():
		began := time.Now()
		h.announceDrain(c)
		err = <-stopped
		if err == nil && time.Since(began) >= h.drain-min(drainSlack, h.drain/2) {
			return h.endDrain(context.DeadlineExceeded, c)
		}
	}
	if err != nil {
		return h.explain(err)
	}
	return h.endDrain(nil, c)
}

// agreeOnPort turns port 0 into a free one, the same for the master and its workers.
func (h *host) agreeOnPort() error {
	switch {
	case h.address.port != "0":
		return nil
	case prefork.IsChild():
		h.address.port = os.Getenv(portVariable)
		return nil
	}
	ln, err := h.listen()
	if err != nil {
		return err
	}
	ln.Close()
	return os.Setenv(portVariable, h.address.port)
}
