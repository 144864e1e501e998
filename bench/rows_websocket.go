//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

var websocketRows = []row{{
	name: "websocket", title: "WebSocket echo of 128 bytes, 256 connections",
	program: "wsecho", servers: []string{brisk, fasthttp, fastws, coder},
	work:    echoes{connections: 256},
	targets: []target{atLeast(perCPUSecond, 1, fastws), atLeast(perCPUSecond, 1, coder), atLeast(perCPUSecond, 1, fasthttp)},
}}

const upgradeRequest = "GET / HTTP/1.1\r\nHost: bench\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n" +
	"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: YnJpc2sgYmVuY2htYXJrcw==\r\n\r\n"

// echoes is work that keeps one binary message in flight on each connection, and checks every echo.
// The driver is the client, on a thread that it pins to the load's core.
type echoes struct{ connections int }

func (w echoes) measure(t *trial) (sample, error) {
	server, err := t.serve(t.serverCore)
	if err != nil {
		return nil, err
	}
	var s sample
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so the pinned thread ends with the goroutine
		var cores unix.CPUSet
		core, err := strconv.Atoi(t.loadCore)
		cores.Set(core)
		if err = errors.Join(err, unix.SchedSetaffinity(0, &cores)); err == nil {
			s, err = w.window(t, server.family())
		}
		done <- err
	}()
	err = <-done
	return s, err
}

func (w echoes) window(t *trial, server []int) (sample, error) {
	var peers []*echoPeer
	for range w.connections {
		c, err := net.DialTimeout("tcp4", t.addr, patience)
		if err != nil {
			return nil, err
		}
		defer closeAll([]net.Conn{c})
		peer, err := upgrade(c)
		if err != nil {
			return nil, err
		}
		peers = append(peers, peer)
	}
	if _, err := echoFor(peers, warmUp); err != nil {
		return nil, err
	}
	start := time.Now()
	before, err1 := cpuTime(server)
	count, err2 := echoFor(peers, *duration)
	after, err3 := cpuTime(server)
	return sample{perSecond: count / time.Since(start).Seconds(), perCPUSecond: count / (after - before).Seconds()}, errors.Join(err1, err2, err3)
}

func echoFor(peers []*echoPeer, length time.Duration) (count float64, err error) {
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

type echoPeer struct {
	net.Conn
	in *bufio.Reader
}

// upgrade shakes hands, and sends the first message.
func upgrade(c net.Conn) (*echoPeer, error) {
	c.SetDeadline(time.Now().Add(*duration + patience))
	p := &echoPeer{c, bufio.NewReader(c)}
	if _, err := io.WriteString(c, upgradeRequest); err != nil {
		return nil, err
	}
	if resp, err := http.ReadResponse(p.in, nil); err != nil {
		return nil, err
	} else if resp.StatusCode != http.StatusSwitchingProtocols {
		return nil, fmt.Errorf("the handshake got %s", resp.Status)
	}
	_, err := c.Write(echoFrame)
	return p, err
}

// receive reads the echo, which may come in fragments.
func (p *echoPeer) receive() error {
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
