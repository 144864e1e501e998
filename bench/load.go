//go:build linux

package main

import (
	"errors"
	"fmt"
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
func (l load) window(t *trial, server, wrk *process) (sample, error) {
	batchBytes := len(l.batch(t.addr))
	if err := t.sleep(warmUp); err != nil {
		return nil, err
	}
	if l.tls {
		batchBytes += tlsRecordOverhead
		if err := awaitHandshakes(t, wrk, batchBytes); err != nil {
			return nil, err
		}
	}
	family := server.family()
	start := time.Now()
	cpuBefore, err1 := cpuTime(family)
	sentBefore, err2 := wrk.bytesWritten()
	err3 := t.sleep(*duration + l.extraTime)
	cpuAfter, err4 := cpuTime(family)
	sentAfter, err5 := wrk.bytesWritten()
	elapsed := time.Since(start)
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		return nil, err
	}
	requests := float64(sentAfter-sentBefore) / float64(batchBytes) * float64(l.depth())
	if requests == 0 {
		return nil, fmt.Errorf("no request was completed in %v", elapsed)
	}
	return sample{perSecond: requests / elapsed.Seconds(), perCPUSecond: requests / (cpuAfter - cpuBefore).Seconds()}, nil
}

// awaitHandshakes returns once each of wrk's writes has been a batch for a while.
func awaitHandshakes(t *trial, wrk *process, batchBytes int) error {
	var lastSent, lastWrites, steady int
	return t.await("the TLS handshakes to end", 30*time.Millisecond, func() (bool, error) {
		sent, err1 := wrk.bytesWritten()
		writes, err2 := wrk.writeCalls()
		// The two counts are read a moment apart, so they agree only roughly.
		batches, rest := (sent-lastSent)/batchBytes, (sent-lastSent)%batchBytes
		if steady++; batches == 0 || rest != 0 || batches > 2*(writes-lastWrites) {
			steady = 0
		}
		lastSent, lastWrites = sent, writes
		return steady == 3, errors.Join(err1, err2)
	})
}
