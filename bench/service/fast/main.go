//go:build linux

// Command fast is the hello handler as a service has it: on 200 routes, with request ids and metrics.
package main

import (
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/bench/workload"
	"github.com/brisk/brisk/contrib/metrics"
	"github.com/brisk/brisk/middleware"
	"github.com/brisk/brisk/router"
)

func hello(ctx *brisk.RequestCtx) {
	ctx.SetContentType(workload.TextType)
	ctx.SetBodyString(workload.Hello)
}

func main() {
	workload.Main(func() error {
		requests, err := metrics.New(metrics.Config{})
		if err != nil {
			return err
		}
		r := router.New()
		r.Use(requests.Wrap, middleware.RequestID(middleware.RequestIDConfig{}))
		for _, route := range workload.Routes() {
			r.Handle(route.Method+" "+route.Path, hello)
		}
		return (&brisk.Server{Handler: r.Serve, Name: workload.ServerName}).Serve(workload.Listen())
	})
}
