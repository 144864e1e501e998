package shm

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// create makes no file: here a region belongs to one process.
func create(int) (*os.File, error) { return nil, nil }

// Map returns memory that no other process sees.
func Map(_ *os.File, size int) (*Region, error) {
	address, err := windows.VirtualAlloc(0, uintptr(headerSize+size), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, fmt.Errorf("brisk: cannot allocate %d bytes: %w", size, err)
	}
	// The address is outside Go's heap and is never freed.
	return newRegion(unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), headerSize+size), nil), nil
}

func ticketHeld(*os.File, uint64) bool { return true }
