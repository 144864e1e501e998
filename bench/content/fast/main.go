//go:build linux

// Command fast serves files and compressed JSON on fasthttp's API. The driver builds it on fasthttp and on brisk.
package main

import (
	"github.com/brisk/brisk/bench/workload"
	"github.com/valyala/fasthttp"
)

func main() {
	workload.Main(func() error {
		document := workload.JSON()
		compressed := fasthttp.CompressHandler(func(ctx *fasthttp.RequestCtx) {
			ctx.SetContentType(workload.JSONType)
			ctx.SetBody(document)
		})
		files := (&fasthttp.FS{Root: *workload.Dir, AcceptByteRange: true}).NewRequestHandler()
		listings := (&fasthttp.FS{Root: *workload.Dir, GenerateIndexPages: true, SkipCache: true}).NewRequestHandler()
		server := &fasthttp.Server{Name: workload.ServerName, Handler: func(ctx *fasthttp.RequestCtx) {
			switch string(ctx.Path()) {
			case "/json":
				compressed(ctx)
			case "/list/":
				listings(ctx)
			default:
				files(ctx)
			}
		}}
		return server.Serve(workload.Listen())
	})
}
