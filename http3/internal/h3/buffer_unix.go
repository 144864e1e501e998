//go:build unix

package h3

import (
	"net"
	"syscall"
)

// smallerBuffer returns the size of the smaller of a socket's two buffers.
func smallerBuffer(conn net.PacketConn) (size int, known bool) {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return 0, false
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return 0, false
	}
	_ = raw.Control(func(fd uintptr) { // if it fails, known stays false
		in, inErr := syscall.GetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF)
		out, outErr := syscall.GetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_SNDBUF)
		size, known = min(in, out), inErr == nil && outErr == nil
	})
	return size, known
}
