//go:build unix

// Reloads shows what a reload does to connections that last. It reloads two prefork services ten times each, with
// WebSockets, event streams and a two-minute download open, and fails if any is cut before the documented limit.
// One service is a program with prefork's defaults, and the other is brisk proxy. It uses only loopback, and takes
// a little over five minutes:
//
//	go run -C conformance ./reloads
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/prefork"
)

const (
	reloads      = 10
	reloadPause  = 8 * time.Second
	streams      = 200 // of each kind
	downloadTime = 2 * time.Minute

	// drainLimit is what docs/prefork.md states. At most endWait later, everything must have ended.
	drainLimit = 5 * time.Minute
	endWait    = time.Minute

	// serviceVariable makes this program the first of the services.
	serviceVariable = "BRISK_RELOADS_SERVICE"
)

func main() {
	log.SetFlags(0)
	run := runBoth
	if os.Getenv(serviceVariable) != "" {
		run = runService
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func runService() error {
	server := &brisk.Server{Handler: site}
	p := prefork.New(server)
	p.Workers = 2
	p.ServeFunc = func(ln net.Listener) error {
		log.Printf("    http://%s/", ln.Addr()) // as the command's banner has it
		return server.Serve(ln)
	}
	return p.ListenAndServe("127.0.0.1:0")
}

func runBoth() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "brisk-reloads-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	command := filepath.Join(dir, "brisk")
	if out, err := exec.Command("go", "build", "-C", "..", "-o", command, "./cmd/brisk").CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build the command: %w\n%s", err, out)
	}
	backend, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer backend.Close()
	go func() { _ = brisk.Serve(backend, site) }() // a failure shows as the proxy's

	program := exec.Command(os.Args[0])
	program.Env = append(os.Environ(), serviceVariable+"=1")
	proxy := exec.Command(command, "proxy", "-workers", "2", "-addr", "127.0.0.1:0", "-to", backend.Addr().String())
	var programErr, proxyErr error
	var both sync.WaitGroup
	both.Go(func() { programErr = (&trial{name: "prefork", cmd: program}).run(ctx) })
	both.Go(func() { proxyErr = (&trial{name: "brisk proxy", cmd: proxy}).run(ctx) })
	both.Wait()
	if err := errors.Join(programErr, proxyErr); err != nil {
		return fmt.Errorf("FAILED: %w", err)
	}
	fmt.Println("reloads: passed")
	return nil
}
