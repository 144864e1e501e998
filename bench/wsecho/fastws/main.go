//go:build linux

// Command fastws echoes WebSocket messages through github.com/fasthttp/websocket, on fasthttp.
package main

import (
	"log"

	"github.com/fasthttp/websocket"
	"github.com/brisk/brisk/bench/workload"
	"github.com/valyala/fasthttp"
)

func echo(c *websocket.Conn) {
	buffer := make([]byte, workload.EchoBuffer)
	for {
		kind, r, err := c.NextReader()
		if err != nil {
			return
		}
		w, err := c.NextWriter(kind)
		if err != nil || workload.Echo(w, r, buffer) != nil {
			return
		}
	}
}

func main() {
	var upgrader websocket.FastHTTPUpgrader
	workload.Main(func() error {
		return fasthttp.Serve(workload.Listen(), func(ctx *fasthttp.RequestCtx) {
			if err := upgrader.Upgrade(ctx, echo); err != nil {
				log.Print(err)
			}
		})
	})
}
