//go:build linux

// Command fast holds many connections in prefork workers. The driver builds it twice: on fasthttp and on brisk.
package main

import (
	"os"
	"runtime"
	"strconv"

	"github.com/brisk/brisk/bench/workload"
	"github.com/valyala/fasthttp"
	"github.com/valyala/fasthttp/prefork"
)

var workers = workload.Flags.Int("workers", 2, "the number of worker processes")

var reduceMemory = workload.Flags.Bool("reducememory", false, "set ReduceMemoryUsage")

func handle(ctx *fasthttp.RequestCtx) {
	ctx.SetContentType(workload.TextType)
	if string(ctx.Path()) == "/pid" {
		ctx.SetBodyString(strconv.Itoa(os.Getpid()))
		return
	}
	ctx.SetBodyString(workload.Hello)
}

func main() {
	server := &fasthttp.Server{Handler: handle, Name: workload.ServerName}
	workload.Main(func() error {
		server.ReduceMemoryUsage = *reduceMemory
		if !prefork.IsChild() {
			runtime.GOMAXPROCS(*workers) // both libraries start that many
		}
		p := prefork.New(server)
		p.Reuseport = true // on one shared socket, the quickest worker could take more than it has descriptors for
		p.OnMasterDeath = func() { os.Exit(1) }
		return p.ListenAndServe(*workload.Addr)
	})
}
