package engine

import (
	"net/netip"
	"os"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The calls in this file are raw: they don't tell the scheduler, which is sound because
// they cannot block. Each pointer is converted in the call, which keeps it alive.
// A child process that shares a socket may clear its O_NONBLOCK, so no call relies on that.

func recv(fd int, p []byte) (int, syscall.Errno) {
	n, _, errno := syscall.RawSyscall6(unix.SYS_RECVFROM, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), unix.MSG_DONTWAIT, 0, 0)
	return int(n), errno
}

func send(fd int, p []byte) (int, syscall.Errno) {
	n, _, errno := syscall.RawSyscall6(unix.SYS_SENDTO, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), unix.MSG_NOSIGNAL|unix.MSG_DONTWAIT, 0, 0)
	return int(n), errno
}

// signalEvent adds one to an eventfd, and reports whether it could.
func signalEvent(fd int) bool {
	one := uint64(1)
	_, _, errno := syscall.RawSyscall(unix.SYS_WRITE, uintptr(fd), uintptr(unsafe.Pointer(&one)), unsafe.Sizeof(one))
	return errno == 0
}

// isReady reports whether one of the events, or an error, is there for fd now.
func isReady(fd int, events int16) bool {
	polled, noWait := unix.PollFd{Fd: int32(fd), Events: events}, unix.Timespec{}
	n, _, errno := syscall.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&polled)), 1, uintptr(unsafe.Pointer(&noWait)), 0, 0, 0)
	return errno == 0 && n > 0
}

// setNonblocking restores the O_NONBLOCK of a listener. It only looks, unless a child process has cleared that.
func setNonblocking(fd uintptr) {
	_ = unix.SetNonblock(int(fd), true) // works on any open descriptor
}

// readyEvents returns the events that are waiting, without waiting for any.
func readyEvents(epoll int, events []unix.EpollEvent) []unix.EpollEvent {
	for {
		n, _, errno := syscall.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(epoll), uintptr(unsafe.Pointer(&events[0])), uintptr(len(events)), 0, 0, 0)
		if errno == 0 {
			return events[:n]
		}
		if errno != unix.EINTR {
			return nil
		}
	}
}

// accept returns a new socket and, if it is TCP, its peer. accept4 has no flag against waiting,
// so it tells the scheduler, in case O_NONBLOCK is cleared at the last moment.
func accept(listener int) (int, netip.AddrPort, syscall.Errno) {
	setNonblocking(uintptr(listener))
	var addr unix.RawSockaddrAny
	size := uint32(unix.SizeofSockaddrAny)
	fd, _, errno := syscall.Syscall6(unix.SYS_ACCEPT4, uintptr(listener), uintptr(unsafe.Pointer(&addr)), uintptr(unsafe.Pointer(&size)), unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0, 0)
	return int(fd), addrPort(&addr), errno
}

// addrPort reads addr as the struct that its family names. A port is stored in network order.
func addrPort(addr *unix.RawSockaddrAny) netip.AddrPort {
	port := uint16(byte(addr.Addr.Data[0]))<<8 | uint16(byte(addr.Addr.Data[1]))
	switch addr.Addr.Family {
	case unix.AF_INET:
		return netip.AddrPortFrom(netip.AddrFrom4((*unix.RawSockaddrInet4)(unsafe.Pointer(addr)).Addr), port)
	case unix.AF_INET6:
		v6 := (*unix.RawSockaddrInet6)(unsafe.Pointer(addr))
		ip := netip.AddrFrom16(v6.Addr)
		if v6.Scope_id != 0 {
			ip = ip.WithZone(strconv.Itoa(int(v6.Scope_id)))
		}
		return netip.AddrPortFrom(ip, port)
	}
	return netip.AddrPort{}
}

func localAddrPort(fd int) netip.AddrPort {
	var addr unix.RawSockaddrAny
	size := uint32(unix.SizeofSockaddrAny)
	_, _, _ = syscall.RawSyscall(unix.SYS_GETSOCKNAME, uintptr(fd), uintptr(unsafe.Pointer(&addr)), uintptr(unsafe.Pointer(&size)))
	return addrPort(&addr) // zero if the call failed
}

// An epoll is an epoll instance that is itself watched by Go's poller, so waiting for it holds no thread.
type epoll struct {
	fd   int
	file *os.File
	raw  syscall.RawConn
}

func newEpoll() (epoll, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return epoll{}, os.NewSyscallError("epoll_create1", err)
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		unix.Close(fd)
		return epoll{}, os.NewSyscallError("fcntl", err)
	}
	file := os.NewFile(uintptr(fd), "epoll")
	raw, err := file.SyscallConn()
	if err == nil {
		err = file.SetReadDeadline(noDeadline) // fails if Go's poller refused the descriptor
	}
	if err != nil {
		file.Close()
		return epoll{}, err
	}
	return epoll{fd, file, raw}, nil
}

func duplicate(fd int) (int, error) {
	dup, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	return dup, os.NewSyscallError("fcntl", err)
}
