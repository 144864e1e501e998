package shared

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/shm"
)

const (
	defaultMaxEntries   = 1 << 16
	defaultMaxEntrySize = 1 << 10
	entrySizeLimit      = 16 << 20
	memoryLimit         = min(1<<40, math.MaxInt/2)
	cacheLine           = 64
	maxDigits           = len("-9223372036854775808")
)

var (
	// ErrTooLarge is returned for a key and value that together exceed the cache's MaxEntrySize.
	ErrTooLarge = errors.New("brisk: key and value exceed the shared cache's MaxEntrySize")
	// ErrNotInteger is returned by Increment if the value, or the result, is not a decimal int64.
	ErrNotInteger = errors.New("brisk: the shared value is not an integer, or would overflow")

	errNegativeTTL = errors.New("brisk: a shared entry's time to live cannot be negative")
)

// CacheConfig bounds a [Cache]. The cache reserves about 8/7 × MaxEntries × MaxEntrySize bytes,
// of which the system backs only the pages that have been used.
type CacheConfig struct {
	// MaxEntries is rounded up to a multiple of 28. The default is 65,536. Each key competes with a
	// few others for its place, so allow three times the number of entries that must never be evicted.
	MaxEntries int
	// MaxEntrySize limits a key and its value together. The default is 1,024 bytes, and the most is 16 MB.
	MaxEntrySize int
}

// A Cache maps keys to values that all workers see. A new key that finds no room takes the place of
// an expired entry, or else of one that has not been written for long.
//
// Every method is atomic, and safe for any number of goroutines and processes.
// Expiry follows the system's wall clock.
type Cache struct {
	region       *shm.Region
	secret       [2]uint64
	headers      []bucketHeader
	cells        []byte
	cellSize     int
	maxEntrySize int
}

// cacheHeader starts the region. The buckets' headers follow, and then their cells.
type cacheHeader struct {
	secret [2]atomic.Uint64
	_      [cacheLine - 16]byte
}

// OpenCache returns the cache of that name, which it makes if no process has yet. After a reload that
// changed config the cache starts empty, and the master logs that. A name has up to 224 bytes.
func OpenCache(name string, config CacheConfig) (*Cache, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	entries, entrySize := cmp.Or(config.MaxEntries, defaultMaxEntries), cmp.Or(config.MaxEntrySize, defaultMaxEntrySize)
	if entries < 0 || entrySize < 0 || entrySize > entrySizeLimit {
		return nil, fmt.Errorf("brisk: shared cache %q: %+v is negative, or allows entries over %d bytes", name, config, entrySizeLimit)
	}
	const headerSize, bucketHeaderSize = int(unsafe.Sizeof(cacheHeader{})), int(unsafe.Sizeof(bucketHeader{}))
	buckets := (entries-1)/bucketEntries + 1
	cellSize := (cellHeader + entrySize + 7) &^ 7
	bucketSize := bucketHeaderSize + bucketCells*cellSize
	if buckets > memoryLimit/bucketSize {
		return nil, fmt.Errorf("brisk: shared cache %q: %+v needs more than %d bytes", name, config, memoryLimit)
	}
	shape := fmt.Sprintf("%d entries of %d bytes", buckets*bucketEntries, entrySize)
	region, err := openRegion("cache "+strconv.Quote(name), shape, headerSize+buckets*bucketSize)
	if err != nil {
		return nil, err
	}
	// The region is aligned, was sized for these just above, and is never unmapped. They hold no pointers.
	header := (*cacheHeader)(unsafe.Pointer(&region.Bytes[0]))
	headers := unsafe.Slice((*bucketHeader)(unsafe.Pointer(&region.Bytes[headerSize])), buckets)
	return &Cache{
		region:       region,
		secret:       [2]uint64{setOnce(&header.secret[0], rand.Uint64()|1), setOnce(&header.secret[1], rand.Uint64()|1)},
		headers:      headers,
		cells:        region.Bytes[headerSize+buckets*bucketHeaderSize:],
		cellSize:     cellSize,
		maxEntrySize: entrySize,
	}, nil
}

func (c *Cache) place(key string) place {
	hash := sipHash(c.secret, mem.Bytes(key))
	bucket, _ := bits.Mul64(hash, uint64(len(c.headers)))
	cells := c.cells[int(bucket)*bucketCells*c.cellSize:]
	return place{&c.headers[bucket], cells, c.cellSize, mem.Bytes(key), uint16(hash)}
}

