//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"syscall"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/websocket"
)

const (
	// The namespace is ours alone, so the ports are free.
	ourAddress   = "127.0.0.1:9001"
	theirAddress = "ws://127.0.0.1:9002"

	largestMessage = 32 << 20 // the suite sends up to 16 MB
	startupTime    = 2 * time.Minute
)

// echo sends every message back. It takes each whole, because the suite wants no part of a bad one echoed.
// Binary messages go through a Writer, so that both ways to send are judged.
func echo(c *websocket.Conn) {
	defer c.CloseNow()
	for ctx := context.Background(); ; {
		kind, message, err := c.Read(ctx)
		if err == nil && kind == websocket.MessageText {
			err = c.Write(ctx, kind, message)
		} else if err == nil {
			var w io.WriteCloser
			if w, err = c.Writer(ctx, kind); err == nil {
				_, err = w.Write(message)
				err = errors.Join(err, w.Close())
			}
		}
		if err != nil {
			return
		}
	}
}

// testServer has the suite's client call our server.
func testServer(s suite) error {
	ln, err := net.Listen("tcp", ourAddress)
	if err != nil {
		return err
	}
	options := &websocket.AcceptOptions{MaxMessageSize: largestMessage, CompressionMode: websocket.CompressionContextTakeover, CompressionThreshold: 1}
	server := &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
		_ = websocket.Accept(ctx, options, echo) // a refusal fails its case
	}}
	served := make(chan error, 1)
	go func() { served <- server.Serve(ln) }()
	wstest, err := s.start("fuzzingclient", map[string]any{"servers": []any{map[string]any{"agent": agent, "url": "ws://" + ourAddress}}})
	if err != nil {
		return err
	}
	return errors.Join(wstest.Wait(), server.Shutdown(), <-served)
}

// testClient has our client call the suite's server, once for each case.
func testClient(s suite) error {
	wstest, err := s.start("fuzzingserver", map[string]any{"url": theirAddress})
	if err != nil {
		return err
	}
	defer func() { _, _ = wstest.Process.Kill(), wstest.Wait() }() // it never ends by itself
	count, err := caseCount()
	for n := 1; n <= count && err == nil; n++ {
		err = visit(fmt.Sprintf("/runCase?case=%d&agent=%s", n, agent))
	}
	if err != nil {
		return err
	}
	return visit("/updateReports?agent=" + agent)
}

func dial(path string) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), startupTime)
	defer cancel()
	return websocket.Dial(ctx, theirAddress+path, &websocket.DialOptions{
		MaxMessageSize: largestMessage, CompressionMode: websocket.CompressionContextTakeover, CompressionThreshold: 1,
	})
}

func visit(path string) error {
	c, err := dial(path)
	if err == nil {
		echo(c)
	}
	return err
}

// caseCount also waits for the suite's server to listen.
func caseCount() (int, error) {
	c, err := dial("/getCaseCount")
	for end := time.Now().Add(startupTime); errors.Is(err, syscall.ECONNREFUSED) && time.Now().Before(end); c, err = dial("/getCaseCount") {
		time.Sleep(50 * time.Millisecond)
	}
	if err != nil {
		return 0, err
	}
	defer c.CloseNow()
	_, count, err := c.Read(context.Background())
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(string(count))
}
