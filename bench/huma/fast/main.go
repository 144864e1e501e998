//go:build linux

// Command fast serves the Huma operation on brisk.
package main

import (
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/bench/huma/operation"
	"github.com/brisk/brisk/bench/workload"
	"github.com/brisk/brisk/contrib/humabrisk"
	"github.com/brisk/brisk/router"
)

func main() {
	workload.Main(func() error {
		r := router.New()
		operation.Register(humabrisk.New(r, operation.Config()))
		return (&brisk.Server{Handler: r.Serve, NoDefaultServerHeader: true}).Serve(workload.Listen())
	})
}
