//go:build linux

package main

var proxyRows = []row{{
	name: "proxy", title: "a reverse proxy for a small reply, 256 connections",
	program: "proxy", servers: []string{brisk, nethttp, nginx}, sizesDiffer: true,
	work:    withBackend{load{exchange: hello, connections: 256}},
	targets: []target{atLeast(perCPUSecond, 3, nethttp), atLeast(perCPUSecond, 1, nginx)},
}}
