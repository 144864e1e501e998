//go:build linux

// Command fast is the hello program on fasthttp's API. The driver builds it twice: on fasthttp and on brisk.
package main

import (
	"crypto/tls"
	"time"

	"github.com/brisk/brisk/bench/workload"
	"github.com/valyala/fasthttp"
)

var reduceMemory = workload.Flags.Bool("reducememory", false, "set ReduceMemoryUsage")

func handle(ctx *fasthttp.RequestCtx) {
	ctx.SetContentType(workload.TextType)
	switch string(ctx.Path()) {
	case "/sleep":
		time.Sleep(workload.SleepTime)
	case "/spin":
		workload.Spin()
	case "/collect":
		workload.ReleaseMemory()
	case "/echo":
		ctx.SetBody(ctx.PostBody())
		return
	}
	ctx.SetBodyString(workload.Hello)
}

func main() {
	server := &fasthttp.Server{Handler: handle, Name: workload.ServerName}
	workload.Main(func() error {
		server.ReduceMemoryUsage = *reduceMemory
		switch *workload.Transport {
		case "memory":
			return workload.InMemory(server.ServeConn)
		case "tls":
			server.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS13}
			certificate, key := workload.Certificate()
			return server.ServeTLSEmbed(workload.Listen(), certificate, key)
		}
		return server.Serve(workload.Listen())
	})
}
