package middleware

import (
	"cmp"
	"container/list"
	"fmt"
	"hash/maphash"
	"strings"
	"sync"
	"time"
)

const (
	memoryShards = 16
	// entryOverhead is about what an entry takes besides its key and value.
	entryOverhead = 192
	// tidiedPerWrite is more than one, so that expired entries go faster than new ones come.
	tidiedPerWrite = 2
)

// MemoryStoreConfig configures [NewMemoryStore].
type MemoryStoreConfig struct {
	// MaxBytes bounds the store, by default to 64 MB and at least to 64 KB. An entry counts as its
	// key, its value and 192 bytes, and may take a sixteenth of the whole.
	MaxBytes int
}

// NewMemoryStore returns a store in this process. When it is full it drops what was used
// longest ago. It takes memory as entries come, has no goroutine, and needs no closing.
func NewMemoryStore(config MemoryStoreConfig) Store {
	size := cmp.Or(config.MaxBytes, 64<<20)
	if size < 64<<10 {
		badConfig("NewMemoryStore", "MaxBytes is %d, which is less than 64 KB", size)
	}
	s := &memoryStore{seed: maphash.MakeSeed()}
	for i := range s.shards {
		s.shards[i].limit, s.shards[i].byKey = size/memoryShards, map[string]*memoryEntry{}
	}
	return s
}

type memoryStore struct {
	seed   maphash.Seed
	shards [memoryShards]memoryShard
}

type memoryShard struct {
	sync.Mutex
	byKey       map[string]*memoryEntry
	byUse       list.List // of *memoryEntry, the latest first
	size, limit int
}

type memoryEntry struct {
	key, value string
	count      int64
	expires    time.Time
	place      *list.Element
}

func (e *memoryEntry) size() int { return len(e.key) + len(e.value) + entryOverhead }

// lock returns the key's shard, locked.
func (s *memoryStore) lock(key string) *memoryShard {
	shard := &s.shards[maphash.String(s.seed, key)%memoryShards]
	shard.Lock()
	return shard
}

func (s *memoryStore) Get(key string) ([]byte, error) {
	shard := s.lock(key)
	defer shard.Unlock()
	if e := shard.use(key, time.Now()); e != nil {
		return []byte(e.value), nil
	}
	return nil, nil
}

func (s *memoryStore) CompareAndSwap(key string, old, value []byte, ttl time.Duration) (bool, error) {
	shard := s.lock(key)
	defer shard.Unlock()
	now := time.Now()
	if e := shard.use(key, now); (e == nil) != (old == nil) || e != nil && e.value != string(old) {
		return false, nil
	}
	err := shard.put(&memoryEntry{key: strings.Clone(key), value: string(value), expires: now.Add(ttl)}, now)
	return err == nil, err
}

func (s *memoryStore) Delete(key string) error {
	shard := s.lock(key)
	defer shard.Unlock()
	shard.remove(shard.byKey[key])
	return nil
}

func (s *memoryStore) Increment(key string, ttl time.Duration) (int64, time.Duration, error) {
	shard := s.lock(key)
	defer shard.Unlock()
	now := time.Now()
	e := shard.use(key, now)
	if e == nil {
		e = &memoryEntry{key: strings.Clone(key), expires: now.Add(ttl)}
		if err := shard.put(e, now); err != nil {
			return 0, 0, err
		}
	}
	e.count++
	return e.count, e.expires.Sub(now), nil
}

// use returns the key's entry, or nil, and makes it the last to be dropped.
func (s *memoryShard) use(key string, now time.Time) *memoryEntry {
	e := s.byKey[key]
	if e == nil || !now.Before(e.expires) {
		s.remove(e)
		return nil
	}
	s.byUse.MoveToFront(e.place)
	return e
}

func (s *memoryShard) put(e *memoryEntry, now time.Time) error {
	if e.size() > s.limit {
		return fmt.Errorf("brisk: an entry of %d bytes is over a sixteenth of the memory store's MaxBytes", e.size())
	}
	s.remove(s.byKey[e.key])
	for dropped := 0; s.byUse.Len() > 0; dropped++ {
		oldest := s.byUse.Back().Value.(*memoryEntry)
		if s.size+e.size() <= s.limit && (dropped >= tidiedPerWrite || now.Before(oldest.expires)) {
			break
		}
		s.remove(oldest)
	}
	s.byKey[e.key], e.place, s.size = e, s.byUse.PushFront(e), s.size+e.size()
	return nil
}

func (s *memoryShard) remove(e *memoryEntry) {
	if e != nil {
		delete(s.byKey, e.key)
		s.byUse.Remove(e.place)
		s.size -= e.size()
	}
}
