//go:build linux

package main

import (
	"context"
	"net"
	"time"
)

// A visit is one peer's dealings with a target: a request, a batch of them or a fault. One goroutine makes it.
type visit struct {
	*traffic
	ctx   context.Context // it ends when patience has run out
	to    *target
	kind  *kind
	began time.Time

	// The latest request, for the ledger.
	client     string
	port       int       // of its connection, or zero if it got none
	quietSince time.Time // the earliest that the server can have begun to wait for it
	answered   bool      // its response has begun
}

// use notes that a request is about to go on conn.
func (v *visit) use(conn net.Conn) {
	v.port, v.answered = localPort(conn), false
	if v.to.role == preforkRole {
		v.quietSince = v.ledger.use(v.port)
	}
}

// check judges the reply to c, and counts it if it is right.
func (v *visit) check(c *call, r reply, cutShort error) error {
	v.answered = r.status != 0
	err := c.check(r, cutShort)
	if err == nil {
		v.count()
	}
	return err
}

func (v *visit) count() { v.tally.responded(v.kind, v.client, v.to.role) }

// dial tells the ledger of a connection to prefork.
func (l *ledger) dial(ctx context.Context, addr string) (net.Conn, error) {
	began := time.Now()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp4", addr)
	if err == nil && addr == preforkTarget.addr() {
		l.dialed(localPort(conn), began)
	}
	return conn, err
}

func localPort(conn net.Conn) int { return conn.LocalAddr().(*net.TCPAddr).Port }
