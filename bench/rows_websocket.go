//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"time"

	"github.com/brisk/brisk/bench/workload"
	"golang.org/x/sys/unix"
)

var websocketRows = []row{{
	name: "websocket", title: "WebSocket echo of 128 bytes, 256 connections",
	program: "wsecho", servers: []string{brisk, fasthttp, fastws, coder},
	work:    echoes{connections: 256},
	targets: []target{atLeast(perCPUSecond, 1, fastws), atLeast(perCPUSecond, 1, coder), atLeast(perCPUSecond, 1, fasthttp)},
}}

// echoes is work that keeps one binary message in flight on each connection, and checks every echo.
// The driver is the client, on a thread that it pins to the load's core.
type echoes struct {
	connections      int
	countAllocations bool // which a live server can
}

func (w echoes) measure(t *trial) (sample, error) {
	server, err := t.serve(t.serverCore)
	if err != nil {
		return nil, err
	}
	return t.onLoadCore(func() (sample, error) { return w.window(t, server.family(), t.addr) })
}

// onLoadCore runs measure on a thread that is pinned to the load's core.
func (t *trial) onLoadCore(measure func() (sample, error)) (s sample, err error) {
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so the pinned thread ends with the goroutine
		var cores unix.CPUSet
		core, err := strconv.Atoi(t.loadCore)
		cores.Set(core)
		if err = errors.Join(err, unix.SchedSetaffinity(0, &cores)); err == nil {
			s, err = measure()
		}
		done <- err
	}()
	err = <-done
	return s, err
}

// window spreads the connections over addrs.
func (w echoes) window(t *trial, server []int, addrs ...string) (sample, error) {
	var peers []echoPeer
	for i := range w.connections {
		p, err := t.dialWebSocket(addrs[i%len(addrs)])
		if err == nil {
			_, err = p.Write(echoFrame)
		}
		if err != nil {
			return nil, err
		}
		peers = append(peers, echoPeer(p))
	}
	if !w.countAllocations {
		return timeWork(server, func(length time.Duration) (float64, error) { return echoFor(peers, length) })
	}
	control, err := t.dialWebSocket(addrs[0])
	if err != nil {
		return nil, err
	}
	var each float64
	s, err := timeWork(server, func(length time.Duration) (float64, error) {
		before, err1 := control.command(workload.Allocations)
		count, err2 := echoFor(peers, length)
		after, err3 := control.command(workload.Allocations)
		each = (after - before) / count
		return count, errors.Join(err1, err2, err3)
	})
	if err == nil {
		s[allocations] = each
	}
	return s, err
}

// timeWork calls run to warm up, and then to measure. run works for the given time, and returns how many requests that made.
func timeWork(server []int, run func(time.Duration) (float64, error)) (sample, error) {
	if _, err := run(warmUp); err != nil {
		return nil, err
	}
	start := time.Now()
	before, err1 := cpuTime(server)
	count, err2 := run(*duration)
	after, err3 := cpuTime(server)
	return sample{perSecond: count / time.Since(start).Seconds(), perCPUSecond: count / (after - before).Seconds()}, errors.Join(err1, err2, err3)
}

func echoFor(peers []echoPeer, length time.Duration) (count float64, err error) {
	for end := time.Now().Add(length); time.Now().Before(end); count += float64(len(peers)) {
		for _, p := range peers {
			if err := p.receive(); err != nil {
				return 0, err
			}
			if _, err := p.Write(echoFrame); err != nil {
				return 0, err
			}
		}
	}
	return count, nil
}

// echoPayload is the message, and echoFrame that with a header and a mask.
var echoPayload, echoFrame = func() (payload, frame []byte) {
	payload, key := bytes.Repeat([]byte("0123456789abcdef"), 8), []byte{0x1b, 0x7e, 0xa5, 0x3c}
	frame = append([]byte{0x82, 0x80 | 126, 0, byte(len(payload))}, key...)
	for i, b := range payload {
		frame = append(frame, b^key[i%len(key)])
	}
	return payload, frame
}()

type echoPeer livePeer

// receive reads the echo, which may come in fragments.
func (p echoPeer) receive() error {
	for rest := echoPayload; ; {
		header, err := p.in.Peek(2)
		if err != nil {
			return err
		}
		final, start, length := header[0]&0x80 != 0, 2, int(header[1])
		if length == 126 {
			start, length = 4, len(echoPayload) // the only length that is both right and this long
		}
		frame, err := p.in.Peek(start + length)
		if err != nil {
			return err
		}
		var matches bool
		if rest, matches = bytes.CutPrefix(rest, frame[start:]); !matches || final && len(rest) > 0 {
			return fmt.Errorf("a wrong echo: %q", frame)
		}
		if p.in.Discard(len(frame)); final {
			return nil
		}
	}
}
