//go:build unix

package client

import (
	"io"
	"net"
	"syscall"
)

// A sharedSocket is read and written without telling the scheduler while its host is busy, for the
// reason that socket.receive gives. The client-h2 rows of make bench pay for it.
type sharedSocket struct {
	net.Conn
	raw   syscall.RawConn
	clock *roughClock

	in, out        []byte
	received, sent int

	// Bound once, because a closure for each use would allocate.
	onRead, onWrite func(fd uintptr) bool
}

// sharedWire returns what an http2Conn reads on one goroutine and writes on another.
func (c *conn) sharedWire() io.ReadWriter {
	if c.socket == nil {
		return c.net
	}
	s := &sharedSocket{Conn: c.watchdog.wire, raw: c.socket.raw, clock: &c.host.clock}
	s.onRead, s.onWrite = s.receive, s.send
	if c.gate == nil {
		return s
	}
	c.gate.Conn = s
	return c.net
}

func (s *sharedSocket) Read(p []byte) (int, error) {
	s.in, s.received = p, 0
	if err := s.raw.Read(s.onRead); err != nil || s.received > 0 {
		return s.received, err
	}
	return s.Conn.Read(p)
}

func (s *sharedSocket) receive(fd uintptr) (done bool) {
	later := false
	if s.clock.held.Load() {
		s.received, later = tryReceive(fd, s.in)
	}
	return !later
}

func (s *sharedSocket) Write(p []byte) (int, error) {
	s.out, s.sent = p, 0
	if s.clock.held.Load() {
		if err := s.raw.Write(s.onWrite); err != nil || s.sent == len(p) {
			return s.sent, err
		}
	}
	n, err := s.Conn.Write(p[s.sent:])
	return s.sent + n, err
}

func (s *sharedSocket) send(fd uintptr) (done bool) {
	s.sent = trySend(fd, s.out)
	return true
}
