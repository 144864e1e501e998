package engine

import (
	"net"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func (s *socket) RemoteAddr() net.Addr {
	s.control.Lock()
	defer s.control.Unlock()
	if s.remote == nil {
		s.remote = net.TCPAddrFromAddrPort(s.peer)
	}
	return s.remote
}

func (s *socket) LocalAddr() net.Addr {
	if conn := s.forward(); conn != nil {
		return conn.LocalAddr()
	}
	s.control.Lock()
	defer s.control.Unlock()
	if s.local == nil {
		s.local = s.loop.group.addr
		if tcp, ok := s.local.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() && s.state.Load()&gone == 0 {
			s.local = net.TCPAddrFromAddrPort(localAddrPort(s.fd))
		}
	}
	return s.local
}

func (s *socket) SetDeadline(t time.Time) error {
	if err := s.SetReadDeadline(t); err != nil {
		return err
	}
	return s.SetWriteDeadline(t)
}

func (s *socket) SetReadDeadline(t time.Time) error {
	s.reads.setDeadline(t)
	if conn := s.forward(); conn != nil {
		return conn.SetReadDeadline(t)
	}
	if s.reads.expired(now()) {
		s.alert(due)
	}
	return nil
}

func (s *socket) SetWriteDeadline(t time.Time) error {
	s.writes.setDeadline(t)
	if conn := s.forward(); conn != nil {
		return conn.SetWriteDeadline(t)
	}
	return nil
}

func (s *socket) CloseWrite() error {
	return s.call("shutdown", func(fd int) error { return unix.Shutdown(fd, unix.SHUT_WR) })
}

// SetLinger is that of a *net.TCPConn.
func (s *socket) SetLinger(seconds int) error {
	var linger unix.Linger
	if seconds >= 0 {
		linger = unix.Linger{Onoff: 1, Linger: int32(seconds)}
	}
	return s.call("setsockopt", func(fd int) error { return unix.SetsockoptLinger(fd, unix.SOL_SOCKET, unix.SO_LINGER, &linger) })
}

// call makes the named system call while the descriptor is kept open.
func (s *socket) call(name string, f func(fd int) error) (err error) {
	if closed := (rawSocket{s}).Control(func(fd uintptr) { err = f(int(fd)) }); closed != nil {
		return closed
	}
	return os.NewSyscallError(name, err)
}

func (s *socket) SyscallConn() (syscall.RawConn, error) { return rawSocket{s}, nil }

// rawSocket is a socket's syscall.RawConn.
type rawSocket struct{ *socket }

func (r rawSocket) Control(f func(fd uintptr)) error {
	err := r.withDescriptor(f)
	return r.finish("raw-control", err, func(raw syscall.RawConn) error { return raw.Control(f) })
}

func (r rawSocket) withDescriptor(f func(fd uintptr)) error {
	r.control.Lock()
	defer r.control.Unlock()
	if r.state.Load()&gone != 0 {
		return net.ErrClosed
	}
	f(uintptr(r.fd))
	return nil
}

func (r rawSocket) Read(f func(fd uintptr) bool) error {
	err := r.lockAndRetry(&r.reads, readable, readEvents, f)
	r.alert(readable) // f may have left input behind
	return r.finish("raw-read", err, func(raw syscall.RawConn) error { return raw.Read(f) })
}

func (r rawSocket) Write(f func(fd uintptr) bool) error {
	err := r.lockAndRetry(&r.writes, writable, writeEvents, f)
	return r.finish("raw-write", err, func(raw syscall.RawConn) error { return raw.Write(f) })
}

func (r rawSocket) lockAndRetry(d *direction, ready, events uint32, f func(fd uintptr) bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return r.retry(d, ready, events, f)
}

// finish returns the result of a raw call, which it makes again if it failed because the socket was detached.
func (r rawSocket) finish(op string, err error, again func(syscall.RawConn) error) error {
	if err == nil {
		return nil
	}
	conn, detached := r.forward().(syscall.Conn)
	if !detached {
		return r.fail(op, err)
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	return again(raw)
}
