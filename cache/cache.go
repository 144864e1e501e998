package cache

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/brisk/brisk"
)

const (
	minBytes       = 64 << 10
	maxObjectBytes = 1 << 30
	defaultMaxWait = 10 * time.Second
)

// Config holds the settings of a Cache. Only MaxBytes is required.
type Config struct {
	// MaxBytes bounds the stored responses, with their headers and URLs. It must be at least 64 KB.
	// Bodies on their way in or out count against a second bound of the same size: while that is reached,
	// responses pass through without being stored.
	MaxBytes int64
	// MaxObjectBytes is the largest body that is stored. It may be up to half of MaxBytes, and 1 GB.
	// The default is an eighth of MaxBytes.
	MaxObjectBytes int64
	// MaxWait is for how long after a miss other requests wait for its response, before they call the handler
	// themselves. The default is 10 seconds.
	MaxWait time.Duration
}

func (c *Config) complete() error {
	most := min(c.MaxBytes/2, maxObjectBytes)
	switch {
	case c.MaxBytes < minBytes:
		return fmt.Errorf("brisk: cache: a size of %d bytes is too small: give at least 64 KB", c.MaxBytes)
	case c.MaxObjectBytes < 0 || c.MaxObjectBytes > most:
		return fmt.Errorf("brisk: cache: MaxObjectBytes is %d: give up to %d, or zero for the default", c.MaxObjectBytes, most)
	case c.MaxWait < 0:
		return fmt.Errorf("brisk: cache: MaxWait is %v: give a positive time, or zero for the default", c.MaxWait)
	}
	c.MaxObjectBytes = cmp.Or(c.MaxObjectBytes, min(c.MaxBytes/8, most))
	c.MaxWait = cmp.Or(c.MaxWait, defaultMaxWait)
	return nil
}

// A Cache stores responses. It is safe for concurrent use. Make one with New.
type Cache struct {
	config    Config
	epoch     time.Time
	resources *otter.Cache[string, *resource] // by key; changed only under mu
	inFlight  atomic.Int64                    // bytes of bodies that are being received or sent
	unshared  recentSet                       // the groups whose latest response could not be shared
	handlers  atomic.Uint64                   // how many have been wrapped

	closing   context.Context
	close     context.CancelFunc
	refreshes sync.WaitGroup

	mu         sync.Mutex
	pending    map[string]*pending // by key
	refreshing int
}

// New returns an empty Cache, or an error that says what to change in config.
func New(config Config) (*Cache, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	resources, err := otter.New(&otter.Options[string, *resource]{
		MaximumWeight: uint64(config.MaxBytes),
		Weigher:       func(_ string, r *resource) uint32 { return uint32(r.size) },
		Executor:      func(task func()) { task() }, // so that the bound holds when a write returns
	})
	if err != nil {
		return nil, fmt.Errorf("brisk: cache: %w", err)
	}
	c := &Cache{config: config, epoch: time.Now(), resources: resources, pending: map[string]*pending{}}
	c.closing, c.close = context.WithCancel(context.Background())
	return c, nil
}

// Wrap returns a handler that answers from the cache where it may, and otherwise calls next.
//
// The handlers that one Cache wraps share its memory, its purges and its invalidations, but never a response.
// Fields that outer middleware has put in the response are hidden from next, kept, and not stored.
//
// For stale-while-revalidate next may be called in the background, with a copy of the request that has no connection.
// A request that has user values is never copied: it waits for next, while the others get the stale response.
func (c *Cache) Wrap(next brisk.RequestHandler) brisk.RequestHandler {
	return (&handler{Cache: c, next: next, id: c.handlers.Add(1)}).handle
}

// Close cancels the revalidations that run in the background, and waits for them.
// The handlers go on working, but start no more of those.
func (c *Cache) Close() {
	c.mu.Lock()
	c.close()
	c.mu.Unlock()
	c.refreshes.Wait()
}

// now returns the time since the epoch, which a change of the system's clock does not affect.
func (c *Cache) now() time.Duration { return time.Since(c.epoch) }

// reserve counts n more bytes as in flight, if there is room for them.
func (c *Cache) reserve(n int) bool {
	if c.inFlight.Add(int64(n)) > c.config.MaxBytes {
		c.inFlight.Add(-int64(n))
		return false
	}
	return true
}
