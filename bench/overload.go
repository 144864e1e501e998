//go:build linux

package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/brisk/brisk/bench/workload"
)

const overloadTime = 4 * time.Second

// overload is work that finds a server's capacity, offers three times that for overloadTime, and then half of it for 2 s.
// Requests are sent at their times whatever the answers do, each on an idle connection or a new one.
type overload struct{ patience time.Duration }

// A call is one request of such a load.
type call struct {
	due, ended time.Time
	status     int // zero if the client gave up
	err        error
}

func (w overload) measure(t *trial) (sample, error) {
	if _, err := t.serve(t.serverCore); err != nil {
		return nil, err
	}
	caller := &caller{addr: t.addr, idle: make(chan net.Conn, 10_000)}
	defer caller.close()
	capacity, err := caller.capacity()
	if err != nil {
		return nil, err
	}
	start := time.Now()
	drop := start.Add(overloadTime)
	var calls []*call
	var running sync.WaitGroup
	for due, rate := start, 3*capacity; due.Before(drop.Add(2*time.Second)) && t.ctx.Err() == nil; due = due.Add(time.Duration(1e9 / rate)) {
		if due.After(drop) {
			rate = capacity / 2
		}
		time.Sleep(time.Until(due))
		c, id := &call{due: due}, len(calls)
		calls = append(calls, c)
		running.Go(func() { caller.call(c, id, w.patience) })
	}
	running.Wait()

	var starts map[string]workload.Start
	if _, text, err := get(t.addr, "/starts"); err != nil || json.Unmarshal(text, &starts) != nil {
		return nil, cmp.Or(err, errors.New("the list of starts is no JSON"))
	}
	var latencies []float64
	var answered, refused, left, notWorkedFor float64
	for id, c := range calls {
		switch began, ran := starts[fmt.Sprint(id)]; {
		case c.err != nil:
			return nil, c.err
		case c.status == http.StatusOK && c.due.Before(drop):
			latencies = append(latencies, c.ended.Sub(c.due).Seconds()*1e3)
			if c.ended.Before(drop) {
				answered++
			}
		case c.status == http.StatusServiceUnavailable && c.due.After(drop.Add(time.Second)):
			refused++
		case c.status == 0 && ran && began.At > c.ended.UnixNano():
			if left++; began.Skipped {
				notWorkedFor++
			}
		}
	}
	s := sample{ofCapacity: 100 * answered / capacity / overloadTime.Seconds(), p99: quantile(latencies, 0.99), refusedAfter: refused}
	if left > 0 {
		s[skipped] = 100 * notWorkedFor / left
	}
	return s, nil
}

type caller struct {
	addr string
	idle chan net.Conn
}

// capacity returns the requests a second that four callers get, each of which waits for its answer.
func (k *caller) capacity() (float64, error) {
	var first call
	k.call(&first, -1, patience) // the handler calibrates its work
	const count = 4 * 125
	calls, start := make([]call, count), time.Now()
	var callers sync.WaitGroup
	for part := range slices.Chunk(calls, count/4) {
		callers.Go(func() {
			for i := range part {
				k.call(&part[i], -1, patience)
			}
		})
	}
	callers.Wait()
	if i := slices.IndexFunc(calls, func(c call) bool { return c.status != http.StatusOK }); i >= 0 {
		return 0, fmt.Errorf("status %d without overload: %w", calls[i].status, calls[i].err)
	}
	return count / time.Since(start).Seconds(), nil
}

// call fills in c. A client that gives up closes its connection, and c.ended is just after that.
func (k *caller) call(c *call, id int, patience time.Duration) {
	defer func() {
		if c.ended = time.Now(); errors.Is(c.err, os.ErrDeadlineExceeded) || os.IsTimeout(c.err) {
			c.err = nil
		}
	}()
	deadline := time.Now().Add(patience)
	var conn net.Conn
	select {
	case conn = <-k.idle:
	default:
		if conn, c.err = net.DialTimeout("tcp4", k.addr, patience); c.err != nil {
			return
		}
	}
	conn.SetDeadline(deadline)
	fmt.Fprintf(conn, "GET /compute?%d HTTP/1.1\r\nHost: %s\r\n\r\n", id, k.addr)
	resp, err := http.ReadResponse(bufio.NewReaderSize(conn, 512), nil)
	if err == nil {
		_, err = io.Copy(io.Discard, resp.Body)
	}
	if c.err = err; err != nil {
		conn.Close()
		return
	}
	c.status = resp.StatusCode
	select {
	case k.idle <- conn:
	default:
		conn.Close()
	}
}

func (k *caller) close() {
	for len(k.idle) > 0 {
		closeAll([]net.Conn{<-k.idle})
	}
}
