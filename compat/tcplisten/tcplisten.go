// Package tcplisten opens TCP listeners with socket options that package net doesn't offer.
// It exists for programs written against fasthttp, and imports only the standard library and x/sys.
package tcplisten

import (
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
)

// Config holds a listener's options. The zero value gives an ordinary listener.
type Config struct {
	// ReusePort lets several listeners share an address (SO_REUSEPORT). It needs a Unix system.
	ReusePort bool

	// DeferAccept keeps a connection from Accept until it has sent something, for up to about
	// a second (TCP_DEFER_ACCEPT). Only Linux has this shortcut; elsewhere Accept returns at once.
	DeferAccept bool

	// FastOpen lets returning peers send data with their first packet (TCP_FASTOPEN).
	// Outside Linux they fall back to the ordinary handshake.
	FastOpen bool

	// Backlog limits the connections that wait to be accepted. Zero or less means the
	// system's maximum. Any other value needs a Unix system.
	Backlog int
}

// NewListener listens on addr. The network is "tcp4" or "tcp6".
// A Config can make any number of listeners.
func (cfg *Config) NewListener(network, addr string) (net.Listener, error) {
	if network != "tcp4" && network != "tcp6" {
		return nil, fmt.Errorf("brisk: tcplisten needs the network tcp4 or tcp6, not %q", network)
	}
	lc := net.ListenConfig{Control: func(_, _ string, c syscall.RawConn) error { return control(c, cfg.beforeBind) }}
	lc.SetMultipathTCP(false) // such sockets refuse some of the options on older kernels
	ln, err := lc.Listen(context.Background(), network, addr)
	if err != nil || cfg.Backlog <= 0 {
		return ln, err
	}
	raw, err := ln.(*net.TCPListener).SyscallConn()
	if err == nil {
		err = control(raw, cfg.setBacklog)
	}
	if err != nil {
		ln.Close()
		return nil, fmt.Errorf("brisk: setting the backlog of %s: %w", addr, err)
	}
	return ln, nil
}

func control(c syscall.RawConn, f func(fd int) error) error {
	var inner error
	err := c.Control(func(fd uintptr) { inner = f(int(fd)) })
	return errors.Join(err, inner)
}
