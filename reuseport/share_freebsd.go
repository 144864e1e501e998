package reuseport

import "golang.org/x/sys/unix"

// FreeBSD's plain SO_REUSEPORT gives every connection to one listener.
func share(fd uintptr) error {
	return unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT_LB, 1)
}
