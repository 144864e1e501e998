//go:build !race && !briskdebug

package shared

import (
	"testing"
	"time"
)

func TestCacheOperationsAllocateNothing(t *testing.T) {
	c, value := newCache(t, CacheConfig{}), make([]byte, 100)
	if n := testing.AllocsPerRun(200, func() {
		_ = c.Set("key", value, time.Minute)
		c.Get(value[:0], "key")
		c.Delete("key")
		_, _, _ = c.Increment("count", 1000, time.Minute)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
