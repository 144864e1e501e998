//go:build !unix

package client

import "io"

// A socket is never made on this system, where a descriptor cannot be read without waiting.
type socket struct{}

func newSocket(*conn) *socket { return nil }

func (*socket) isQuiet() bool            { return false }
func (*socket) sendAndWait() error       { return errStale }
func (*socket) Read([]byte) (int, error) { return 0, errStale }

func (c *conn) sharedWire() io.ReadWriter { return c.net }
