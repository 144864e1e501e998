//go:build !unix

package h3

import "net"

// smallerBuffer has nothing to report on Windows, which grants the size that is asked for.
func smallerBuffer(net.PacketConn) (size int, known bool) { return 0, false }
