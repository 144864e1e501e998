//go:build darwin || dragonfly || netbsd || openbsd

package reuseport

import "golang.org/x/sys/unix"

func share(fd uintptr) error {
	return unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, 1)
}
