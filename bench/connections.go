//go:build linux

package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/brisk/brisk/bench/workload"
)

// idle is work that measures the resident memory that a quiet connection adds.
type idle struct{ connections int }

func (w idle) measure(t *trial) (sample, error) {
	server, err := t.serve(t.serverCore)
	if err != nil {
		return nil, err
	}
	if _, err := hello.probe(t.addr); err != nil {
		return nil, err
	}
	before, err := server.residentBytes()
	if err != nil {
		return nil, err
	}
	conns, err := openConnections(t, w.connections)
	defer closeAll(conns)
	if err == nil {
		err = t.sleep(*duration)
	}
	if err != nil {
		return nil, err
	}
	after, err := server.residentBytes()
	if err != nil {
		return nil, err
	}
	// Closing connections must not pass for saving memory.
	for i, c := range conns {
		if _, err := hello.on(c); err != nil {
			return nil, fmt.Errorf("idle connection %d: %w", i, err)
		}
	}
	return sample{residentBytes: float64(after-before) / float64(w.connections)}, nil
}

// idleTLS is work that measures the resident memory that a TLS connection keeps after an exchange and a collection.
type idleTLS struct {
	connections int
	after       exchange
	curves      []tls.CurveID // nil for Go's default
}

func (w idleTLS) measure(t *trial) (sample, error) {
	server, err := t.serve(t.serverCore)
	if err != nil {
		return nil, err
	}
	collected := func() (int, error) {
		if _, err := (exchange{path: "/collect", tls: true, want: hello.want}).probe(t.addr); err != nil {
			return 0, err
		}
		return server.residentBytes()
	}
	var sockets, conns []net.Conn
	defer func() { closeAll(sockets) }()
	open := func(count int) error {
		for range count {
			socket, err := (&net.Dialer{Timeout: patience, KeepAlive: -1}).DialContext(t.ctx, "tcp4", t.addr)
			if err != nil {
				return err
			}
			sockets, conns = append(sockets, socket), append(conns, secured(socket, w.curves...))
			if _, err := w.after.on(conns[len(conns)-1]); err != nil {
				return err
			}
		}
		return nil
	}
	// The first ones bring in the code and the runtime's tables, which are no connection's cost.
	if err := open(w.connections / 5); err != nil {
		return nil, err
	}
	before, err := collected()
	if err == nil {
		err = open(w.connections)
	}
	if err != nil {
		return nil, err
	}
	after, err := collected()
	for i := 0; err == nil && i < len(conns); i++ { // closing connections must not pass for saving memory
		_, err = hello.on(conns[i])
	}
	return sample{residentBytes: float64(after-before) / float64(w.connections)}, err
}

// busy is work that times plain requests while handlers hold both of the server's cores.
type busy struct{ handlers int }

func (w busy) measure(t *trial) (sample, error) {
	if _, err := t.serve(t.serverCore + "," + t.loadCore); err != nil {
		return nil, err
	}
	// Each plain request has its own connection and its set time, so that a late one delays no other.
	const lead, interval = 100 * time.Millisecond, 17 * time.Millisecond
	latencies := make([]float64, (workload.SpinTime-3*lead)/interval)
	conns, err := openConnections(t, len(latencies)+w.handlers)
	defer closeAll(conns)
	if err != nil {
		return nil, err
	}
	failures := make([]error, len(conns))
	var requests sync.WaitGroup
	for i, c := range conns {
		requests.Go(func() {
			if i >= len(latencies) {
				_, failures[i] = exchange{path: "/spin", want: hello.want}.on(c)
				return
			}
			time.Sleep(lead + time.Duration(i)*interval)
			start := time.Now()
			_, failures[i] = hello.on(c)
			latencies[i] = time.Since(start).Seconds() * 1e3
		})
	}
	requests.Wait()
	return sample{p50: quantile(latencies, 0.5), p99: quantile(latencies, 0.99)}, errors.Join(failures...)
}

// openConnections returns connections that have each been served once. After an error it returns those opened so far.
func openConnections(t *trial, count int) (conns []net.Conn, err error) {
	dialer := net.Dialer{Timeout: patience, KeepAlive: -1}
	for range count {
		c, err := dialer.DialContext(t.ctx, "tcp4", t.addr)
		if err == nil {
			conns = append(conns, c)
			_, err = hello.on(c)
		}
		if err != nil {
			return conns, fmt.Errorf("after %d of %d connections (ulimit -Hn must allow them): %w", len(conns), count, err)
		}
	}
	return conns, nil
}

func closeAll(conns []net.Conn) {
	for _, c := range conns {
		_ = c.(*net.TCPConn).SetLinger(0) // only spares the next trial a table full of TIME_WAIT
		c.Close()
	}
}
