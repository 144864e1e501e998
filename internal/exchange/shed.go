package exchange

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/brisk/brisk/internal/mem"
)

// ErrOverloaded is wrapped by the errors of requests that get 503 because the server has too much to do.
var ErrOverloaded = errors.New("brisk: the server is overloaded")

// The reasons for such a refusal.
var (
	ErrNoMemory    = fmt.Errorf("%w: MaxBufferedBytes is used up", ErrOverloaded)
	ErrQueueWait   = fmt.Errorf("%w: the request waited longer than MaxQueueWait", ErrOverloaded)
	ErrNoFreeSlots = fmt.Errorf("%w: a limit on requests in flight is reached", ErrOverloaded)
)

// leastBurst is the least time for which requests may be late before any is shed.
const leastBurst = 100 * time.Millisecond

// A shedder tells a burst, whose queue empties by itself, from an overload. It is safe for concurrent use.
type shedder struct {
	mu          sync.Mutex // only late requests take it
	first, last time.Time  // when the current run of late requests began, and when its latest was seen
}

// sheds reports whether to refuse a request that has waited longer than limit.
func (s *shedder) sheds(waited, limit time.Duration) bool {
	now, burst := time.Now(), max(leastBurst, 2*limit)
	s.mu.Lock()
	defer s.mu.Unlock()
	if arrived := now.Add(-waited); arrived.Sub(s.last) > burst {
		s.first = now
	}
	s.last = now
	return now.Sub(s.first) >= burst
}

// IsProbe reports whether the request is a health probe, which is not refused for overload.
func (x *Exchange) IsProbe() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.runner != nil && x.runner.config.IsProbe != nil && x.runner.config.IsProbe(x)
}

// HasPath reports whether the request's target, without its query, is one of paths.
func (x *Exchange) HasPath(paths []string) bool {
	path, _, _ := bytes.Cut(x.requestHead.Target, []byte("?"))
	return slices.Contains(paths, mem.String(path))
}

// RefuseForOverload makes the response a 503, and notes why in the server's counts and in the outcome.
func (x *Exchange) RefuseForOverload(why error) {
	x.Response.Reset()
	x.Response.SetStatusCode(503)
	x.Response.SetBodyString("The server is overloaded")
	x.Response.Header.Set("Retry-After", "1")
	x.noteOverload(why)
	x.Explain(why)
}

func (x *Exchange) noteOverload(why error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.runner == nil {
		return
	}
	x.runner.overload = why
	switch count := &x.runner.config.Count; why {
	case ErrNoMemory:
		count.RejectedMemory.Add(1)
	case ErrQueueWait:
		count.RejectedQueueWait.Add(1)
	default:
		count.RejectedInFlight.Add(1)
	}
}

// Budget returns that of the request's server, or one without a limit.
func (x *Exchange) Budget() *Budget {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.runner == nil {
		return new(Budget)
	}
	return &x.runner.config.Budget
}
