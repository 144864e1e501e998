//go:build linux

package main

var helloOverTLS = exchange{path: "/hello", tls: true, want: hello.want}

// transportRows put something between the socket and the server.
var transportRows = []row{
	{
		name: "tls", title: "TLS 1.3 keep-alive, 512 connections",
		program: "hello", args: []string{"-transport", "tls"}, servers: libraries,
		work:    load{exchange: helloOverTLS, connections: 512},
		targets: []target{atLeast(perCPUSecond, 1.2, fasthttp)},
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
		targets: noSlower,
	},
}
