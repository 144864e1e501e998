//go:build linux

// Command fast makes calls with fasthttp's API. The driver builds it twice: on fasthttp and on brisk.
package main

import (
	"log"
	"net"
	"sync/atomic"

	"github.com/brisk/brisk/bench/workload"
	"github.com/valyala/fasthttp"
	"github.com/valyala/fasthttp/fasthttputil"
)

// dialInMemory starts the library's own server on its own in-memory listener.
func dialInMemory() fasthttp.DialFunc {
	ln := fasthttputil.NewInmemoryListener()
	server := &fasthttp.Server{Name: workload.ServerName, Handler: func(ctx *fasthttp.RequestCtx) {
		ctx.SetContentType(workload.TextType)
		ctx.SetBodyString(workload.Hello)
	}}
	go func() { log.Fatal(server.Serve(ln)) }()
	var dials atomic.Int64
	all := make(chan struct{})
	return func(string) (net.Conn, error) {
		// No dial ends before all have begun, so every caller's connection exists before the measurement.
		if dials.Add(1) == int64(*workload.Callers) {
			close(all)
		}
		<-all
		return ln.Dial()
	}
}

func main() {
	workload.Main(func() error {
		client := &fasthttp.Client{Name: workload.ServerName, MaxConnsPerHost: *workload.Callers}
		switch *workload.Transport {
		case "canned":
			client.Dial = workload.DialCanned
		case "memory":
			client.Dial = dialInMemory()
		}
		return workload.MeasureCalls(func() func() {
			req, resp := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
			url := workload.URL()
			req.SetRequestURI(url)
			if timeout := *workload.CallTimeout; timeout > 0 {
				return func() {
					req.Reset()
					req.SetRequestURI(url)
					err := client.DoTimeout(req, resp, timeout)
					workload.CheckAnswer(resp.StatusCode(), resp.Body(), err)
				}
			}
			return func() {
				err := client.Do(req, resp)
				workload.CheckAnswer(resp.StatusCode(), resp.Body(), err)
			}
		})
	})
}
