//go:build linux

package main

import "github.com/brisk/brisk/bench/workload"

var (
	// staticFiles are what a server finds in the folder given by -dir.
	staticFiles = map[string][]byte{"4k.bin": workload.Noise(4 << 10), "1m.bin": workload.Noise(1 << 20), helloFile: []byte(workload.Hello)}
	upload      = workload.Noise(64 << 10)
)

// contentRows move bodies.
var contentRows = []row{
	{
		name: "file4k", title: "a 4 KB file, 512 connections",
		program: "content", servers: []string{brisk, fasthttp, nethttp, nginx}, sizesDiffer: true,
		work:    load{exchange: exchange{path: "/4k.bin", want: staticFiles["4k.bin"]}, connections: 512},
		targets: []target{atLeast(perCPUSecond, 1.4, fasthttp), atLeast(perCPUSecond, 1, nginx)},
	},
	{
		name: "file1m", title: "a 1 MB file, 32 connections",
		program: "content", servers: libraries, sizesDiffer: true,
		work:    load{exchange: exchange{path: "/1m.bin", want: staticFiles["1m.bin"]}, connections: 32},
		targets: noSlower,
	},
	{
		name: "echo64k", title: "a POST of 64 KB echoed, 64 connections",
		program: "hello", servers: libraries,
		work:    load{exchange: exchange{path: "/echo", body: upload, want: upload}, connections: 64},
		targets: noSlower,
	},
	{
		name: "gzip16k", title: "16 KB of JSON gzipped, 64 connections",
		program: "content", servers: libraries, sizesDiffer: true,
		work:    load{exchange: exchange{path: "/json", coding: "gzip", want: workload.JSON()}, connections: 64},
		targets: noSlower,
	},
}
