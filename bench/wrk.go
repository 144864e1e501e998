//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// A wrkReport is what wrk.lua prints. Latencies are in microseconds.
type wrkReport struct {
	Requests, Bytes                       int
	Connect, Read, Write, Timeout, Status int
	P50, P99                              float64
}

// runWrk keeps wrk going for as long as during takes.
func (l load) runWrk(t *trial, cores string, during func(wrk *process) error) (report wrkReport, err error) {
	batchFile := filepath.Join(t.dir, "batch")
	if err := os.WriteFile(batchFile, l.batch(t.addr), 0o644); err != nil {
		return report, err
	}
	url := "http://" + t.addr
	if l.tls {
		url = "https://" + t.addr
	}
	// -d takes whole seconds, so it only bounds the run, which an interrupt ends.
	limit := *duration + l.extraTime + 2*patience
	wrk, err := t.start(cores, []string{"CONNECTIONS=" + strconv.Itoa(l.connections), "DEPTH=" + strconv.Itoa(l.depth()), "BATCH=" + batchFile},
		t.wrk, "-t1", "-c", strconv.Itoa(l.connections), "-d", strconv.Itoa(int(limit.Seconds())), "--timeout", "10", "-s", "wrk.lua", url)
	if err != nil {
		return report, err
	}
	err = t.await("wrk to send", 10*time.Millisecond, func() (bool, error) {
		sent, _, err := wrk.written()
		return sent >= len(l.batch(t.addr))*l.connections, err
	})
	if err == nil {
		err = during(wrk)
	}
	if err != nil {
		return report, err
	}
	if err := wrk.cmd.Process.Signal(os.Interrupt); err != nil {
		return report, fmt.Errorf("wrk ended early: %w", err)
	}
	return report, t.result(wrk, patience, &report)
}

// check fails a run with errors, or whose bytes don't add up to responses of the right size.
// Those still in flight at the end may have arrived in part.
func (r wrkReport) check(size, inFlight int) error {
	if r.Connect+r.Read+r.Write+r.Timeout+r.Status > 0 {
		return fmt.Errorf("wrk saw errors: %d in connect, %d in read, %d in write, %d timeouts, %d statuses of 400 or more",
			r.Connect, r.Read, r.Write, r.Timeout, r.Status)
	}
	if r.Bytes < r.Requests*size || r.Bytes > (r.Requests+inFlight)*size {
		return fmt.Errorf("wrk got %d bytes in %d responses, which should have %d bytes each", r.Bytes, r.Requests, size)
	}
	return nil
}
