package reuseport

import "golang.org/x/sys/unix"

const (
	deferSeconds  = 1
	fastOpenQueue = 16 << 10
)

func share(fd uintptr) error {
	// These two only save time, so a kernel that lacks them is no reason to fail.
	_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_DEFER_ACCEPT, deferSeconds)
	_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_FASTOPEN, fastOpenQueue)
	return unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, 1)
}
