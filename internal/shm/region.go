// Package shm gives out regions of memory that several processes can map, and tells whether a
// process that mapped one is still alive. It imports only the standard library and x/sys.
package shm

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync/atomic"
	"unsafe"
)

// headerSize is what a region keeps for itself, ahead of its user's bytes: the last ticket given out.
const headerSize = 128

// ErrUnsupported is returned where processes cannot share memory.
var ErrUnsupported = fmt.Errorf("brisk: memory cannot be shared between processes on %s: %w", runtime.GOOS, errors.ErrUnsupported)

// A Spec names a region. Two processes get the same memory if their Specs are equal.
type Spec struct {
	Name string
	// Layout must change whenever the meaning of the bytes does.
	Layout string
	Size   int
}

// A Region is one mapping of shared memory. It starts as zeros, and stays mapped until the process ends.
type Region struct {
	// Bytes is aligned to a cache line.
	Bytes []byte
	// Ticket stands for this mapping. It is not zero, and no other mapping of the memory ever has it.
	Ticket uint64

	file *os.File // nil if no other process can map the memory
}

func newRegion(memory []byte, file *os.File) *Region {
	tickets := (*atomic.Uint64)(unsafe.Pointer(&memory[0])) // a mapping starts on a page
	return &Region{Bytes: memory[headerSize:], Ticket: tickets.Add(1), file: file}
}

// Alive reports whether the process that holds ticket may still write. A stopped process may.
func (r *Region) Alive(ticket uint64) bool {
	return ticket == r.Ticket || r.file == nil || ticketHeld(r.file, ticket)
}
