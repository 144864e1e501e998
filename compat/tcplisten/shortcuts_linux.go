package tcplisten

import "golang.org/x/sys/unix"

const (
	deferSeconds  = 1
	fastOpenQueue = 16 << 10 // connections that have sent data and not finished their handshake
)

func (cfg *Config) setShortcuts(fd int) error {
	if cfg.DeferAccept {
		if err := setOption(fd, unix.IPPROTO_TCP, unix.TCP_DEFER_ACCEPT, deferSeconds, "TCP_DEFER_ACCEPT"); err != nil {
			return err
		}
	}
	if cfg.FastOpen {
		return setOption(fd, unix.IPPROTO_TCP, unix.TCP_FASTOPEN, fastOpenQueue, "TCP_FASTOPEN")
	}
	return nil
}
