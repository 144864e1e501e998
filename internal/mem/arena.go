// Package mem holds the two ways in which brisk reuses memory: arenas for the many small values
// of a message, and size-classed pools for bodies and I/O. It imports only the standard library.
package mem

import "unsafe"

const (
	minChunk = 128
	// maxChunk is the most that an arena grows to by doubling, and the most that it keeps when reset.
	maxChunk = 32 << 10
)

// An Arena hands out byte slices that stay valid and unchanged until Reset.
//
// When its chunk is full it starts a larger one and forgets the old, which then lives only as
// long as a slice points into it. So an arena that is never reset does not grow without bound,
// and one that is reset for each message soon stops allocating. The zero value is ready to use.
type Arena struct {
	chunk []byte
}

// Reset reclaims every slice handed out.
func (a *Arena) Reset() {
	Poison(a.chunk)
	if Debug || cap(a.chunk) > maxChunk {
		a.chunk = nil
	}
	a.chunk = a.chunk[:0]
}

// Room returns an empty slice with a capacity of at least n, to append to and pass to Keep.
// The arena must not be used in between.
func (a *Arena) Room(n int) []byte {
	if cap(a.chunk)-len(a.chunk) < n {
		a.grow(n)
	}
	return a.chunk[len(a.chunk):]
}

// Keep claims b, which was appended to the latest result of Room, and returns it without spare capacity.
func (a *Arena) Keep(b []byte) []byte {
	if cap(b) == cap(a.chunk)-len(a.chunk) {
		a.chunk = a.chunk[:len(a.chunk)+len(b)]
	} else {
		a.grow(len(b)) // b outgrew its room and lives on the heap; next time it will fit
	}
	return b[:len(b):len(b)]
}

func (a *Arena) grow(n int) {
	a.chunk = make([]byte, 0, max(n, minChunk, min(2*cap(a.chunk), maxChunk)))
}

// Copy returns a copy of s that lives in the arena and has no spare capacity.
func Copy[S Text](a *Arena, s S) []byte {
	if cap(a.chunk)-len(a.chunk) < len(s) {
		a.grow(len(s))
	}
	start, end := len(a.chunk), len(a.chunk)+len(s)
	a.chunk = a.chunk[:end]
	copy(a.chunk[start:], s)
	return a.chunk[start:end:end]
}

// Holds reports whether Reset would reclaim b.
func (a *Arena) Holds(b []byte) bool { return Within(b, a.chunk) }

// Within reports whether b starts inside outer.
func Within(b, outer []byte) bool {
	// Sound: the addresses are only compared. One below outer wraps round to a huge distance.
	distance := uintptr(unsafe.Pointer(unsafe.SliceData(b))) - uintptr(unsafe.Pointer(unsafe.SliceData(outer)))
	return distance < uintptr(len(outer))
}
