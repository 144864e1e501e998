//go:build linux

package main

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// residentSize bounds a resident's messages. The buffers of its connections, which outlive a rest, then stay too small to blur the heap.
const residentSize = 1 << 10

// A resident keeps its connections to a target for the whole run, rests included.
// It shows what leaks with each request and is freed only with the connection.
type resident struct {
	mu      sync.Mutex
	clients []client
	dials   atomic.Int32
	socket  *socket
}

func (r *resident) moveIn(v *visit) (err error) {
	for _, http2 := range []bool{false, true} {
		c := newBriskClient(v.ledger, v.tls, http2)
		c.MaxConnsPerHost, c.MaxIdleConnDuration = 1, time.Hour
		c.Dial = func(addr string) (net.Conn, error) {
			r.dials.Add(1)
			return v.ledger.dial(context.Background(), addr)
		}
		r.clients = append(r.clients, c)
	}
	if r.socket, err = v.dialSocket(); err != nil {
		return err
	}
	// The connections' tables and windows reach their full size before the baseline is taken.
	for n := 0; n < 30 && err == nil; n++ {
		err = r.exchange(v)
	}
	return err
}

func reside(v *visit) error {
	r := v.residents[v.to]
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.socket == nil {
		return r.moveIn(v)
	}
	return r.exchange(v)
}

func (r *resident) exchange(v *visit) error {
	for _, through := range r.clients {
		for range 4 {
			if err := v.ask(through, residentCall()); err != nil {
				return err
			}
		}
	}
	if int(r.dials.Load()) != len(r.clients) {
		return wrong("a connection that should have lasted was replaced")
	}
	return r.socket.talk(v, residentSize)
}

func residentCall() *call {
	if oneIn(4) {
		c := post("echo", someSize(residentSize))
		c.want = c.body
		return c
	}
	return get(oneOf("bytes", "late", "reader"), someSize(residentSize))
}

func (r *resident) moveOut() {
	for _, c := range r.clients {
		c.closeIdle()
	}
	if r.socket != nil {
		r.socket.CloseNow()
	}
}
