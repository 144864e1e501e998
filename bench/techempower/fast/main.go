//go:build linux

// Command fast answers TechEmpower's plaintext and JSON tests. The driver builds it twice: on fasthttp and on brisk.
package main

import (
	"github.com/brisk/brisk/bench/workload"
	"github.com/valyala/fasthttp"
)

func handle(ctx *fasthttp.RequestCtx) {
	switch string(ctx.Path()) {
	case "/plaintext":
		ctx.SetContentType(workload.TextType)
		ctx.SetBodyString(workload.Hello)
	case "/json":
		ctx.SetContentType(workload.JSONType)
		ctx.SetBody(workload.NewMessageJSON())
	default:
		ctx.NotFound()
	}
}

func main() {
	server := &fasthttp.Server{Handler: handle, Name: workload.ServerName}
	workload.Main(func() error { return server.Serve(workload.Listen()) })
}
