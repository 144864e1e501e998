//go:build linux

package main

import (
	"slices"
	"time"
)

// browserHeaders and Host make ten fields, and a request of about 700 bytes.
const browserHeaders = "User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36\r\n" +
	"Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8\r\n" +
	"Accept-Language: en-GB,en-US;q=0.9,en;q=0.8,de;q=0.7\r\n" +
	"Accept-Encoding: gzip, deflate, br, zstd\r\n" +
	"Referer: https://www.example.com/catalogue/garden/tools?page=2&sort=price\r\n" +
	"Cookie: session=3f8a1c9e5b7d4f60a2c48e1b9d7f5a36; theme=dark; consent=necessary%2Cstatistics; " +
	"visitor=GA1.2.1804289383.1767225600; basket=7c1e9a4b-52d8-4f03-b6a1-0e9d3c5f7b28; currency=EUR\r\n" +
	"Sec-Fetch-Mode: navigate\r\n" +
	"Upgrade-Insecure-Requests: 1\r\n" +
	"Connection: keep-alive\r\n"

var noSlowerEitherWay = []target{atLeast(perCPUSecond, 1, fasthttp), atLeast(perSecond, 1, fasthttp)}

// socketRows are plain HTTP/1.1 over TCP.
var socketRows = []row{
	{
		name: "keepalive", title: "keep-alive, 512 connections",
		program: "hello", servers: slices.Concat(leaders, []string{floor}),
		work:    load{exchange: hello, connections: 512},
		targets: []target{atLeast(perCPUSecond, 0.95, floor), atLeast(perCPUSecond, 1, bestPeer), atMost(p99, 1, fasthttp)},
	},
	{
		name: "pipeline16", title: "pipelined by 16, 512 connections",
		program: "hello", servers: slices.Concat(leaders, []string{floor}),
		work:    load{exchange: exchange{path: "/hello", pipeline: 16, want: hello.want}, connections: 512},
		targets: []target{atLeast(perCPUSecond, 0.65, floor), atLeast(perCPUSecond, 1.8, fasthttp), atLeast(perCPUSecond, 0.95, may)},
	},
	{
		name: "browser", title: "pipelined by 4, ten browser headers, 512 connections",
		program: "hello", servers: withFloor,
		work:    load{exchange: exchange{path: "/hello", headers: browserHeaders, pipeline: 4, want: hello.want}, connections: 512},
		targets: []target{atLeast(perCPUSecond, 1.4, fasthttp)},
	},
	{
		name: "newconn", title: "a new connection per request, 64 at a time",
		program: "hello", servers: libraries,
		work:    load{exchange: exchange{path: "/hello", headers: "Connection: close\r\n", want: hello.want}, connections: 64},
		targets: noSlower,
	},
	{
		name: "conns1", title: "1 connection, unpinned",
		program: "hello", servers: withFloor,
		work:    load{exchange: hello, connections: 1, unpinned: true},
		targets: noSlowerEitherWay,
	},
	{
		name: "conns8", title: "8 connections, unpinned",
		program: "hello", servers: withFloor,
		work:    load{exchange: hello, connections: 8, unpinned: true},
		targets: noSlowerEitherWay,
	},
	{
		name: "sleep", title: "the handler sleeps 100 ms, 512 connections",
		program: "hello", servers: withFloor,
		// Responses come in waves, so a short window would count one more or less by chance.
		work:    load{exchange: exchange{path: "/sleep", want: hello.want}, connections: 512, extraTime: 1500 * time.Millisecond},
		targets: noSlowerEitherWay,
	},
	{
		name: "busy", title: "a plain request while eight handlers compute on two cores",
		program: "hello", servers: libraries,
		work:    busy{handlers: 8},
		targets: []target{atMost(p50, 1, fasthttp), atMost(p99, 1, fasthttp)},
	},
	{
		name: "idle", title: "15,000 idle keep-alive connections",
		program: "hello", servers: withLean,
		work:    idle{connections: 15000},
		targets: []target{atMost(residentBytes, 1024, "")},
	},
}
