//go:build linux

package main

import (
	"errors"
	"slices"
	"time"
)

const (
	warmUp = 200 * time.Millisecond

	// tlsRecordOverhead is what TLS 1.3 adds to a record: a header, a content type and a tag.
	tlsRecordOverhead = 5 + 1 + 16
)

// load is work that wrk puts on a server.
type load struct {
	exchange
	connections int
	unpinned    bool
	extraTime   time.Duration
}

func (l load) measure(t *trial) (sample, error) {
	serverCores, loadCores := t.serverCore, t.loadCore
	if l.unpinned {
		serverCores, loadCores = "", ""
	}
	server, err := t.serve(serverCores)
	if err != nil {
		return nil, err
	}
	return l.measureRunning(t, server, loadCores)
}

// measureRunning measures a server that listens already.
func (l load) measureRunning(t *trial, server *process, loadCores string) (sample, error) {
	size, err := l.probe(t.addr)
	if err != nil {
		return nil, err
	}
	// wrk's percentiles cover its whole run, so an earlier run takes the cost of a cold process.
	if _, err := l.runWrk(t, loadCores, func(*process) error { return t.sleep(warmUp / 4) }); err != nil {
		return nil, err
	}
	var s sample
	report, err := l.runWrk(t, loadCores, func(wrk *process) (err error) {
		s, err = l.window(t, server, wrk)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := report.check(size, l.connections*l.depth()); err != nil {
		return nil, err
	}
	s[p50], s[p99], s[responseBytes] = report.P50/1e3, report.P99/1e3, float64(size)
	_, err = l.probe(t.addr)
	return s, err
}

// window measures the steady middle of a run, without the cost of opening and closing connections.
// wrk reports only totals, but it sends a request for each response, and the kernel counts what it sends.
func (l load) window(t *trial, server, wrk *process) (s sample, err error) {
	if err := t.sleep(warmUp / 2); err != nil {
		return nil, err
	}
	family, batchBytes := server.family(), len(l.batch(t.addr))
	if l.tls {
		batchBytes += tlsRecordOverhead
	}
	// With TLS, a window counts only if every write in it, and for some turns before, was a batch.
	var steadyBatches int
	err = t.await("the TLS handshakes to end", 0, func() (bool, error) {
		length, settled := *duration+l.extraTime, !l.tls || steadyBatches >= 3*l.connections
		if !settled {
			length = warmUp / 4
		}
		used, err := watch(t, family, wrk, length)
		if l.tls && used.bytes != used.writes*batchBytes {
			steadyBatches = 0
			return false, err
		}
		steadyBatches += used.writes
		requests := float64(used.bytes) / float64(batchBytes) * float64(l.depth())
		s = sample{perSecond: requests / used.wall.Seconds(), perCPUSecond: requests / used.cpu.Seconds(),
			serverBusy: percentOf(used.cpu, used.wall), loadBusy: percentOf(used.loadCPU, used.wall)}
		return settled, err
	})
	if err == nil && s[perSecond] == 0 {
		err = errors.New("no request was completed")
	}
	return s, err
}

// usage is what the server spent and wrk wrote in a stretch of time.
type usage struct {
	wall, cpu     time.Duration
	loadCPU       time.Duration // of wrk, and of a backend that shares its core
	bytes, writes int
}

func watch(t *trial, server []int, wrk *process, length time.Duration) (usage, error) {
	var others []int
	for _, p := range t.processes {
		if pid := p.cmd.Process.Pid; !p.ended() && !slices.Contains(server, pid) {
			others = append(others, pid)
		}
	}
	start := time.Now()
	read := func() (usage, error) {
		loadCPU, err1 := cpuTime(others)
		cpu, err2 := cpuTime(server)
		bytes, writes, err3 := wrk.written()
		return usage{time.Since(start), cpu, loadCPU, bytes, writes}, errors.Join(err1, err2, err3)
	}
	a, err1 := read()
	err2 := t.sleep(length)
	b, err3 := read()
	return usage{b.wall - a.wall, b.cpu - a.cpu, b.loadCPU - a.loadCPU, b.bytes - a.bytes, b.writes - a.writes}, errors.Join(err1, err2, err3)
}

func percentOf(part, whole time.Duration) float64 { return 100 * part.Seconds() / whole.Seconds() }
