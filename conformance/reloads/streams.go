//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/sse"
	"github.com/brisk/brisk/websocket"
)

// The download is a piece each second.
var piece = bytes.Repeat([]byte("download"), 8<<10)

const pieces = int(downloadTime / time.Second)

// Of the WebSockets and the event streams of a worker, every second one parks.
var socketCount, streamCount atomic.Int32

func tick(s *sse.Stream) {
	for s.Context().Err() == nil && s.Send(sse.Event{Data: "tick"}) == nil {
		time.Sleep(time.Second)
	}
}

func site(ctx *brisk.RequestCtx) {
	switch string(ctx.Path()) {
	case "/socket":
		if socketCount.Add(1)%2 == 0 {
			_ = websocket.Serve(ctx, nil, websocket.Events{OnMessage: func(c *websocket.Conn, kind websocket.MessageType, message []byte) {
				_ = c.Write(context.Background(), kind, message) // the client misses it
			}})
			return
		}
		_ = websocket.Accept(ctx, nil, func(c *websocket.Conn) { // the client reports a refusal
			for {
				kind, message, err := c.Read(context.Background())
				if err != nil || c.Write(context.Background(), kind, message) != nil {
					return
				}
			}
		})
	case "/events":
		if streamCount.Add(1)%2 == 0 {
			go tick(sse.Open(ctx))
		} else {
			sse.Serve(ctx, tick)
		}
	case "/download":
		ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
			for range pieces {
				if w.Write(piece); w.Flush() != nil {
					return
				}
				time.Sleep(time.Second)
			}
		})
	}
}

// A peer connects to addr, calls opened, and returns when its stream has ended.
type peer func(ctx context.Context, addr string, opened func()) error

func useSocket(ctx context.Context, addr string, opened func()) error {
	c, err := websocket.Dial(ctx, "ws://"+addr+"/socket", nil)
	if err != nil {
		return err
	}
	defer c.CloseNow()
	opened()
	go func() {
		for c.Write(ctx, websocket.MessageText, []byte("ping")) == nil {
			time.Sleep(time.Second)
		}
	}()
	for {
		if _, _, err := c.Read(ctx); err != nil {
			return err
		}
	}
}

var web = &http.Client{Transport: new(http.Transport)}

// fetch returns a peer that wants a body of that size, or of any if it is negative.
func fetch(path string, size int64) peer {
	return func(ctx context.Context, addr string, opened func()) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+addr+path, nil)
		if err != nil {
			return err
		}
		resp, err := web.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		opened()
		n, err := io.Copy(io.Discard, resp.Body)
		if err == nil && size >= 0 && n != size {
			err = fmt.Errorf("%d bytes for %d", n, size)
		}
		return err
	}
}
