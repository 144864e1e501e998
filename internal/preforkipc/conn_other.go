//go:build !unix

package preforkipc

import (
	"errors"
	"syscall"
)

func (c *conn) writeWithFile([]byte, syscall.Conn) error { return errors.ErrUnsupported }

func (c *conn) Read(p []byte) (int, error) { return c.socket.Read(p) }

func (c *conn) sendHeartbeat() { _, _ = c.socket.Write([]byte{'\n'}) }
