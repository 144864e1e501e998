//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/prefork"
	"github.com/brisk/brisk/proxy"
)

const (
	preforkWorkers = 2
	maxBodySize    = 8 << 20
	impatience     = 500 * time.Millisecond
)

// The driver writes these to a child's standard input, one a line. The end of the input stops the child.
const (
	orderMeasure = "measure"
	orderProfile = "profile " // and a word for the files' names
)

// A report is a line of a child's standard output. Anything on its standard error fails the run.
type report struct {
	Usage   *usage // the answer to any order
	Spawned int    // a worker's process
	Logged  string // by prefork's master
}

func (r report) send() { _ = json.NewEncoder(os.Stdout).Encode(r) } // only a driver that has died doesn't read

func play(role string) error {
	switch role {
	case serverRole:
		return serveTargets(role, newSite(), func() {})
	case proxyRole:
		return playProxy()
	case preforkRole:
		return playPrefork()
	}
	return fmt.Errorf("there is no role %q", role)
}

// obey returns at the end of the orders. It calls rest before each measurement.
func obey(role string, rest func()) {
	stretchRuntime()
	for orders := bufio.NewScanner(os.Stdin); orders.Scan(); {
		rest()
		u, err := measure(os.TempDir())
		if role == preforkRole {
			u.Held.TempFiles = 0 // they are the workers', and one that is killed cannot remove a form's files
		}
		if when, ok := strings.CutPrefix(orders.Text(), orderProfile); ok {
			err = errors.Join(err, writeProfiles(".", role, when))
		}
		if err != nil {
			log.Print(err)
		}
		report{Usage: &u}.send()
	}
}

func newServer(t *target, handler brisk.RequestHandler) *brisk.Server {
	s := &brisk.Server{
		Handler: handler, HTTP2: true, H2C: true, StreamRequestBody: t.streamed, MaxRequestBodySize: maxBodySize,
		ReduceMemoryUsage:     t.residents,            // or one would keep buffers of any size through a rest
		MaxIdleWorkerDuration: 200 * time.Millisecond, // so that a rest need not be long
		Slog:                  slog.New(slog.NewTextHandler(unexpectedErrors{}, &slog.HandlerOptions{Level: slog.LevelError})),
	}
	if t.impatient {
		s.ReadTimeout, s.WriteTimeout = impatience, impatience
	}
	return s
}

// unexpectedErrors passes a server's log to standard error, but for the streams that are broken on purpose.
type unexpectedErrors struct{}

func (unexpectedErrors) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(`msg="cannot finish a request"`)) {
		return len(line), nil
	}
	return os.Stderr.Write(line)
}

func serveTargets(role string, handler brisk.RequestHandler, rest func()) error {
	var servers []*brisk.Server
	for _, t := range targets {
		if t.role != role {
			continue
		}
		ln, err := net.Listen("tcp4", t.addr())
		if err != nil {
			return err
		}
		s := newServer(t, handler)
		servers = append(servers, s)
		go func() {
			if err := serveTarget(s, t, ln); err != nil {
				log.Fatal(err)
			}
		}()
	}
	obey(role, rest)

	ctx, cancel := context.WithTimeout(context.Background(), patience/2)
	defer cancel()
	for _, s := range servers {
		if err := s.ShutdownWithContext(ctx); err != nil {
			return fmt.Errorf("cannot shut down: %w, with %+v", err, s.Stats())
		}
	}
	return nil
}

func serveTarget(s *brisk.Server, t *target, ln net.Listener) error {
	if t.portable {
		ln = struct{ net.Listener }{ln}
	}
	if t.tls {
		return s.ServeTLS(ln, certFile, keyFile)
	}
	return s.Serve(ln)
}

// noLog is for what has an error to show as well.
var noLog = log.New(io.Discard, "", 0)

func playProxy() error {
	config, err := trust(".")
	if err != nil {
		return err
	}
	p, err := proxy.New(proxy.Config{
		Backends: backends, TLSConfig: config, Dial: dialPatiently, Logger: noLog,
		ErrorHandler: func(ctx *brisk.RequestCtx, err error) { ctx.SetBodyString(err.Error()) },
	})
	if err != nil {
		return err
	}
	// Without health checks, all that Close does is to close the idle connections.
	return serveTargets(proxyRole, p.Handle, p.Close)
}

type masterLog struct{}

func (masterLog) Printf(format string, args ...any) {
	report{Logged: fmt.Sprintf(format, args...)}.send()
}

func playPrefork() error {
	p := prefork.New(newServer(preforkTarget, newSite()))
	p.Workers, p.Logger = preforkWorkers, masterLog{}
	p.OnChildSpawn = func(pid int) error {
		report{Spawned: pid}.send()
		return nil
	}
	p.OnMasterReady = func([]int) error {
		go func() {
			obey(preforkRole, func() {})
			_ = syscall.Kill(os.Getpid(), syscall.SIGTERM) // a process may always signal itself
		}()
		return nil
	}
	return p.ListenAndServe(preforkTarget.addr())
}
