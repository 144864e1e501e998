package middleware_test

import (
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"github.com/brisk/brisk/internal/dev/storetest"
	"github.com/brisk/brisk/middleware"
	"github.com/brisk/brisk/shared"
)

func TestMemoryStore(t *testing.T) {
	storetest.Run(t, middleware.NewMemoryStore(middleware.MemoryStoreConfig{}))
}

func TestSharedStore(t *testing.T) {
	cache, err := shared.OpenCache(rand.Text(), shared.CacheConfig{MaxEntries: 256})
	equal(t, "opening the cache", err, nil)
	storetest.Run(t, middleware.NewSharedStore(cache))
}

func TestAFullMemoryStoreDropsWhatWasUsedLongestAgo(t *testing.T) {
	const maxBytes, valueSize, keys = 64 << 10, 100, 5000
	store := middleware.NewMemoryStore(middleware.MemoryStoreConfig{MaxBytes: maxBytes})
	for i := range keys {
		swapped, _ := store.CompareAndSwap(fmt.Sprint(i), nil, make([]byte, valueSize), time.Hour)
		count, _, _ := store.Increment("busy", time.Hour)
		equal(t, "stored", swapped, true)
		equal(t, "the count that is in use", count, int64(i+1))
	}
	kept := 0
	for i := range keys {
		value, _ := store.Get(fmt.Sprint(i))
		kept += len(value)
	}
	if kept > maxBytes || kept < maxBytes/8 {
		t.Errorf("a store of %d bytes holds %d", maxBytes, kept)
	}
	if swapped, err := store.CompareAndSwap("large", nil, make([]byte, maxBytes/16), time.Hour); swapped || err == nil {
		t.Errorf("an outsized entry gives %t, %v", swapped, err)
	}
}
