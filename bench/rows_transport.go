//go:build linux

package main

import (
	"bytes"
	"crypto/tls"
)

var (
	helloOverTLS = exchange{path: "/hello", tls: true, want: hello.want}
	largeText    = bytes.Repeat([]byte("0123456789"), 20<<10)
	largeOverTLS = exchange{path: "/echo", tls: true, body: largeText, want: largeText}
)

// transportRows put something between the socket and the server.
var transportRows = []row{
	{
		name: "tls", title: "TLS 1.3 keep-alive, 512 connections",
		program: "hello", args: []string{"-transport", "tls"}, servers: libraries,
		work:    load{exchange: helloOverTLS, connections: 512},
		targets: []target{atLeast(perCPUSecond, 1.35, fasthttp)},
	},
	{
		name: "wrapped", title: "a wrapped listener, 512 connections",
		program: "hello", args: []string{"-transport", "wrapped"}, servers: libraries,
		work:    load{exchange: hello, connections: 512},
		targets: noSlower,
	},
	{
		name: "tlslisten", title: "tls.Listen, 512 connections",
		program: "hello", args: []string{"-transport", "tlslisten"}, servers: libraries,
		work:    load{exchange: helloOverTLS, connections: 512},
		targets: []target{atLeast(perCPUSecond, 1.2, fasthttp)},
	},
	{
		name: "idle-tls", title: "5,000 idle TLS connections",
		program: "hello", args: []string{"-transport", "tlslisten"}, servers: withLean,
		work:    idleTLS{connections: 5000, after: helloOverTLS},
		targets: []target{atMost(residentBytes, 7<<10, "")},
	},
	{
		name: "idle-tls-x25519", title: "5,000 idle TLS connections, whose clients offer no post-quantum key",
		program: "hello", args: []string{"-transport", "tlslisten"}, servers: withLean,
		work:    idleTLS{connections: 5000, after: helloOverTLS, curves: []tls.CurveID{tls.X25519}},
		targets: []target{atMost(residentBytes, 7<<10, "")},
	},
	{
		name: "idle-tls-used", title: "2,000 idle TLS connections, after 200 KB each way",
		program: "hello", args: []string{"-transport", "tlslisten"}, servers: withLean,
		work:    idleTLS{connections: 2000, after: largeOverTLS},
		targets: []target{atMost(residentBytes, 28<<10, "")},
	},
}
