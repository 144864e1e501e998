//go:build linux

// Command std runs the programs of package app on net/http.
package main

import (
	"net/http"

	"github.com/brisk/brisk/bench/standard/app"
	"github.com/brisk/brisk/bench/workload"
)

func main() {
	workload.Main(func() error {
		return (&http.Server{Handler: app.Handler(), Protocols: app.Protocols()}).Serve(workload.Listen())
	})
}
