//go:build linux

// Command fast is the live server on brisk: it echoes, and publishes to WebSockets and event streams.
package main

import (
	"context"
	"log"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/bench/workload"
	"github.com/brisk/brisk/hub"
	"github.com/brisk/brisk/sse"
	"github.com/brisk/brisk/websocket"
)

const topic = "news"

var news = hub.New(hub.Config{})

func report(err error) {
	if err != nil {
		log.Print(err)
	}
}

func onMessage(c *websocket.Conn, kind websocket.MessageType, message []byte) {
	if kind == websocket.MessageText {
		message = workload.Obey(message, func() { report(news.Subscribe(c, topic)) }, func() { report(news.Publish(topic, workload.News)) })
	}
	_ = c.Write(context.Background(), kind, message) // the driver would miss it
}

func handle(ctx *brisk.RequestCtx) {
	if string(ctx.Path()) == "/events" {
		report(news.Subscribe(sse.Open(ctx), topic))
	} else {
		report(websocket.Serve(ctx, nil, websocket.Events{OnMessage: onMessage}))
	}
}

func main() {
	workload.Main(func() error { return brisk.Serve(workload.Listen(), handle) })
}
