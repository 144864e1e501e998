package shm

import (
	"os"

	"golang.org/x/sys/unix"
)

func namelessFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("brisk-shared", unix.MFD_CLOEXEC)
	if err != nil {
		return unlinkedFile() // a sandbox may forbid the call
	}
	return os.NewFile(uintptr(fd), "brisk-shared"), nil
}
