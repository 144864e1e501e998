package middleware

import (
	"time"

	"github.com/brisk/brisk/shared"
)

// A Store holds the state of rate limits and sessions. There are three: [NewMemoryStore] for one
// process, [NewSharedStore] for prefork workers, and package contrib/redisstore for many machines.
//
// Each method is atomic, is safe for concurrent use, and bounds its own wait. A ttl is positive, and a
// value is never empty. A key holds either a value or a count. A store that cannot tell whether
// it has a key returns an error. One that is full may drop entries early.
type Store interface {
	// Get returns a copy of the key's value, or nil if it is missing or has expired.
	Get(key string) ([]byte, error)
	// CompareAndSwap stores a copy of value for ttl if Get would return old, and reports whether it did.
	CompareAndSwap(key string, old, value []byte, ttl time.Duration) (bool, error)
	// Delete removes the key, if it is there.
	Delete(key string) error
	// Increment adds one to the key's count, and returns that and the time until it expires.
	// A missing key starts from zero and lasts for ttl; any other keeps its expiry.
	Increment(key string, ttl time.Duration) (count int64, left time.Duration, err error)
}

// NewSharedStore returns a store in a cache that all prefork workers see.
// A session needs 100 bytes of the cache's MaxEntrySize besides its own keys and values.
func NewSharedStore(cache *shared.Cache) Store {
	if cache == nil {
		badConfig("NewSharedStore", "the cache is nil")
	}
	return sharedStore{cache}
}

type sharedStore struct{ cache *shared.Cache }

func (s sharedStore) Get(key string) ([]byte, error) {
	value, _ := s.cache.Get(nil, key)
	return value, nil
}

func (s sharedStore) CompareAndSwap(key string, old, value []byte, ttl time.Duration) (bool, error) {
	return s.cache.CompareAndSwap(key, old, value, ttl)
}

func (s sharedStore) Delete(key string) error {
	s.cache.Delete(key)
	return nil
}

func (s sharedStore) Increment(key string, ttl time.Duration) (int64, time.Duration, error) {
	return s.cache.Increment(key, 1, ttl)
}
