//go:build linux

package main

import (
	"fmt"
	"strconv"
)

// clientHTTP2Rows measure the client over HTTP/2, which fasthttp lacks.
func clientHTTP2Rows() (rows []row) {
	for _, backend := range []string{brisk, nginx} {
		for _, callers := range []int{1, 10, 100} {
			rows = append(rows, row{
				name:    fmt.Sprintf("client-h2c%d-%s", callers, backend),
				title:   fmt.Sprintf("client over cleartext HTTP/2, %d calling %s", callers, backend),
				program: "caller2", args: []string{"-callers", strconv.Itoa(callers)}, servers: []string{brisk, nethttp},
				work:    callingHTTP2{backend: backend},
				targets: []target{noAllocations, atLeast(perCPUSecond, 3, nethttp)},
			})
		}
		rows = append(rows, row{
			name: "client-h2tls100-" + backend, title: "client over HTTP/2 and TLS, 100 calling " + backend,
			program: "caller2", args: []string{"-callers=100", "-transport=tls"}, servers: []string{brisk, nethttp},
			work:    callingHTTP2{backend: backend, tls: true},
			targets: []target{atLeast(perCPUSecond, 3, nethttp)},
		})
	}
	return rows
}

// callingHTTP2 is self-measured work whose program calls one of the servers of http2Rows.
type callingHTTP2 struct {
	backend string
	tls     bool
}

func (w callingHTTP2) backendRow() row {
	r := row{name: "backend", program: "streams", servers: []string{w.backend}, work: streamLoad{tls: w.tls}}
	if w.tls {
		r.args = []string{"-transport=tls"}
	}
	return r
}

func (w callingHTTP2) measure(t *trial) (sample, error) {
	return t.measureWith(w.backendRow(), selfMeasured{})
}
