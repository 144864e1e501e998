//go:build linux

// Command coder echoes WebSocket messages through github.com/coder/websocket, on net/http.
package main

import (
	"context"
	"log"
	"net/http"

	"github.com/coder/websocket"
	"github.com/brisk/brisk/bench/workload"
)

func echo(response http.ResponseWriter, request *http.Request) {
	c, err := websocket.Accept(response, request, nil)
	if err != nil {
		log.Print(err)
		return
	}
	defer c.CloseNow()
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
	workload.Main(func() error { return http.Serve(workload.Listen(), http.HandlerFunc(echo)) })
}
