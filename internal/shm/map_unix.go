//go:build unix

package shm

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func create(size int) (*os.File, error) {
	file, err := namelessFile()
	if err == nil {
		if err = file.Truncate(int64(headerSize + size)); err != nil {
			file.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("brisk: cannot make shared memory: %w", err)
	}
	return file, nil
}

// Map maps a file from a Registry. The process must not close any descriptor of that file afterwards:
// its ticket is a record lock, which the kernel drops at the first close, as it does when the process dies.
func Map(file *os.File, size int) (*Region, error) {
	memory, err := unix.Mmap(int(file.Fd()), 0, headerSize+size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("brisk: cannot map %d bytes of shared memory: %w", size, err)
	}
	region := newRegion(memory, file)
	if err := unix.FcntlFlock(file.Fd(), unix.F_SETLK, ticketLock(region.Ticket)); err != nil {
		_ = unix.Munmap(memory)
		return nil, fmt.Errorf("brisk: cannot lock shared memory: %w", err)
	}
	return region, nil
}

func ticketLock(ticket uint64) *unix.Flock_t {
	return &unix.Flock_t{Type: unix.F_WRLCK, Start: int64(ticket), Len: 1}
}

func ticketHeld(file *os.File, ticket uint64) bool {
	lock := ticketLock(ticket)
	return unix.FcntlFlock(file.Fd(), unix.F_GETLK, lock) != nil || lock.Type != unix.F_UNLCK
}

// unlinkedFile leaves nothing behind, however its users end.
func unlinkedFile() (*os.File, error) {
	file, err := os.CreateTemp("", "brisk-shared-")
	if err == nil {
		os.Remove(file.Name())
	}
	return file, err
}
