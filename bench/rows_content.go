//go:build linux

package main

import "github.com/brisk/brisk/bench/workload"

var (
	// staticFiles are what a server finds in the folder given by -dir.
	staticFiles = map[string][]byte{"4k.bin": workload.Noise(4 << 10), "1m.bin": workload.Noise(1 << 20), helloFile: []byte(workload.Hello), "json": workload.JSON()}
	upload      = workload.Noise(64 << 10)

	contentServers = []string{brisk, fasthttp, nethttp, nginx}
)

// nginxGzip compresses the file "json" for each request, at the lowest level that comes within a tenth of brisk's size.
const nginxGzip = "default_type application/json; gzip on; gzip_types application/json; gzip_vary on; gzip_comp_level 5; sendfile off; tcp_nopush off;"

// contentRows move bodies.
var contentRows = []row{
	{
		name: "file4k", title: "a 4 KB file, 512 connections",
		program: "content", servers: contentServers, sizesDiffer: true,
		work:    load{exchange: exchange{path: "/4k.bin", want: staticFiles["4k.bin"]}, connections: 512},
		targets: []target{atLeast(perCPUSecond, 1.4, fasthttp), atLeast(perCPUSecond, 1, nginx)},
	},
	{
		name: "file1m", title: "a 1 MB file, 32 connections",
		program: "content", servers: contentServers, sizesDiffer: true,
		work:    load{exchange: exchange{path: "/1m.bin", want: staticFiles["1m.bin"]}, connections: 32},
		targets: []target{atLeast(perCPUSecond, 1, bestPeer)},
	},
	{
		name: "echo64k", title: "a POST of 64 KB echoed, 64 connections",
		program: "hello", servers: libraries,
		work:    load{exchange: exchange{path: "/echo", body: upload, want: upload}, connections: 64},
		targets: noSlower,
	},
	{
		name: "gzip16k", title: "16 KB of JSON gzipped, 64 connections",
		program: "content", servers: contentServers, sizesDiffer: true,
		work:    siteLoad{nginx: nginxGzip, load: load{exchange: exchange{path: "/json", coding: "gzip", want: workload.JSON()}, connections: 64}},
		targets: []target{atLeast(perCPUSecond, 1, bestPeer)},
	},
}
