//go:build linux

// Command fast is a server whose handler calls a backend. The driver builds it twice: on fasthttp and on brisk.
package main

import (
	"time"

	"github.com/brisk/brisk/bench/workload"
	"github.com/valyala/fasthttp"
)

func main() {
	workload.Main(func() error {
		client, url := &fasthttp.Client{Name: workload.ServerName}, workload.URL()
		server := &fasthttp.Server{Name: workload.ServerName, Handler: func(ctx *fasthttp.RequestCtx) {
			req, resp := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
			defer fasthttp.ReleaseRequest(req)
			defer fasthttp.ReleaseResponse(resp)
			req.SetRequestURI(url)
			if err := client.DoTimeout(req, resp, 5*time.Second); err != nil {
				ctx.Error(err.Error(), fasthttp.StatusBadGateway)
				return
			}
			ctx.SetContentTypeBytes(resp.Header.ContentType())
			ctx.SetBody(resp.Body())
		}}
		return server.Serve(workload.Listen())
	})
}
