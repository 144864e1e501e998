//go:build linux

// Command fast routes parsed requests with brisk's router, and reads their parameters.
package main

import (
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/bench/workload"
	"github.com/brisk/brisk/router"
)

func main() {
	r, routes, reached := router.New(), workload.Routes(), -1
	requests := make([]brisk.RequestCtx, len(routes))
	for i, route := range routes {
		r.Handle(route.Method+" "+route.Path, func(ctx *brisk.RequestCtx) {
			for _, name := range route.Params {
				if router.Param(ctx, name) != workload.Value {
					return
				}
			}
			reached = i
		})
		requests[i].Request.Header.SetMethod(route.Method)
		requests[i].Request.SetRequestURI("http://example.com" + route.Example)
	}
	workload.Main(func() error {
		return workload.MeasureRouting(routes, func(i int) bool {
			r.Serve(&requests[i])
			return reached == i
		})
	})
}
