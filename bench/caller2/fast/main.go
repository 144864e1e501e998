//go:build linux

// Command fast makes calls over HTTP/2 with brisk.
package main

import (
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/bench/workload"
)

func main() {
	workload.Main(func() error {
		client := &brisk.Client{Name: workload.ServerName, HTTP2: true, H2C: true, TLSConfig: workload.ClientTLSConfig()}
		return workload.MeasureCalls(func() func() {
			req, resp := brisk.AcquireRequest(), brisk.AcquireResponse()
			req.SetRequestURI(workload.URL())
			return func() {
				err := client.Do(req, resp)
				workload.CheckAnswer(resp.StatusCode(), resp.Body(), err)
			}
		})
	})
}
