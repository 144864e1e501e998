//go:build !linux

package h1

import (
	"errors"
	"io"
)

// SendFile implements exchange.SocketTransport. Here files are copied like any other stream.
func (*workspace) SendFile(io.Reader, int64) (int64, error) { return 0, errors.ErrUnsupported }
