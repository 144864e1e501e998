//go:build linux

package main

import "github.com/brisk/brisk/bench/workload"

var (
	putUser = load{connections: 512, exchange: exchange{
		path: "/users/42?notify=true", method: "PUT", bodyType: "application/json", body: []byte(`{"name":"Ada Lovelace","age":36}`),
		want: []byte(`{"id":42,"name":"Ada Lovelace","age":36,"notified":true}` + "\n"),
	}}
	humaTargets = []target{atLeast(perCPUSecond, 1.6, nethttp), atLeast(perCPUSecond, 1.2, fiber)}
)

// apiRows are the work of a JSON API.
var apiRows = []row{
	{
		name: "huma", title: "a validated Huma PUT with encoding/json, 512 connections",
		program: "huma", servers: []string{brisk, nethttp, fiber}, work: putUser, targets: humaTargets,
	},
	{
		name: "huma-sonic", title: "a validated Huma PUT with sonic, 512 connections",
		program: "huma", args: []string{"-sonic"}, servers: []string{brisk, nethttp, fiber}, work: putUser, targets: humaTargets,
	},
	{
		name: "roundtrip", title: "decode 5 KB of JSON and encode it again with sonic, 512 connections",
		program: "roundtrip", servers: []string{brisk, fiber},
		work:    load{connections: 512, exchange: exchange{path: "/orders", method: "PUT", bodyType: "application/json", body: workload.OrderJSON(), want: workload.OrderJSON()}},
		targets: []target{atLeast(perCPUSecond, 1, fiber)},
	},
}