// Get appends the key's value to dst. If the key is missing or has expired, it returns dst and false.
func (c *Cache) Get(dst []byte, key string) ([]byte, bool) {
	p := c.place(key)
	for {
		s, result := p.load(), dst
		cell, value := p.find(s)
		found := cell != none && (p.expires[cell] == never || p.expires[cell] > time.Now().UnixNano())
		if found {
			result = append(dst, value...)
			if result == nil {
				result = []byte{} // nil would tell CompareAndSwap that the key is missing
			}
		}
		if p.unchanged(s) {
			return result, found
		}
	}
}

// Set stores a copy of value. It expires after ttl, or never if ttl is zero.
// After an error the key has the value that it had before.
func (c *Cache) Set(key string, value []byte, ttl time.Duration) error {
	if err := c.check(len(key)+len(value), ttl); err != nil {
		return err
	}
	p, now := c.place(key), time.Now().UnixNano()
	spare := p.claim(c.region)
	defer p.release(spare)
	p.fill(spare, value, expiry(now, ttl))
	for {
		s := p.load()
		if old, _ := p.find(s); p.publish(s, spare, old, now) {
			return nil
		}
	}
}

// CompareAndSwap is Set if the key's value is old, and reports whether it was. A nil old stands for a missing key.
func (c *Cache) CompareAndSwap(key string, old, value []byte, ttl time.Duration) (bool, error) {
	if err := c.check(len(key)+len(value), ttl); err != nil {
		return false, err
	}
	p, now := c.place(key), time.Now().UnixNano()
	spare := p.claim(c.region)
	defer p.release(spare)
	p.fill(spare, value, expiry(now, ttl))
	for {
		s := p.load()
		cell, current := p.find(s)
		found := cell != none && p.expires[cell] > now
		if found != (old != nil) || found && string(current) != string(old) {
			if p.unchanged(s) {
				return false, nil
			}
		} else if p.publish(s, spare, cell, now) {
			return true, nil
		}
	}
}

// Delete removes the key, if it is there.
func (c *Cache) Delete(key string) {
	p := c.place(key)
	for {
		s := p.load()
		cell, _ := p.find(s)
		if cell == none {
			if p.unchanged(s) {
				return
			}
		} else if p.commit(s, s.without(cell)) {
			return
		}
	}
}

// Increment adds delta to the key's value, and returns the result and the time until it expires,
// which is zero if it never does. A missing or expired key starts from 0 and gets ttl as in Set;
// any other keeps its expiry. The value is decimal text, and needs room for 20 bytes.
func (c *Cache) Increment(key string, delta int64, ttl time.Duration) (n int64, left time.Duration, err error) {
	if err := c.check(len(key)+maxDigits, ttl); err != nil {
		return 0, 0, err
	}
	p := c.place(key)
	spare := p.claim(c.region)
	defer p.release(spare)
	for {
		s, now := p.load(), time.Now().UnixNano()
		n, expires, ok := delta, expiry(now, ttl), true
		old, value := p.find(s)
		if old != none && p.expires[old] > now {
			expires = p.expires[old]
			n, ok = addToText(value, delta)
		}
		if !ok {
			if p.unchanged(s) {
				return 0, 0, ErrNotInteger
			}
			continue
		}
		var digits [maxDigits]byte
		p.fill(spare, strconv.AppendInt(digits[:0], n, 10), expires)
		if p.publish(s, spare, old, now) {
			return n, timeLeft(now, expires), nil
		}
	}
}

func (c *Cache) check(size int, ttl time.Duration) error {
	switch {
	case size > c.maxEntrySize:
		return ErrTooLarge
	case ttl < 0:
		return errNegativeTTL
	}
	return nil
}

func addToText(text []byte, delta int64) (sum int64, ok bool) {
	if len(text) > maxDigits {
		return 0, false
	}
	n, err := strconv.ParseInt(string(text), 10, 64) // a copy, since text may change under us
	sum = n + delta
	overflowed := (sum > n) != (delta > 0)
	return sum, err == nil && !overflowed
}

func expiry(now int64, ttl time.Duration) int64 {
	if ttl == 0 || now+int64(ttl) < now {
		return never
	}
	return now + int64(ttl)
}

func timeLeft(now, expires int64) time.Duration {
	if expires == never {
		return 0
	}
	return time.Duration(expires - now)
}
