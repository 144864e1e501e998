package reuseport

import "syscall"

// Windows has no SO_REUSEPORT, but its SO_REUSEADDR lets live listeners share a port.
func share(fd uintptr) error {
	return syscall.SetsockoptInt(syscall.Handle(fd), syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1)
}
