package engine

import (
	"net"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// staleAfter is how long after a socket was queued the loop's knowledge of it may be out of date.
// Busy handlers keep the poller from running, and a new socket is not watched until it first waits.
const staleAfter = int64(time.Millisecond)

func (s *socket) HasHungUp() (hungUp bool) {
	if s.state.Load()&hangup != 0 {
		return true
	}
	if s.events.Load() == 0 || now()-s.queuedAt.Load() > staleAfter {
		_ = rawSocket{s}.withDescriptor(func(fd uintptr) { hungUp = isReady(int(fd), unix.POLLRDHUP) }) // a closed one has told its session
	}
	return hungUp
}

func (s *socket) Waited() (waited time.Duration) {
	_ = rawSocket{s}.withDescriptor(func(fd uintptr) { waited, _ = inputAge(fd) }) // a closed one has no input
	if at := s.queuedAt.Swap(0); at != 0 {
		waited = max(waited, time.Duration(now()-at))
	}
	return waited
}

// inputAge returns the time since a TCP socket last got data, to the kernel's tick. That includes the wait for accept.
func inputAge(fd uintptr) (time.Duration, bool) {
	var info unix.TCPInfo
	size := uint32(unix.SizeofTCPInfo)
	_, _, errno := syscall.RawSyscall6(unix.SYS_GETSOCKOPT, fd, unix.IPPROTO_TCP, unix.TCP_INFO, uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0)
	return time.Duration(info.Last_data_recv) * time.Millisecond, errno == 0
}

// InputAge is Conn.Waited for a connection that is not on the engine. It reports false if the system cannot tell.
func InputAge(nc net.Conn) (age time.Duration, known bool) {
	control(nc, func(fd uintptr) { age, known = inputAge(fd) })
	return age, known
}

// HasHungUp is Conn.HasHungUp for a connection that is not on the engine. It is false if the system cannot tell.
func HasHungUp(nc net.Conn) (hungUp bool) {
	control(nc, func(fd uintptr) { hungUp = isReady(int(fd), unix.POLLRDHUP) })
	return hungUp
}

// control calls f if nc is an open socket.
func control(nc net.Conn, f func(fd uintptr)) {
	if socket, ok := nc.(syscall.Conn); ok {
		if raw, err := socket.SyscallConn(); err == nil {
			_ = raw.Control(f)
		}
	}
}
