//go:build !unix || solaris

package tcplisten

import (
	"errors"
	"fmt"
)

func (cfg *Config) beforeBind(fd int) error {
	if cfg.ReusePort {
		return fmt.Errorf("brisk: this system has no SO_REUSEPORT: %w", errors.ErrUnsupported)
	}
	return cfg.setShortcuts(fd)
}

func (*Config) setBacklog(int) error { return errors.ErrUnsupported }
