//go:build linux

// Command fastrouter routes parsed requests with github.com/fasthttp/router, and reads their parameters.
package main

import (
	"github.com/fasthttp/router"
	"github.com/brisk/brisk/bench/workload"
	"github.com/valyala/fasthttp"
)

func main() {
	r, routes, reached := router.New(), workload.Routes(), -1
	requests := make([]fasthttp.RequestCtx, len(routes))
	for i, route := range routes {
		r.Handle(route.Method, route.Path, func(ctx *fasthttp.RequestCtx) {
			for _, name := range route.Params {
				if value, _ := ctx.UserValue(name).(string); value != workload.Value {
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
			r.Handler(&requests[i])
			return reached == i
		})
	})
}
