//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// clientRows measure the client. In them a "server" is the library that makes the calls.
func clientRows() []row {
	pair := []string{brisk, fasthttp}
	rows := []row{{
		name: "client-canned", title: "client, a canned connection",
		program: "caller", args: []string{"-transport=canned"}, servers: libraries,
		work:    selfMeasured{},
		targets: []target{noAllocations, atLeast(perCPUSecond, 1.5, fasthttp), atLeast(perCPUSecond, 12, nethttp)},
	}, {
		name: "client-canned-timeout", title: "client, a canned connection, a new request with a timeout each time",
		program: "caller", args: []string{"-transport=canned", "-timeout=5s"}, servers: pair,
		work:    selfMeasured{},
		targets: []target{noAllocations, atLeast(perCPUSecond, 1.5, fasthttp)},
	}}
	for _, callers := range []int{1, 10, 100, 1000} {
		rows = append(rows, row{
			name: fmt.Sprint("client-mem", callers), title: fmt.Sprintf("client and server in memory, %d calling", callers),
			program: "caller", args: []string{"-transport=memory", "-callers", strconv.Itoa(callers)}, servers: pair,
			work:    selfMeasured{},
			targets: []target{noAllocations, atLeast(perCPUSecond, 1.3, fasthttp)},
		})
	}
	for _, callers := range []int{1, 10, 100} {
		rows = append(rows, row{
			name: fmt.Sprint("client-tcp", callers), title: fmt.Sprintf("client over TCP, %d calling", callers),
			program: "caller", args: []string{"-callers", strconv.Itoa(callers)}, servers: libraries,
			work:    withBackend{selfMeasured{}},
			targets: []target{noAllocations, atLeast(perCPUSecond, 1, fasthttp), atLeast(perCPUSecond, 2, nethttp)},
		})
	}
	return append(append(rows, clientHTTP2Rows()...), row{
		name: "gateway", title: "a handler that calls a backend, 256 connections",
		program: "gateway", servers: pair,
		work:    withBackend{load{exchange: hello, connections: 256}},
		targets: []target{atLeast(perSecond, 1, fasthttp), atMost(p99, 1, fasthttp)},
	})
}

// withBackend is work whose program calls the floor, which runs on the load's core.
type withBackend struct{ work }

func (withBackend) backendRow() row {
	return row{name: "backend", program: "hello", servers: []string{floor}}
}

// backendRows returns what must be built or found besides the programs of rows.
func backendRows(rows []row) (backends []row) {
	for _, r := range rows {
		if w, ok := r.work.(interface{ backendRow() row }); ok {
			backends = append(backends, w.backendRow())
		}
	}
	return backends
}

func (w withBackend) measure(t *trial) (sample, error) { return t.measureWith(w.backendRow(), w.work) }

// measureWith starts the server of r on the load's core, and measures work that calls it.
func (t *trial) measureWith(r row, w work) (sample, error) {
	backend := &trial{environment: t.environment, ctx: t.ctx, row: r, server: r.servers[0]}
	backend.dir = filepath.Join(t.dir, "backend")
	if err := os.Mkdir(backend.dir, 0o755); err != nil {
		return nil, err
	}
	_, err := backend.serve(t.loadCore)
	t.processes = append(t.processes, backend.processes...)
	if err != nil {
		return nil, fmt.Errorf("the backend: %w", err)
	}
	t.backend = backend.addr
	t.row.args = append(slices.Clone(t.row.args), "-backend", backend.addr)
	return w.measure(t)
}
