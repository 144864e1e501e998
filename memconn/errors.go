package memconn

import (
	"fmt"
	"net"
	"os"
)

var (
	// ErrConnectionClosed is returned by a write after either end was closed. It matches net.ErrClosed.
	ErrConnectionClosed = fmt.Errorf("brisk: connection closed: %w", net.ErrClosed)

	// ErrInmemoryListenerClosed is returned by a listener that was closed. It matches net.ErrClosed.
	ErrInmemoryListenerClosed = fmt.Errorf("brisk: in-memory listener is closed: %w", net.ErrClosed)

	// ErrTimeout is returned by a read or write whose deadline has passed.
	// It is a net.Error and matches os.ErrDeadlineExceeded.
	ErrTimeout = &timeoutError{}
)

type timeoutError struct{}

func (*timeoutError) Error() string { return "brisk: i/o timeout" }

func (*timeoutError) Timeout() bool { return true }

func (*timeoutError) Temporary() bool { return true }

func (*timeoutError) Unwrap() error { return os.ErrDeadlineExceeded }
