package cache

import (
	"hash/maphash"
	"slices"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/mem"
)

const (
	// maxVariants is how many responses are kept for one URL.
	maxVariants = 32
	// variantSlack is room for a request whose values are longer than those of the entry that it is compared with.
	variantSlack = 128
	// resourceOverhead is about what a URL takes in the store, besides its text and its entries.
	resourceOverhead = 256
	// useInterval is how often the store hears that a URL is in use. Telling it of every hit would
	// cost more than the rest of the lookup, which BenchmarkHit pays for.
	useInterval = 100 * time.Millisecond
)

// A resource is the stored responses for one URL, newest first. Only nextUse ever changes.
type resource struct {
	entries []*entry
	size    int64
	nextUse atomic.Int64 // when the store is next told of a hit
}

// lookup returns the newest response that h has stored for the request, or nil.
// vary is that of the entry, or else of the newest one for other requests.
func (h *handler) lookup(key string, r *request, now time.Duration) (e *entry, vary []string) {
	found, ok := h.resources.GetEntryQuietly(key)
	if !ok {
		return nil, nil
	}
	if nextUse := &found.Value.nextUse; int64(now) >= nextUse.Load() {
		nextUse.Store(int64(now + useInterval))
		h.resources.GetIfPresent(key)
	}
	for _, e := range found.Value.entries {
		if e.owner != h.id {
			continue
		}
		if e.matches(r) {
			return e, e.vary
		}
		if vary == nil {
			vary = e.vary
		}
	}
	return nil, vary
}

// matches reports whether the request has the same values as the entry's own had, in the fields that count.
func (e *entry) matches(r *request) bool {
	if len(e.vary) == 0 && !r.rerouted {
		return e.variant == ""
	}
	return e.variant == mem.String(appendVariant(r.head.Arena.Room(len(e.variant)+variantSlack), r.head, e.vary))
}

// replace stores e, which may be nil, in place of old and of any entry of the same variant.
// It does nothing if the URL was purged since p began.
func (c *Cache) replace(p *pending, old, e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.purged {
		return
	}
	next := &resource{size: int64(resourceOverhead + len(p.key))}
	if e != nil {
		next.entries, next.size = append(next.entries, e), next.size+e.size()
	}
	if found, ok := c.resources.GetEntryQuietly(p.key); ok {
		for _, other := range found.Value.entries {
			if other == old || e != nil && other.owner == e.owner && other.variant == e.variant && slices.Equal(other.vary, e.vary) {
				continue
			}
			if len(next.entries) < maxVariants && next.size+other.size() <= min(c.config.MaxBytes/2, maxObjectBytes) {
				next.entries, next.size = append(next.entries, other), next.size+other.size()
			}
		}
	}
	if len(next.entries) == 0 {
		c.resources.Invalidate(p.key)
	} else {
		c.resources.Set(p.key, next)
	}
}

// recentFor is how long a recentSet remembers.
const recentFor = 2 * time.Minute

// A recentSet remembers groups for a while, in a fixed space. It may forget one early.
// A slot holds half of a hash, and the second at which that expires.
type recentSet [1 << 12]atomic.Uint64

var groupSeed = maphash.MakeSeed()

func (s *recentSet) slot(g group) (slot *atomic.Uint64, tag uint64) {
	hash := maphash.Comparable(groupSeed, g)
	return &s[hash%uint64(len(s))], hash >> 32 << 32
}

func (s *recentSet) add(g group, now time.Duration) {
	slot, tag := s.slot(g)
	slot.Store(tag | uint64((now+recentFor)/time.Second))
}

func (s *recentSet) remove(g group) {
	if slot, tag := s.slot(g); slot.Load()>>32<<32 == tag {
		slot.Store(0)
	}
}

func (s *recentSet) has(g group, now time.Duration) bool {
	slot, tag := s.slot(g)
	value := slot.Load()
	return value>>32<<32 == tag && value-tag > uint64(now/time.Second)
}
