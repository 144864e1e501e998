//go:build !linux

package engine

import (
	"net"
	"time"
)

// InputAge reports false: only Linux tells how long a socket's input has waited.
func InputAge(net.Conn) (age time.Duration, known bool) { return 0, false }

// HasHungUp is false: here only a read finds the end of the input.
func HasHungUp(net.Conn) bool { return false }
