//go:build linux

// Command fast is the hello program over HTTP/2, on brisk.
package main

import (
	"crypto/tls"
	"fmt"
	"runtime"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/bench/workload"
)

var (
	serveFiles = workload.Flags.Bool("files", false, "serve the files in -dir")
	files      brisk.RequestHandler
)

func handle(ctx *brisk.RequestCtx) {
	if string(ctx.Path()) == "/allocations" {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		fmt.Fprint(ctx, stats.Mallocs)
		return
	}
	if files != nil {
		files(ctx)
		return
	}
	ctx.SetContentType(workload.TextType)
	ctx.SetBodyString(workload.Hello)
}

func main() {
	server := &brisk.Server{Handler: handle, Name: workload.ServerName, HTTP2: true, H2C: true}
	workload.Main(func() error {
		if *serveFiles {
			files = (&brisk.FS{Root: *workload.Dir, AcceptByteRange: true}).NewRequestHandler()
		}
		if *workload.Transport == "tls" {
			server.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS13}
			certificate, key := workload.Certificate()
			return server.ServeTLSEmbed(workload.Listen(), certificate, key)
		}
		return server.Serve(workload.Listen())
	})
}
