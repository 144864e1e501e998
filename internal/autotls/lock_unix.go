//go:build unix

package autotls

import (
	"os"

	"golang.org/x/sys/unix"
)

// tryLock takes a lock that lasts until f is closed, unless another has it.
func tryLock(f *os.File) (bool, error) {
	err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if err == unix.EWOULDBLOCK || err == unix.EINTR {
		return false, nil
	}
	return err == nil, err
}
