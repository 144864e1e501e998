//go:build linux

// Command fast is brisk's reverse proxy behind its cache, as "brisk proxy -cache 256MB" has them.
package main

import (
	"fmt"
	"runtime"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/bench/workload"
	"github.com/brisk/brisk/cache"
	"github.com/brisk/brisk/proxy"
)

func main() {
	workload.Main(func() error {
		p, err := proxy.New(proxy.Config{Backends: []string{*workload.Backend}})
		if err != nil {
			return err
		}
		responses, err := cache.New(cache.Config{MaxBytes: 256 << 20})
		if err != nil {
			return err
		}
		server := &brisk.Server{StreamRequestBody: true, Handler: responses.Wrap(func(ctx *brisk.RequestCtx) {
			if string(ctx.Path()) != "/allocations" {
				p.Handle(ctx)
				return
			}
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			fmt.Fprint(ctx, stats.Mallocs)
		})}
		return server.Serve(workload.Listen())
	})
}
