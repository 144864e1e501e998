//go:build linux

// Command fast is brisk's reverse proxy, with its defaults. fasthttp has none, so it is built once.
package main

import (
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/bench/workload"
	"github.com/brisk/brisk/proxy"
)

func main() {
	workload.Main(func() error {
		p, err := proxy.New(proxy.Config{Backends: []string{*workload.Backend}})
		if err != nil {
			return err
		}
		server := &brisk.Server{Handler: p.Handle, StreamRequestBody: true}
		return server.Serve(workload.Listen())
	})
}
