package client

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These calls are raw: they don't tell the scheduler, which is sound because the descriptor is non-blocking.

// wouldBlock reports whether a read finds nothing, not even the end.
func wouldBlock(fd uintptr, p []byte) bool {
	_, errno := transfer(unix.SYS_RECVFROM, fd, p)
	return errno == unix.EAGAIN
}

// trySend writes what the socket takes at once. A failure is left for an ordinary write to meet.
func trySend(fd uintptr, p []byte) int {
	if n, errno := transfer(unix.SYS_SENDTO, fd, p); errno == 0 {
		return n
	}
	return 0
}

// tryReceive reads what the socket has, or reports that it has nothing yet.
// The end or a failure is left for an ordinary read to meet.
func tryReceive(fd uintptr, p []byte) (n int, later bool) {
	n, errno := transfer(unix.SYS_RECVFROM, fd, p)
	if errno != 0 {
		return 0, errno == unix.EAGAIN
	}
	return n, false
}

func transfer(trap, fd uintptr, p []byte) (int, syscall.Errno) {
	// The pointer is converted in the call, which keeps it alive.
	n, _, errno := syscall.RawSyscall6(trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), unix.MSG_NOSIGNAL, 0, 0)
	return int(n), errno
}
