//go:build unix && !solaris

package tcplisten

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func (cfg *Config) beforeBind(fd int) error {
	if cfg.ReusePort {
		if err := setOption(fd, unix.SOL_SOCKET, unix.SO_REUSEPORT, 1, "SO_REUSEPORT"); err != nil {
			return err
		}
	}
	return cfg.setShortcuts(fd)
}

// setBacklog listens a second time, which changes only the length of the queue.
func (cfg *Config) setBacklog(fd int) error { return unix.Listen(fd, cfg.Backlog) }

func setOption(fd, level, option, value int, name string) error {
	if err := unix.SetsockoptInt(fd, level, option, value); err != nil {
		return fmt.Errorf("brisk: setting %s: %w", name, err)
	}
	return nil
}
