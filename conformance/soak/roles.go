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
	Serving int    // a worker that has loaded its certificate
	Logged  string // by package prefork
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
	case backendRole:
		return playBackends()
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

// unexpectedErrors passes a server's log to standard error, but for the streams and the key that are broken on purpose.
type unexpectedErrors struct{}

func (unexpectedErrors) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(`msg="cannot finish a request"`)) || bytes.Contains(line, []byte(preforkKeyFile)) {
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
	var proxies []*proxy.Proxy
	for _, group := range [][]string{backends, {"h2c://" + grpcAddr}, {"h2c://" + retiringAddr}} {
		p, err := proxy.New(proxy.Config{
			Backends: group, TLSConfig: config, Dial: dialPatiently, Logger: noLog,
			ErrorHandler: func(ctx *brisk.RequestCtx, err error) { ctx.SetBodyString(err.Error()) },
		})
		if err != nil {
			return err
		}
		proxies = append(proxies, p)
	}
	toSite, toGRPC, toRetiring := proxies[0], proxies[1], proxies[2]
	route := func(ctx *brisk.RequestCtx) {
		switch path := string(ctx.Path()); {
		case strings.HasPrefix(path, grpcPrefix):
			toGRPC.Handle(ctx)
		case path == "/"+retiringPage:
			toRetiring.Handle(ctx)
		default:
			toSite.Handle(ctx)
		}
	}
	return serveTargets(proxyRole, route, func() {
		for _, p := range proxies {
			p.Close() // without health checks, this only closes the idle connections
		}
	})
}

type preforkLog struct{}

func (preforkLog) Printf(format string, args ...any) {
	report{Logged: fmt.Sprintf(format, args...)}.send()
}

func playPrefork() error {
	s := newServer(preforkTarget, newSite())
	p := prefork.New(s)
	p.Workers, p.RecoverThreshold, p.Logger = preforkWorkers, 1, preforkLog{}
	p.ServeFunc = func(ln net.Listener) error {
		if err := s.AppendCert(certFile, preforkKeyFile); err != nil {
			return err
		}
		report{Serving: os.Getpid()}.send()
		return s.ServeTLS(ln, "", "")
	}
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
	err := p.ListenAndServe(preforkTarget.addr())
	if err != nil && strings.Contains(err.Error(), preforkKeyFile) {
		os.Exit(1) // it has been logged, and the driver knows whether the key should be broken
	}
	return err
}
