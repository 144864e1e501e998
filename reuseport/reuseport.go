// Package reuseport opens TCP listeners that share one port, so that several processes can serve it.
//
// Linux and FreeBSD spread new connections over the listeners. macOS and Windows let them share
// the port but promise no balance. The package imports only the standard library and x/sys.
package reuseport

import (
	"context"
	"fmt"
	"net"
	"syscall"
)

// ErrNoReusePort reports that the system refused to make a port shareable.
type ErrNoReusePort struct {
	cause error
}

// Error includes the system's reason.
func (e *ErrNoReusePort) Error() string {
	return fmt.Sprintf("brisk: this system cannot share a port (SO_REUSEPORT): %v", e.cause)
}

// Unwrap returns the system's reason.
func (e *ErrNoReusePort) Unwrap() error { return e.cause }

// Listen returns a *net.TCPListener that shares addr with other listeners made by Listen.
// The network is "tcp", "tcp4" or "tcp6". If the port can't be shared, the error is an [*ErrNoReusePort].
//
// On Linux it also asks for TCP Fast Open, and for Accept to wait up to a second for a connection's
// first bytes. So it suits protocols in which the client speaks first, as HTTP and TLS.
func Listen(network, addr string) (net.Listener, error) {
	if network != "tcp" && network != "tcp4" && network != "tcp6" {
		return nil, fmt.Errorf("brisk: cannot share a port: %w", net.UnknownNetworkError(network))
	}
	var refusal error
	config := net.ListenConfig{Control: func(_, _ string, c syscall.RawConn) error {
		if err := c.Control(func(fd uintptr) { refusal = share(fd) }); err != nil {
			return err
		}
		return refusal
	}}
	config.SetMultipathTCP(false) // its sockets lack options on older kernels
	ln, err := config.Listen(context.Background(), network, addr)
	if refusal != nil {
		return nil, &ErrNoReusePort{cause: refusal}
	}
	return ln, err
}
