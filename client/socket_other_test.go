//go:build !unix

package client

// awaitPeek is never called on this system, which makes no sockets.
func (*socket) awaitPeek() {}
