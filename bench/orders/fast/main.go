//go:build linux

// Command fast is a service whose handlers wait, compute and block. The driver builds it on fasthttp and on brisk.
package main

import (
	"crypto/tls"

	"github.com/brisk/brisk/bench/workload"
	"github.com/valyala/fasthttp"
)

func handle(ctx *fasthttp.RequestCtx) {
	if ctx.IsPost() && string(ctx.Path()) == "/orders" {
		status, answer := workload.PlaceOrder(string(ctx.Request.Header.Peek("Authorization")), ctx.PostBody())
		ctx.SetStatusCode(status)
		ctx.SetContentType(workload.JSONType)
		ctx.SetBody(answer)
		return
	}
	workload.Delay(string(ctx.Path()))
	ctx.SetContentType(workload.TextType)
	ctx.SetBodyString(workload.Hello)
}

func main() {
	server := &fasthttp.Server{Handler: handle, Name: workload.ServerName}
	workload.Main(func() error {
		if *workload.Transport == "tls" {
			server.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS13}
			certificate, key := workload.Certificate()
			return server.ServeTLSEmbed(workload.Listen(), certificate, key)
		}
		return server.Serve(workload.Listen())
	})
}
