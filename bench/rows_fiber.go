//go:build linux

package main

import "fmt"

var fiberRows = []row{{
	name: "fiber", title: "a Fiber app (routing, parameters, JSON), keep-alive, 512 connections",
	program: "fiber", servers: []string{brisk, fasthttp},
	work: onEngine{load{connections: 512, exchange: exchange{
		path: "/api/users/ada/orders/42?fields=all", want: []byte(`{"user":"ada","id":42,"fields":"all","paid":true}`),
	}}},
	targets: []target{atLeast(perCPUSecond, 1.2, fasthttp)},
}}

// onEngine is a load that fails unless brisk serves it on the engine. The program's /conn gives its connection's type.
type onEngine struct{ load }

func (l onEngine) measure(t *trial) (sample, error) {
	s, err := l.load.measure(t)
	if err == nil && t.server == brisk {
		if _, err := (exchange{path: "/conn", want: []byte("*engine.socket")}).probe(t.addr); err != nil {
			return nil, fmt.Errorf("the app does not run on the engine: %w", err)
		}
	}
	return s, err
}
