//go:build linux

// Command std makes calls with net/http.
package main

import (
	"bytes"
	"context"
	"log"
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
		client := &http.Client{Transport: transport}
		return workload.MeasureCalls(func() func() {
			req, err := http.NewRequest(http.MethodGet, workload.URL(), nil)
			if err != nil {
				log.Fatal(err)
			}
			req.Header.Set("User-Agent", workload.ServerName)
			var body bytes.Buffer
			return func() {
				resp, err := client.Do(req)
				if err != nil {
					log.Fatal(err)
				}
				body.Reset()
				_, err = body.ReadFrom(resp.Body)
				resp.Body.Close()
				workload.CheckAnswer(resp.StatusCode, body.Bytes(), err)
			}
		})
	})
}
