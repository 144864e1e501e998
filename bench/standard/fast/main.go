//go:build linux

// Command fast runs the programs of package app on brisk.
package main

import (
	"github.com/brisk/brisk/bench/standard/app"
	"github.com/brisk/brisk/bench/workload"
	"github.com/brisk/brisk/nethttp"
)

func main() {
	workload.Main(func() error {
		return (&nethttp.Server{Handler: app.Handler(), Protocols: app.Protocols()}).Serve(workload.Listen())
	})
}
