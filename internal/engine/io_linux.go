package engine

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Receive and Write make their system call themselves. The kernel's defences against speculation
// leave the processor unable to predict returns, so each frame above a call costs as much as
// parsing a field. The keepalive benchmark pays for that flatness.
func (s *socket) Receive(p []byte) (n int) {
	s.reads.mu.Lock()
	if state := s.state.Load(); state&(readable|hangup|gone) == readable && state < maxReads &&
		s.state.CompareAndSwap(state, state&^readable+oneRead) {
		got, _, errno := syscall.RawSyscall6(unix.SYS_RECVFROM, uintptr(s.fd), uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), unix.MSG_DONTWAIT, 0, 0)
		if errno == 0 {
			n = int(got)
		} else if errno != unix.EAGAIN {
			s.state.Or(hangup) // the error is used up, and the next read finds the end
		}
		if errno != unix.EAGAIN && (n == 0 || n == len(p)) {
			s.state.Or(readable)
		}
	}
	s.reads.mu.Unlock()
	return n
}

func (s *socket) Read(p []byte) (int, error) {
	s.reads.mu.Lock()
	n, err := s.read(p)
	s.reads.mu.Unlock()
	if err == nil || err == ErrWouldBlock || err == io.EOF {
		return n, err
	}
	if conn := s.forward(); conn != nil {
		return conn.Read(p)
	}
	return 0, s.fail("read", err)
}

// read makes no system call unless epoll has reported input since a read last came up short.
func (s *socket) read(p []byte) (int, error) {
	for {
		state := s.state.Load()
		if state&gone != 0 {
			return 0, net.ErrClosed
		}
		// A poll looks for input before it looks at the deadline, so that a request that came in time is not lost.
		expired := (!s.polling || state&readable == 0) && s.reads.expired(now())
		if len(p) == 0 || expired && !s.polling {
			return 0, timeoutIf(expired)
		}
		if state&readable != 0 || expired {
			if n, err := s.receive(p); n > 0 || err != nil {
				return n, err
			}
		}
		if expired {
			return 0, os.ErrDeadlineExceeded
		}
		s.state.And(^readCount)
		if err := s.watch(readEvents); err != nil {
			return 0, err
		}
		if s.polling {
			return 0, ErrWouldBlock
		}
		s.KeepPolling()
		if err := s.reads.await(&s.state, readable|gone); err != nil {
			return 0, err
		}
		s.loop.group.alarm.set() // the reader may go on to compute, as a session may
	}
}

// receive returns (0, nil) if there is nothing to read for now.
func (s *socket) receive(p []byte) (int, error) {
	state := s.state.And(^readable)
	if state >= maxReads {
		return 0, s.arm(readEvents)
	}
	s.state.Add(oneRead)
	n, errno := recv(s.fd, p)
	if errno == unix.EAGAIN {
		return 0, nil
	}
	if n == len(p) || n <= 0 || state&hangup != 0 {
		s.state.Or(readable) // there is more to learn, and no new edge will say so
	}
	switch {
	case errno == unix.EINTR:
		return 0, nil
	case errno != 0:
		return 0, os.NewSyscallError("read", errno)
	case n == 0:
		return 0, io.EOF
	}
	return n, nil
}

func timeoutIf(expired bool) error {
	if expired {
		return os.ErrDeadlineExceeded
	}
	return nil
}

func (s *socket) Write(p []byte) (int, error) {
	var written int
	s.writes.mu.Lock()
	if s.state.Load()&gone == 0 && !s.writes.near(s.loop.group.clock.Load()) {
		if n, _, errno := syscall.RawSyscall6(unix.SYS_SENDTO, uintptr(s.fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), unix.MSG_NOSIGNAL|unix.MSG_DONTWAIT, 0, 0); errno == 0 {
			written = int(n)
		}
	}
	if written == len(p) {
		s.writes.mu.Unlock()
		return written, nil
	}
	return s.writeRest(p, written)
}

// writeRest needs s.writes.mu, and unlocks it.
func (s *socket) writeRest(p []byte, written int) (int, error) {
	var failure error
	err := s.retry(&s.writes, writable, writeEvents, func(fd uintptr) bool {
		for written < len(p) {
			switch n, errno := send(int(fd), p[written:]); errno {
			case 0:
				written += n
			case unix.EINTR:
			case unix.EAGAIN:
				return false
			default:
				failure = os.NewSyscallError("write", errno)
				return true
			}
		}
		return true
	})
	s.writes.mu.Unlock()
	if err == nil && failure == nil {
		return written, nil
	}
	if conn := s.forward(); conn != nil && failure == nil {
		n, err := conn.Write(p[written:])
		return written + n, err
	}
	if failure != nil {
		err = failure
	}
	return written, s.fail("write", err)
}

// retry calls try until it reports that it is done, and waits for the ready flag in between. It needs d.mu.
func (s *socket) retry(d *direction, ready, events uint32, try func(fd uintptr) bool) error {
	for {
		state := s.state.Load()
		if state&gone != 0 {
			return net.ErrClosed
		}
		if d.expired(now()) {
			return os.ErrDeadlineExceeded
		}
		if state&ready != 0 {
			s.state.And(^ready)
		}
		if try(uintptr(s.fd)) {
			return nil
		}
		if err := s.watch(events); err != nil {
			return err
		}
		s.KeepPolling()
		if err := d.await(&s.state, ready|gone); err != nil {
			return err
		}
	}
}

// fail gives err the shape of the errors of package net.
func (s *socket) fail(op string, err error) error {
	listener := s.loop.group.addr
	return &net.OpError{Op: op, Net: listener.Network(), Source: listener, Addr: s.RemoteAddr(), Err: err}
}
