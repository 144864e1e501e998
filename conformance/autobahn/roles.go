//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"syscall"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/websocket"
)

const (
	// The namespace is ours alone, so the ports are free.
	handlerAddress  = "127.0.0.1:9001"
	callbackAddress = "127.0.0.1:9003"
	theirAddress    = "ws://127.0.0.1:9002"

	largestMessage = 32 << 20 // the suite sends up to 16 MB
	startupTime    = 2 * time.Minute
)

// echo sends every message back. It takes each whole, because the suite wants no part of a bad one echoed.
func echo(c *websocket.Conn) {
	defer c.CloseNow()
	for {
		kind, message, err := c.Read(context.Background())
		if err != nil || send(c, kind, message) != nil {
			return
		}
	}
}

// send gives binary messages to a Writer, so that both ways to send are judged.
func send(c *websocket.Conn, kind websocket.MessageType, message []byte) error {
	if kind == websocket.MessageText {
		return c.Write(context.Background(), kind, message)
	}
	w, err := c.Writer(context.Background(), kind)
	if err != nil {
		return err
	}
	_, err = w.Write(message)
	return errors.Join(err, w.Close())
}

// testHandler judges websocket.Accept. A refusal fails its case.
func testHandler(s suite) error {
	return testServer(s, handlerAddress, func(ctx *brisk.RequestCtx) { _ = websocket.Accept(ctx, serverOptions, echo) })
}

// testCallbacks judges websocket.Serve, on the engine.
func testCallbacks(s suite) error {
	events := websocket.Events{OnMessage: func(c *websocket.Conn, kind websocket.MessageType, message []byte) { _ = send(c, kind, message) }}
	return testServer(s, callbackAddress, func(ctx *brisk.RequestCtx) { _ = websocket.Serve(ctx, serverOptions, events) })
}

var serverOptions = &websocket.AcceptOptions{MaxMessageSize: largestMessage, CompressionMode: websocket.CompressionContextTakeover, CompressionThreshold: 1}

// testServer has the suite's client call our server.
func testServer(s suite, address string, handler brisk.RequestHandler) error {
	ln, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	server := &brisk.Server{Handler: handler}
	served := make(chan error, 1)
	go func() { served <- server.Serve(ln) }()
	wstest, err := s.start("fuzzingclient", map[string]any{"servers": []any{map[string]any{"agent": agent, "url": "ws://" + address}}})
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
