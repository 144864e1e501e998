package gateway

import (
	"sync"
	"sync/atomic"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/cache"
	"github.com/brisk/brisk/cmd/brisk/internal/config"
)

// A routeCache is one route's cache, whose backends a reload may replace.
type routeCache struct {
	*cache.Cache
	wrapped brisk.RequestHandler
	next    atomic.Pointer[brisk.RequestHandler]

	purges  *purgeLog
	purging sync.Mutex   // held while purged rises
	purged  atomic.Int64 // how many of the log's purges it has applied
}

// cached keeps the route's cache, unless a setting has changed that its responses depend on, or that says who may see them.
func (b *builder) cached(name string, r *config.Route, next brisk.RequestHandler) (brisk.RequestHandler, error) {
	c, err := keep(b, func() (*routeCache, error) { return newRouteCache(r.CacheBytes) },
		name, r.CacheBytes, r.StripPrefix, r.Compress, r.RequestHeaders, r.Allow, r.Passwords)
	if err != nil {
		return nil, err
	}
	b.caches, b.commits = append(b.caches, c), append(b.commits, func() { c.next.Store(&next) })
	return c.handle, nil
}

func newRouteCache(size int) (_ *routeCache, err error) {
	c := new(routeCache)
	if c.purges, err = openPurgeLog(); err != nil {
		return nil, err
	}
	if c.Cache, err = cache.New(cache.Config{MaxBytes: int64(size)}); err != nil {
		return nil, err
	}
	c.purged.Store(c.purges.count.Load())
	c.wrapped = c.Wrap(func(ctx *brisk.RequestCtx) { (*c.next.Load())(ctx) })
	return c, nil
}

func (c *routeCache) handle(ctx *brisk.RequestCtx) {
	if c.purged.Load() != c.purges.count.Load() {
		c.catchUp()
	}
	c.wrapped(ctx)
}

// catchUp applies the purges that any worker has been asked for.
func (c *routeCache) catchUp() {
	c.purging.Lock()
	defer c.purging.Unlock()
	last := c.purges.count.Load()
	for n := c.purged.Load() + 1; n <= last; n++ {
		if pattern := c.purges.get(n); pattern == everything || c.purge(pattern) != nil {
			c.PurgeAll()
			break
		}
	}
	c.purged.Store(last)
}
