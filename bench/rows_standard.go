//go:build linux

package main

import (
	"errors"
	"net"
	"strconv"
)

const (
	// itemHeaders and Host make four.
	itemHeaders = "User-Agent: bench/1.0\r\nAccept: application/json\r\nX-Request-Id: 7f3a9c1e5b2d4860\r\n"
	itemJSON    = `{"name":"a brass lamp","price":42,"inStock":true}`
)

var (
	standardServers = []string{brisk, nethttp}
	halfAllocations = atMost(allocations, 0.5, nethttp)
)

// standardRows are programs for net/http, of which brisk's differs in one word: it has nethttp.Server.
var standardRows = []row{
	{
		name: "std-mux", title: "an http.ServeMux (path value, four headers, JSON), keep-alive, 512 connections",
		program: "standard", servers: standardServers,
		work:    counted{load{connections: 512, exchange: exchange{path: "/hello/items/42", headers: itemHeaders, want: []byte(itemJSON + "\n")}}},
		targets: []target{atLeast(perCPUSecond, 1.8, nethttp), halfAllocations},
	},
	{
		name: "std-mux-h2c", title: "the same ServeMux over HTTP/2 in cleartext, 32 connections × 32 streams",
		program: "standard", servers: standardServers,
		work:    streamLoad{headers: itemHeaders, answer: itemJSON + "\n"},
		targets: []target{atLeast(perCPUSecond, 10, nethttp), halfAllocations},
	},
	{
		name: "std-gin", title: "a gin app (parameter, JSON), keep-alive, 512 connections",
		program: "standard+gin", servers: standardServers,
		work:    counted{load{connections: 512, exchange: exchange{path: "/hello/items/42", headers: itemHeaders, want: []byte(itemJSON)}}},
		targets: []target{atLeast(perCPUSecond, 1, nethttp)},
	},
	{
		name: "std-connect", title: "a connect service (unary, protobuf), keep-alive, 512 connections",
		program: "standard+connect", servers: standardServers,
		work: counted{load{connections: 512, exchange: exchange{
			path: "/shop.v1.ItemService/Name", headers: "User-Agent: bench/1.0\r\nConnect-Protocol-Version: 1\r\n",
			bodyType: "application/proto", body: []byte("\x0a\x0242"), want: []byte("\x0a\x0ca brass lamp"),
		}}},
		targets: []target{atLeast(perCPUSecond, 1, nethttp)},
	},
	{
		name: "std-idle", title: "an http.ServeMux with 15,000 idle keep-alive connections",
		program: "standard", servers: standardServers,
		work:    idle{connections: 15000},
		targets: []target{atMost(residentBytes, 1200, "")},
	},
}

// counted is a load after which the program's allocations are counted, over requests on one connection.
type counted struct{ load }

func (l counted) measure(t *trial) (sample, error) {
	s, err := l.load.measure(t)
	if err == nil {
		s[allocations], err = l.countAllocations(t, 2000)
	}
	return s, err
}

// countAllocations returns the mean over so many requests, in which asking for the count is included.
func (l load) countAllocations(t *trial, requests int) (float64, error) {
	c, err := net.DialTimeout("tcp4", t.addr, patience)
	if err != nil {
		return 0, err
	}
	defer c.Close()
	before, err := allocationsOf(t.addr)
	for i := 0; i < requests && err == nil; i++ {
		_, err = l.on(c)
	}
	after, countErr := allocationsOf(t.addr)
	return (after - before) / float64(requests), errors.Join(err, countErr)
}

func allocationsOf(addr string) (float64, error) {
	_, text, err := get(addr, "/allocations")
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(string(text), 64)
}
