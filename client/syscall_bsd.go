//go:build unix && !linux

package client

import "syscall"

// wouldBlock reports whether a read finds nothing, not even the end.
func wouldBlock(fd uintptr, p []byte) bool {
	_, err := syscall.Read(int(fd), p)
	return err == syscall.EAGAIN
}

// trySend leaves everything to an ordinary write, as this system has no cheaper one.
func trySend(uintptr, []byte) int { return 0 }

// tryReceive leaves everything to an ordinary read.
func tryReceive(uintptr, []byte) (n int, later bool) { return 0, false }
