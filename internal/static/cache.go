package static

import (
	"container/list"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/codec"
)

// The bounds of one handler's cache.
const (
	maxCachedBytes = 64 << 20
	maxCachedFiles = 8192
	maxOpenFiles   = 256

	// recheckEvery is the longest that a file is served without a look at whether it has changed.
	recheckEvery = time.Second
	// minSweep keeps a tiny cache duration from making a busy timer.
	minSweep = 10 * time.Millisecond
	// entryOverhead stands for the structs and header values of an entry.
	entryOverhead = 1 << 10
)

// A cache keeps files that were used lately. A hit takes no lock. A timer runs while it is not empty.
type cache struct {
	entries [4][codec.Count]sync.Map // path to *entry; see table

	epoch            time.Time
	keepFor, recheck time.Duration
	stop             <-chan struct{}

	mu           sync.Mutex
	memory, open lru
	refreshing   map[key]chan struct{} // closed when done
	sweeping     bool
}

type entry struct {
	key
	file    *file
	checked atomic.Int64 // since the epoch; an entry in use is checked often, so this also tells its last use
	place   *list.Element
}

// An lru holds entries of one kind, the latest checked first.
type lru struct {
	list.List
	bytes, maxFiles int
}

func newCache(keepFor time.Duration, stop <-chan struct{}) *cache {
	c := &cache{epoch: time.Now(), keepFor: keepFor, recheck: min(keepFor, recheckEvery), stop: stop}
	c.memory.maxFiles, c.open.maxFiles = maxCachedFiles, maxOpenFiles
	c.refreshing = map[key]chan struct{}{}
	return c
}

func (c *cache) now() int64 { return int64(time.Since(c.epoch)) }

func (c *cache) age(e *entry) time.Duration { return time.Duration(c.now() - e.checked.Load()).Abs() }

// table returns the map for all keys that differ from k only in their path. A string is the fastest key for a map.
func (c *cache) table(k key) *sync.Map {
	kind := 0
	if k.clean {
		kind |= 1
	}
	if k.chosen {
		kind |= 2
	}
	return &c.entries[kind][k.coding]
}

func (c *cache) lookUp(k key) *entry {
	v, _ := c.table(k).Load(k.path)
	e, _ := v.(*entry)
	return e
}

// get returns a held file that was checked lately, or nil.
func (c *cache) get(q query) *file {
	e := c.lookUp(q.key)
	if e == nil || c.age(e) >= c.recheck {
		return nil
	}
	listedElsewhere := e.file.listedAs != "" && e.file.listedAs != q.urlPath
	if listedElsewhere || !e.file.hold() {
		return nil
	}
	return e.file
}

// refresh checks or loads a file and returns it held. Requests for the same one share that work.
func (c *cache) refresh(q query, load func(query, *file) (*file, error)) (*file, error) {
	k := q.key
	k.path = strings.Clone(k.path)
	if busy := c.claim(k); busy != nil {
		<-busy
		if f := c.get(q); f != nil {
			return f, nil
		}
		return load(q, c.fileAt(k)) // queueing again would line up all who ask for a missing file
	}
	defer c.unclaim(k)
	if f := c.get(q); f != nil {
		return f, nil // another request did the work just before the claim
	}

	previous := c.fileAt(k)
	if previous != nil && previous.unchanged() && c.renew(k) {
		return previous, nil
	}
	f, err := load(q, previous)
	c.put(k, f)
	return f, err
}

func (c *cache) fileAt(k key) *file {
	if e := c.lookUp(k); e != nil {
		return e.file
	}
	return nil
}

// claim makes the caller the one who refreshes k, or returns a channel to wait for that one on.
func (c *cache) claim(k key) (busy <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if done, ok := c.refreshing[k]; ok {
		return done
	}
	c.refreshing[k] = make(chan struct{})
	return nil
}

func (c *cache) unclaim(k key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.refreshing[k])
	delete(c.refreshing, k)
}

// renew marks the file at k as checked and holds it, unless it has been dropped meanwhile.
func (c *cache) renew(k key) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.lookUp(k)
	if e == nil {
		return false
	}
	e.checked.Store(c.now())
	c.lruOf(e).MoveToFront(e.place)
	return e.file.hold()
}

// put replaces what is at k with f, which may be nil.
func (c *cache) put(k key, f *file) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.lookUp(k); old != nil {
		c.drop(old)
	}
	if f == nil || c.stopped() {
		return
	}
	e := &entry{key: k, file: f}
	e.checked.Store(c.now())
	f.hold()
	s := c.lruOf(e)
	e.place = s.PushFront(e)
	s.bytes += e.cost()
	c.table(k).Store(k.path, e)
	for s.Len() > s.maxFiles || s.bytes > maxCachedBytes {
		c.drop(s.Back().Value.(*entry))
	}
	if !c.sweeping {
		c.scheduleSweep()
	}
}

func (e *entry) cost() int {
	return cap(e.file.data) + 2*len(e.path) + len(e.file.listedAs) + entryOverhead
}

func (c *cache) lruOf(e *entry) *lru {
	if e.file.shared != nil {
		return &c.open
	}
	return &c.memory
}

func (c *cache) drop(e *entry) {
	s := c.lruOf(e)
	s.Remove(e.place)
	s.bytes -= e.cost()
	c.table(e.key).Delete(e.path)
	e.file.release()
}

func (c *cache) scheduleSweep() {
	c.sweeping = c.memory.Len()+c.open.Len() > 0
	if c.sweeping {
		time.AfterFunc(max(c.recheck, minSweep), c.sweep)
	}
}

// sweep drops the entries that have gone unused.
func (c *cache) sweep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	stopped := c.stopped()
	for _, s := range []*lru{&c.memory, &c.open} {
		for s.Len() > 0 {
			oldest := s.Back().Value.(*entry)
			if !stopped && c.age(oldest)-c.recheck < c.keepFor {
				break
			}
			c.drop(oldest)
		}
	}
	c.scheduleSweep()
}

func (c *cache) stopped() bool {
	select {
	case <-c.stop:
		return true
	default:
		return false
	}
}
