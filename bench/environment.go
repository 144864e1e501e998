//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// An environment is what all trials share.
type environment struct {
	checkout             string
	cache                string // binaries and profiles
	wrk, nginx, taskset  string
	h2load, h2o, caddy   string
	varnish              string
	rust                 map[string]string // binaries, by server
	serverCore, loadCore string
}

// prepare finds the tools and builds the programs that the rows need.
func prepare(ctx context.Context, rows []row) (*environment, error) {
	if _, err := os.Stat("wrk.lua"); err != nil {
		return nil, errors.New("run this in the folder bench, or with make bench")
	}
	checkout, err := filepath.Abs("..")
	if err != nil {
		return nil, err
	}
	env := &environment{checkout: checkout, cache: filepath.Join(checkout, ".cache", "bench")}
	if err := errors.Join(os.MkdirAll(env.cache, 0o755), env.findTools(append(backendRows(rows), rows...)), env.chooseCores(), adoptOrphans()); err != nil {
		return nil, err
	}
	env.findPeers(ctx, rows)
	built := map[string]bool{}
	for _, r := range append(backendRows(rows), rows...) {
		for _, server := range r.servers {
			if binary := env.binary(r.program, server); inGo(server) && !built[binary] {
				built[binary] = true
				if err := env.build(ctx, r.program, server); err != nil {
					return nil, fmt.Errorf("building %s on %s: %w", r.program, server, err)
				}
			}
			if *profile {
				env.removeProfiles(r, server)
			}
		}
	}
	return env, nil
}

func (env *environment) findTools(rows []row) error {
	var missing []error
	find := func(tool, debianPackage string) string {
		path, err := findTool(tool, debianPackage)
		missing = append(missing, err)
		return path
	}
	env.taskset = find("taskset", "util-linux")
	if slices.ContainsFunc(rows, func(r row) bool { return usesWrk(r.work) }) {
		env.wrk = find("wrk", "wrk")
	}
	if slices.ContainsFunc(rows, func(r row) bool { _, ok := r.work.(streamLoad); return ok || slices.Contains(r.servers, briskH2) }) {
		env.h2load = find("h2load", "nghttp2-client")
	}
	return errors.Join(missing...)
}

// chooseCores takes the first and the last that this process may use, which are seldom threads of one core.
func (env *environment) chooseCores() error {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return err
	}
	var cores []string
	for core := 0; len(cores) < allowed.Count(); core++ {
		if allowed.IsSet(core) {
			cores = append(cores, strconv.Itoa(core))
		}
	}
	if len(cores) < 2 {
		return errors.New("two cores are needed, one for the server and one for the load")
	}
	env.loadCore, env.serverCore = cores[0], cores[len(cores)-1]
	return nil
}

func (env *environment) binary(program, server string) string {
	if server == lean {
		server = fasthttp
	}
	return filepath.Join(env.cache, program+"-"+server)
}

func describeMachine() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // some architectures name no model either
	_, model, _ := strings.Cut(string(info), "model name\t:")
	model, _, _ = strings.Cut(model, "\n")
	return fmt.Sprintf("%s, %s/%s, %d cores%s", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), model)
}

func usesWrk(w work) bool {
	if wrapped, ok := w.(withBackend); ok {
		w = wrapped.work
	}
	switch w.(type) {
	case load, siteLoad, cacheHits, gatewayLoad, counted, onEngine, techEmpower, crowd:
		return true
	}
	return false
}
