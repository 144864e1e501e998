//go:build unix

package client

import (
	"net"
	"syscall"
)

// A socket notices a stale connection at no cost in system calls.
//
// The usual order is write, read in vain, wait, read. Here the read that is expected to find
// nothing comes before the write, where it proves that the server has neither closed nor spoken.
// The poller is armed before both, so the answer cannot be missed.
type socket struct {
	conn *conn
	raw  syscall.RawConn

	// Bound once, because a closure for each request would allocate.
	onSend, onCheck func(fd uintptr) bool

	fd      uintptr // valid while direct is set
	direct  bool
	sent    bool
	err     error
	scratch [1]byte
}

// newSocket returns nil for a wrapped connection, whose bytes may not be its descriptor's.
func newSocket(c *conn) *socket {
	switch c.net.(type) {
	case *net.TCPConn, *net.UnixConn:
	default:
		return nil
	}
	raw, err := c.net.(syscall.Conn).SyscallConn()
	if err != nil {
		return nil
	}
	s := &socket{conn: c, raw: raw}
	s.onSend, s.onCheck = s.sendStep, s.check
	return s
}

// check sets err to errStale if there is anything to read, be it only the end.
func (s *socket) check(fd uintptr) bool {
	s.err = nil
	if !wouldBlock(fd, s.scratch[:]) {
		s.err = errStale
	}
	return true
}

func (s *socket) isQuiet() bool { return s.raw.Read(s.onCheck) == nil && s.err == nil }

// sendAndWait is conn.write on a pooled connection, which it checks first. It returns when there is something to read.
func (s *socket) sendAndWait() error {
	s.sent = false
	if err := s.raw.Read(s.onSend); err != nil && !s.sent {
		return errStale
	}
	return s.err // a failure while waiting shows again in the read
}

func (s *socket) sendStep(fd uintptr) (done bool) {
	if s.sent {
		s.receive(fd)
		return true
	}
	s.check(fd)
	if s.err != nil {
		return true
	}
	c, sent := s.conn, 0
	if c.gate == nil {
		sent = trySend(fd, c.out)
	}
	s.sent, s.err = true, c.write(sent)
	return s.err != nil
}

// receive buffers the answer without telling the scheduler, if the host is busy.
//
// An ordinary call would wake the runtime's monitor after every wait, which is dear beside a quick call
// (row client-tcp1 of make bench). Nothing is preempted while the monitor sleeps, but it never
// sleeps past a timer, and a clock that is held has one that is near.
func (s *socket) receive(fd uintptr) {
	if c := s.conn; c.gate == nil && c.host.clock.held.Load() {
		s.fd, s.direct = fd, true
		_, _ = c.in.Peek(1) // if this finds nothing, an ordinary read learns why
		s.direct = false
	}
}

// Read is the source of a cleartext connection's buffer.
func (s *socket) Read(p []byte) (int, error) {
	if !s.direct {
		return s.conn.net.Read(p)
	}
	if n, _ := tryReceive(s.fd, p); n > 0 {
		return n, nil
	}
	return 0, syscall.EAGAIN
}
