//go:build linux

package main

import (
	"errors"
	"fmt"

	"github.com/brisk/brisk/bench/workload"
)

// noLonger is "never worse than net/http", with the 5% that a median is good to.
var noLonger = []target{atMost(p99, 1.05, nethttp)}

// ordersRows are the work of a service whose handlers take time.
var ordersRows = []row{
	{
		name: "json-post", title: "an authenticated JSON POST of 1 KB over TLS that waits 1 ms, 128 connections",
		program: "orders", args: []string{"-transport", "tls"}, servers: libraries,
		work: load{connections: 128, exchange: exchange{
			path: "/orders", tls: true, headers: "Authorization: " + workload.Authorization("ada") + "\r\n",
			bodyType: workload.JSONType, body: workload.SmallOrderJSON(), want: []byte(`{"id":42,"user":"ada","total":272.25}`),
		}},
		targets: []target{atLeast(perCPUSecond, 0.95, bestPeer)},
	},
	{
		name: "tail-compute", title: "1,000 requests a second, of which 1% compute for 20 ms",
		program: "orders", servers: libraries,
		work:    fixedRate{rate: 1000, path: "/hello", slowPath: "/compute", slowEach: 100},
		targets: noLonger,
	},
	{
		name: "tail-syscall", title: "1,000 requests a second that wait 5 ms, of which 0.3% block 20 ms in a system call",
		program: "orders", servers: libraries,
		work:    fixedRate{rate: 1000, path: "/wait", slowPath: "/block", slowEach: 333},
		targets: noLonger,
	},
}

// fixedRate is an open-loop load in which one request in slowEach is slow. It measures the latency of the others.
// The server has one core, and so GOMAXPROCS is 1.
type fixedRate struct {
	rate, slowEach int
	path, slowPath string
}

func (fixedRate) backendRow() row { return row{program: "orders", servers: []string{generator}} }

func (w fixedRate) measure(t *trial) (sample, error) {
	if _, err := t.serve(t.serverCore); err != nil {
		return nil, err
	}
	if _, err := (exchange{path: w.slowPath, want: hello.want}).probe(t.addr); err != nil { // the handler calibrates its work
		return nil, err
	}
	length := 2 * *duration // a 99th percentile needs many requests
	load, err := t.start(t.loadCore, nil, t.binary("orders", generator), "-addr", t.addr, "-for", length.String(),
		"-rate", fmt.Sprint(w.rate), "-path", w.path, "-slow", w.slowPath, "-each", fmt.Sprint(w.slowEach), "-seed", fmt.Sprint(t.round))
	if err != nil {
		return nil, err
	}
	var latencies []float64
	if err := t.result(load, length+patience, &latencies); err != nil {
		return nil, err
	}
	if len(latencies) == 0 {
		return nil, errors.New("no request was completed")
	}
	return sample{p50: quantile(latencies, 0.5), p99: quantile(latencies, 0.99)}, nil
}
