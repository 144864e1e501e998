//go:build linux

package main

import (
	"fmt"
	"strings"
)

// The processes, apart from prefork's workers.
const (
	driverRole  = "driver"
	serverRole  = "server"
	proxyRole   = "proxy"
	preforkRole = "prefork"
	backendRole = "backend"
)

// A target is a listener. Each speaks HTTP/1.1 and HTTP/2.
type target struct {
	role      string
	port      int
	portable  bool // it is wrapped, which keeps it off the engine
	tls       bool
	streamed  bool // its Server has StreamRequestBody
	residents bool // some connections to it last the whole run
	impatient bool // its Server has short timeouts, and only peers that stall come to it
}

var targets = []*target{
	{role: serverRole, port: 8000, residents: true},
	{role: serverRole, port: 8001, tls: true},
	{role: serverRole, port: 8002, streamed: true},
	{role: serverRole, port: 8003, streamed: true, tls: true, residents: true},
	{role: serverRole, port: 8004, portable: true, residents: true},
	{role: serverRole, port: 8005, portable: true, tls: true},
	{role: serverRole, port: 8006, portable: true, streamed: true},
	{role: serverRole, port: 8007, portable: true, streamed: true, tls: true},

	{role: serverRole, port: 8010, impatient: true},
	{role: serverRole, port: 8011, impatient: true, tls: true},
	{role: serverRole, port: 8012, impatient: true, portable: true},
	{role: serverRole, port: 8013, impatient: true, portable: true, tls: true},

	{role: proxyRole, port: 8020, streamed: true, residents: true},
	{role: proxyRole, port: 8021, streamed: true, portable: true, tls: true},
	{role: proxyRole, port: 8022},

	preforkTarget,
}

var preforkTarget = &target{role: preforkRole, port: 8030, tls: true}

// backends are the proxy's: one for each protocol that it speaks.
var backends = []string{"http://127.0.0.1:8000", "http://127.0.0.1:8006", "h2c://127.0.0.1:8002", "https://127.0.0.1:8005"}

func (t *target) addr() string { return fmt.Sprint("127.0.0.1:", t.port) }

// url returns the address of a path. The scheme is "http" or "ws", and gets its s here.
func (t *target) url(scheme, path string) string {
	if t.tls {
		scheme += "s"
	}
	return scheme + "://" + t.addr() + path
}

func (t *target) String() string {
	words := []string{t.role, "engine"}
	if t.portable {
		words[1] = "portable"
	}
	if t.tls {
		words = append(words, "TLS")
	}
	if t.streamed {
		words = append(words, "streamed")
	}
	if t.impatient {
		words = append(words, "impatient")
	}
	return strings.Join(words, ", ")
}
