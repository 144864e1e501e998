//go:build linux

// Command fast serves from one process or from several. The driver builds it twice: on fasthttp and on brisk.
package main

import (
	"os"
	"time"

	"github.com/brisk/brisk/bench/workload"
	"github.com/valyala/fasthttp"
	"github.com/valyala/fasthttp/prefork"
)

var mode = workload.Flags.String("mode", "single", "single, inherited or reuseport")

func handle(ctx *fasthttp.RequestCtx) {
	if string(ctx.Path()) == "/sleep" {
		time.Sleep(workload.SleepTime)
	}
}

func main() {
	server := &fasthttp.Server{Handler: handle, Name: workload.ServerName, NoDefaultContentType: true}
	workload.Main(func() error {
		if *mode == "single" {
			return server.Serve(workload.Listen())
		}
		p := prefork.New(server)
		p.Reuseport = *mode == "reuseport"
		p.OnMasterDeath = func() { os.Exit(1) }
		return p.ListenAndServe(*workload.Addr)
	})
}
