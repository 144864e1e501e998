package client

import (
	"context"
	"errors"
	"maps"
	"net"
	"sync"
	"time"
)

// maxCachedNames bounds the cache of a dialer that meets many names.
const maxCachedNames = 4096

// A dnsCache remembers lookups that succeeded, and lets concurrent dials share one.
type dnsCache struct {
	mu      sync.Mutex
	entries map[string]*dnsEntry
}

// A dnsEntry is guarded by the cache's lock, but for ips and err, which are set before ready is closed.
type dnsEntry struct {
	ready   chan struct{}
	ips     []net.IPAddr
	err     error
	expires instant // never, while the lookup runs
	uses    int
	waiting int
	cancel  context.CancelFunc
}

// lookup returns the addresses of host, and how often they were asked for before.
func (c *dnsCache) lookup(ctx context.Context, resolver Resolver, host string, keep time.Duration) (ips []net.IPAddr, turn int, err error) {
	c.mu.Lock()
	e := c.entries[host]
	if e == nil || now() >= e.expires {
		e = c.start(resolver, host, keep)
	}
	turn = e.uses
	e.uses++
	e.waiting++
	c.mu.Unlock()

	defer c.leave(host, e)
	select {
	case <-e.ready:
		return e.ips, turn, e.err
	case <-ctx.Done():
		return nil, 0, ctx.Err()
	}
}

// start begins a lookup. It has a context of its own, so that one impatient dial doesn't fail the others.
func (c *dnsCache) start(resolver Resolver, host string, keep time.Duration) *dnsEntry {
	ctx, cancel := context.WithCancel(context.Background())
	e := &dnsEntry{ready: make(chan struct{}), expires: never, cancel: cancel}
	c.makeRoom()
	c.entries[host] = e
	go func() {
		defer cancel()
		if e.ips, e.err = resolver.LookupIPAddr(ctx, host); e.err == nil && len(e.ips) == 0 {
			e.err = errors.New("the host has no address")
		}
		c.mu.Lock()
		e.expires = now().add(keep)
		if e.err != nil {
			c.forget(host, e)
		}
		c.mu.Unlock()
		close(e.ready)
	}()
	return e
}

// leave gives up a lookup for which nobody waits any more.
func (c *dnsCache) leave(host string, e *dnsEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.waiting--
	if e.waiting == 0 && e.expires == never {
		e.cancel()
		c.forget(host, e)
	}
}

func (c *dnsCache) forget(host string, e *dnsEntry) {
	if c.entries[host] == e {
		delete(c.entries, host)
	}
}

// makeRoom thins out a full cache: first what has expired, and then any names, down to three quarters.
func (c *dnsCache) makeRoom() {
	if c.entries == nil {
		c.entries = make(map[string]*dnsEntry)
	}
	if len(c.entries) >= maxCachedNames {
		t := now()
		maps.DeleteFunc(c.entries, func(_ string, e *dnsEntry) bool { return t >= e.expires })
		maps.DeleteFunc(c.entries, func(string, *dnsEntry) bool { return len(c.entries) > maxCachedNames*3/4 })
	}
}

func (c *dnsCache) flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = nil
}
