//go:build linux

// Command std serves the Huma operation on net/http, with ServeMux.
package main

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/brisk/brisk/bench/huma/operation"
	"github.com/brisk/brisk/bench/workload"
)

func main() {
	workload.Main(func() error {
		mux := http.NewServeMux()
		operation.Register(humago.New(mux, operation.Config()))
		return http.Serve(workload.Listen(), mux)
	})
}
