//go:build linux

// Command std makes calls with net/http.
package main

import (
	"context"
	"net"
	"net/http"

	"github.com/brisk/brisk/bench/workload"
)

func main() {
	workload.Main(func() error {
		transport := &http.Transport{MaxIdleConnsPerHost: *workload.Callers, DisableCompression: true}
		if *workload.Transport == "canned" {
			transport.DialContext = func(_ context.Context, _, addr string) (net.Conn, error) { return workload.DialCanned(addr) }
		}
		return workload.MeasureNetHTTP(transport)
	})
}
