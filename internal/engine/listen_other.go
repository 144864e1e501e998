//go:build !linux

package engine

import "net"

// Listen returns ErrUnsupported: the engine needs epoll.
func Listen(net.Listener, Options) (Listener, error) { return nil, ErrUnsupported }
