//go:build unix

package client

import "syscall"

// awaitPeek waits until there is something to read, and leaves it there.
func (s *socket) awaitPeek() {
	_ = s.raw.Read(func(fd uintptr) bool {
		_, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
		return err != syscall.EAGAIN
	})
}
