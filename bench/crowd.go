//go:build linux

package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// perHolder is under half of the usual range of ports, past which the kernel is slow to find a free one.
	perHolder = 10000
	// holderPatience limits the wait for all holders to open, or to check, their connections.
	holderPatience = 3 * time.Minute
)

// crowd is a load on a prefork server whose other connections, up to total, are held idle by processes of their own.
type crowd struct {
	busy           load
	total, workers int
}

func (crowd) backendRow() row {
	return row{name: "holder", program: "holder", servers: []string{nethttp}}
}

func (w crowd) measure(t *trial) (sample, error) {
	server, err := w.serve(t)
	if err != nil {
		return nil, err
	}
	before, err := settledFootprint(t, server)
	if err != nil {
		return nil, err
	}
	holders, err := startHolders(t, []string{t.addr}, w.total-w.busy.connections)
	if err != nil {
		return nil, err
	}
	s, err := w.busy.measureRunning(t, server, t.loadCore)
	if err != nil {
		return nil, err
	}
	// Reading a process's memory can stall it, so that is done in a run whose latency doesn't count.
	var after footprint
	_, err = w.busy.runWrk(t, t.loadCore, func(*process) (err error) {
		if err = t.sleep(warmUp); err == nil {
			after, err = readFootprint(server)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s[megabytes] = float64(after.server) / 1e6
	s[residentBytes] = float64(after.server-before.server) / float64(w.total)
	s[kernelBytes] = float64(after.kernel-before.kernel) / float64(w.total)
	return s, checkHolders(t, holders)
}

// serve returns once every worker has answered, so that all get their share of the connections.
func (w crowd) serve(t *trial) (*process, error) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return nil, err
	}
	// Shares differ by chance, by far less than a twentieth.
	if need := max(w.total/w.workers*21/20, min(w.total, perHolder)) + 100; limit.Max < uint64(need) {
		return nil, fmt.Errorf("ulimit -Hn is %d, and this row needs %d", limit.Max, need)
	}
	server, err := t.serve(t.serverCore)
	if err != nil {
		return nil, err
	}
	answered := map[string]bool{}
	return server, t.await("every worker to answer", time.Millisecond, func() (bool, error) {
		_, pid, err := get(t.addr, "/pid")
		answered[string(pid)] = true
		return len(answered) == w.workers, err
	})
}

// startHolders spreads connections over addrs, from holders that each have a loopback address of their own, and waits until those are idle.
// They may use any core, since they do nothing during the measurement.
func startHolders(t *trial, addrs []string, connections int, args ...string) (holders []*process, err error) {
	r := crowd{}.backendRow()
	for i, addr := range addrs {
		for left := (connections + i) / len(addrs); left > 0; left -= perHolder {
			holder, err := t.start("", []string{"GOMAXPROCS=1"}, t.binary(r.program, r.servers[0]), append([]string{"-addr", addr,
				"-source", fmt.Sprint("127.0.1.", len(holders)+1), "-connections", strconv.Itoa(min(left, perHolder))}, args...)...)
			if err != nil {
				return nil, err
			}
			holders = append(holders, holder)
		}
	}
	return holders, t.awaitWithin(holderPatience, "the connections to open", 50*time.Millisecond, func() (bool, error) {
		all := true
		for _, holder := range holders {
			if holder.ended() {
				return false, fmt.Errorf("a holder ended: %v", holder.err)
			}
			all = all && strings.HasPrefix(holder.output(), "holding")
		}
		return all, nil
	})
}

// checkHolders has every idle connection make another request: closing them must not pass for saving memory.
func checkHolders(t *trial, holders []*process) error {
	for _, holder := range holders {
		if err := holder.cmd.Process.Signal(syscall.SIGUSR1); err != nil {
			return fmt.Errorf("a holder ended early: %w", err)
		}
	}
	for _, holder := range holders {
		if err := t.awaitEnd(holder, holderPatience); err != nil {
			return err
		}
	}
	return nil
}

// A footprint is memory in use, in bytes.
type footprint struct {
	server int // the proportional set sizes of its processes, which count a shared page once
	kernel int // the whole machine's slabs and TCP buffers
}

func readFootprint(server *process) (f footprint, err error) {
	for _, pid := range server.family() {
		var kilobytes int
		if err := scanProc(pid, "smaps_rollup", "Pss: %d", &kilobytes); err != nil {
			return f, err
		}
		f.server += kilobytes << 10
	}
	var slabKilobytes, bufferPages, unused int
	err = errors.Join(scanFile("/proc/meminfo", "Slab: %d", &slabKilobytes),
		scanFile("/proc/net/sockstat", "TCP: inuse %d orphan %d tw %d alloc %d mem %d", &unused, &unused, &unused, &unused, &bufferPages))
	f.kernel = slabKilobytes<<10 + bufferPages*os.Getpagesize()
	return f, err
}

// settledFootprint waits until the kernel has stopped giving back the sockets of the trial before.
func settledFootprint(t *trial, server *process) (footprint, error) {
	last := footprint{kernel: math.MaxInt}
	err := t.await("the kernel's memory to settle", 250*time.Millisecond, func() (bool, error) {
		f, err := readFootprint(server)
		settled := last.kernel-f.kernel < 128<<10
		last = f
		return settled, err
	})
	return last, err
}
