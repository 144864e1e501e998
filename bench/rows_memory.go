//go:build linux

package main

import (
	"fmt"
	"strconv"
)

// noAllocations leaves room for the few that the runtime and the meter make in a whole measurement.
var noAllocations = atMost(allocations, 0.001, "")

// memoryRows call ServeConn on canned connections.
func memoryRows() (rows []row) {
	for _, fill := range []bool{false, true} {
		for _, clients := range []int{1, 10000} {
			for _, requests := range []int{1, 2, 10, 10000} {
				if !fill || requests > 1 { // a lone request arrives the same either way
					rows = append(rows, memoryRow(requests, clients, fill))
				}
			}
		}
	}
	return rows
}

func memoryRow(requests, clients int, fill bool) row {
	r := row{
		name: fmt.Sprint("mem", requests), title: fmt.Sprintf("in memory, %d to a connection", requests),
		program: "hello", servers: libraries,
		args:    []string{"-transport=memory", "-requests", strconv.Itoa(requests), "-clients", strconv.Itoa(clients), fmt.Sprint("-fill=", fill)},
		work:    selfMeasured{},
		targets: []target{noAllocations, atLeast(perCPUSecond, 1, fasthttp)},
	}
	if requests == 10000 {
		r.targets = []target{noAllocations, atLeast(perCPUSecond, 2, fasthttp), atLeast(perCPUSecond, 15, nethttp)}
		if clients == 1 && !fill {
			r.targets[1].bound = 2.5
		}
	}
	if clients > 1 {
		r.name, r.title = r.name+"-clients", fmt.Sprintf("%s, %d clients", r.title, clients)
	}
	if fill {
		r.name, r.title = r.name+"-fill", r.title+", full reads"
	}
	return r
}
