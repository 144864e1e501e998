package shared

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/brisk/brisk/internal/nocopy"
)

// maxCounters is how many names the table holds. A name is never removed.
const maxCounters = 1 << 14

// A Counter is an integer that all workers see. It starts at zero, and wraps around on overflow.
// Its methods are atomic. Only those from [OpenCounter] and [OpenCounters] are shared.
type Counter struct {
	noCopy nocopy.Marker
	value  atomic.Int64
}

// Add adds delta, which may be negative, and returns the new value.
func (c *Counter) Add(delta int64) int64 { return c.value.Add(delta) }

// Load returns the value.
func (c *Counter) Load() int64 { return c.value.Load() }

// Store sets the value.
func (c *Counter) Store(n int64) { c.value.Store(n) }

// OpenCounter returns the counter of that name, which it makes if no process has yet. Keep the
// result: opening is slower than counting. There can be 16,384 counters, with names of up to 224 bytes.
func OpenCounter(name string) (*Counter, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	region, err := openRegion("counters", fmt.Sprint(maxCounters, " counters"), int(unsafe.Sizeof(counterTable{})))
	if err != nil {
		return nil, err
	}
	return (*counterTable)(unsafe.Pointer(&region.Bytes[0])).find(name) // the region has the table's size
}

// OpenCounters returns the n counters of that name, for a table of the caller's own. They lie side by
// side, eight bytes each, and do not count against OpenCounter's limit. n is from 1 to 1<<27.
func OpenCounters(name string, n int) ([]Counter, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	if n < 1 || n > 1<<27 {
		return nil, fmt.Errorf("brisk: shared counters %q must number from 1 to %d, not %d", name, 1<<27, n)
	}
	region, err := openRegion(fmt.Sprintf("counters %q", name), fmt.Sprint(n, " counters"), n*int(unsafe.Sizeof(Counter{})))
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*Counter)(unsafe.Pointer(&region.Bytes[0])), n), nil // the region has their size
}

type counterTable [maxCounters]counterSlot

// A counterSlot fills a cache line, so that busy counters don't slow each other.
type counterSlot struct {
	counter Counter
	digest  [2]atomic.Uint64 // of the name; zero while unclaimed
	_       [128 - 24]byte
}

// find claims a slot one word at a time. Whoever comes next can finish a claim that a killed process began.
func (t *counterTable) find(name string) (*Counter, error) {
	sum := sha256.Sum256([]byte(name))
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(sum[8*i:]) }
	for i := range uint64(maxCounters) {
		slot := &t[(word(2)+i)%maxCounters]
		if setOnce(&slot.digest[0], word(0)|1) == word(0)|1 && setOnce(&slot.digest[1], word(1)|1) == word(1)|1 {
			return &slot.counter, nil
		}
	}
	return nil, fmt.Errorf("brisk: no room for shared counter %q: there are %d already", name, maxCounters)
}

// setOnce sets word if it is zero, and returns what it holds then.
func setOnce(word *atomic.Uint64, value uint64) uint64 {
	if word.Load() == 0 {
		word.CompareAndSwap(0, value)
	}
	return word.Load()
}
