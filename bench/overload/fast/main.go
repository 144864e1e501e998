//go:build linux

// Command fast is the overload program on fasthttp's API. It uses what brisk adds to that API where it finds it.
package main

import (
	"context"
	"reflect"

	"github.com/brisk/brisk/bench/workload"
	"github.com/valyala/fasthttp"
)

var reduceMemory = workload.Flags.Bool("reducememory", false, "set ReduceMemoryUsage")

func handle(ctx *fasthttp.RequestCtx) {
	switch string(ctx.Path()) {
	case "/starts":
		ctx.SetBody(workload.Starts())
		return
	case "/compute":
		workload.Compute(string(ctx.URI().QueryString()), func() bool {
			own, ok := any(ctx).(interface{ Context() context.Context })
			return ok && own.Context().Err() != nil
		})
	}
	ctx.SetBodyString(workload.Hello)
}

func main() {
	workload.Main(func() error {
		server := &fasthttp.Server{Handler: handle, ReduceMemoryUsage: *reduceMemory}
		for name, value := range map[string]any{"H2C": true, "MaxBufferedBytes": *workload.Budget, "MaxQueueWait": *workload.QueueWait} {
			if field := reflect.ValueOf(server).Elem().FieldByName(name); field.IsValid() {
				field.Set(reflect.ValueOf(value))
			}
		}
		return server.Serve(workload.Listen())
	})
}
