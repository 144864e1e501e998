//go:build linux

package main

import "github.com/brisk/brisk/bench/workload"

// routerRows are the router alone, and what a service pays for it and its usual company.
var routerRows = []row{
	{
		name: "routing", title: "route each of 200 REST routes, and read its parameters",
		program: "routing", servers: []string{brisk, fastrouter},
		work:    timedOperation{},
		targets: []target{atMost(nanoseconds, 1, fastrouter), noAllocations},
	},
	{
		name: "service", title: "keep-alive with router, request id and metrics, 512 connections",
		program: "service", servers: []string{brisk, bare},
		work:        load{exchange: exchange{path: "/api/v1/repos/" + workload.Value + "/issues/42", want: hello.want}, connections: 512},
		targets:     []target{atLeast(perCPUSecond, 0.85, bare)},
		sizesDiffer: true, // by the request id
	},
}
