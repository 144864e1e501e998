//go:build linux

// Command fast echoes WebSocket messages through fasthttp's own package. The driver builds it on fasthttp and on brisk.
package main

import (
	"context"
	"log"

	"github.com/brisk/brisk/bench/workload"
	"github.com/valyala/fasthttp"
	"github.com/valyala/fasthttp/websocket"
)

func echo(c *websocket.Conn) {
	ctx, buffer := context.Background(), make([]byte, workload.EchoBuffer)
	for {
		kind, r, err := c.Reader(ctx)
		if err != nil {
			return
		}
		w, err := c.Writer(ctx, kind)
		if err != nil || workload.Echo(w, r, buffer) != nil {
			return
		}
	}
}

func main() {
	workload.Main(func() error {
		return fasthttp.Serve(workload.Listen(), func(ctx *fasthttp.RequestCtx) {
			if err := websocket.Accept(ctx, nil, echo); err != nil {
				log.Print(err)
			}
		})
	})
}
