package mem

import (
	"math/bits"
	"sync"
	"unsafe"
)

// Pooled capacities are the powers of two from 256 B to 4 MB.
const (
	minClass = 8
	maxClass = 22
)

// A pool holds pointers to first bytes, because a slice in an interface would cost an allocation.
var pools [maxClass + 1]sync.Pool

// Get returns an empty buffer with a capacity of at least n.
func Get(n int) []byte {
	class := max(bits.Len(uint(max(n, 1)-1)), minClass)
	if class > maxClass {
		return make([]byte, 0, n)
	}
	if first, ok := pools[class].Get().(*byte); ok {
		return unsafe.Slice(first, 1<<class)[:0] // sound: Put files a buffer under a size that it has
	}
	return make([]byte, 0, 1<<class)
}

// Capacity returns that of the buffer that Get(n) returns.
func Capacity(n int) int {
	if class := max(bits.Len(uint(max(n, 1)-1)), minClass); class <= maxClass {
		return 1 << class
	}
	return n
}

// Put gives up b, which need not come from Get. Outsized buffers are left to the collector.
func Put(b []byte) {
	if Debug {
		Poison(b[:cap(b)])
		return
	}
	if class := bits.Len(uint(cap(b))) - 1; class >= minClass && class <= maxClass {
		pools[class].Put(unsafe.SliceData(b))
	}
}

// Grow returns b's contents in a buffer with room for n more bytes.
// If that takes a new buffer it gives up b, so nothing else may refer to b.
func Grow(b []byte, n int) []byte {
	if cap(b)-len(b) >= n {
		return b
	}
	grown := append(Get(max(len(b)+n, 2*cap(b))), b...)
	Put(b)
	return grown
}
