//go:build linux

// Command fast is the hello program over HTTP/3, and over HTTP/2 on the same port, on brisk.
package main

import (
	"fmt"
	"runtime"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/bench/workload"
	"github.com/brisk/brisk/http3"
)

func handle(ctx *brisk.RequestCtx) {
	if string(ctx.Path()) == "/allocations" {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		fmt.Fprint(ctx, stats.Mallocs)
		return
	}
	ctx.SetContentType(workload.TextType)
	ctx.SetBodyString(workload.Hello)
}

func main() {
	workload.Main(func() error {
		server := &brisk.Server{Handler: handle, Name: workload.ServerName, HTTP2: true, TLSConfig: workload.TLSConfig()}
		return http3.ListenAndServeTLS(server, *workload.Addr, "", "")
	})
}
