//go:build !linux

package prefork

import (
	"errors"
	"time"
)

// Only Linux has groups of sockets, pinning, systemd, and containers in which the master is PID 1.

func (*sockets) openGroup(string, string, int, bool) error { return errors.ErrUnsupported }
func (*sockets) route([]int) error                         { return nil }
func pin(int) error                                        { return errors.ErrUnsupported }
func activatedSockets(string) ([]socket, error)            { return nil, nil }
func notifyServiceManager([]serviceState) error            { return nil }
func reapOrphans(time.Duration) (stop func())              { return func() {} }
