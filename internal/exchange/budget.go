package exchange

import (
	"cmp"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// The sizes that the budget treats differently.
const (
	// FreeSize is the most that a message may have without being counted, unless the server has to wait for it.
	FreeSize = 16 << 10
	// smallSize is the most that may still be taken from the last quarter of the budget.
	smallSize = 64 << 10
	// BriefWait is how long the rest of such a message is waited for while the budget is exceeded.
	BriefWait = 100 * time.Millisecond
	// WaitCost is what a request that waits for its peer takes besides its buffers: a stack and an exchange.
	WaitCost = 16 << 10
)

// The parts of the budget, in quarters. Freed buffers stay in pools for a while, which the last one also allows for.
const (
	relaxedShare = 1
	largeShare   = 3
	wholeBudget  = 4
)

const (
	defaultBudget = 1 << 30
	// maxBudgetWait is how long a message waits for memory.
	maxBudgetWait = 10 * time.Second

	// After the budget has held burstSize, and then little for calmTime, the memory goes back to the system.
	burstSize = 64 << 20
	calmTime  = 5 * time.Second
)

// A Budget bounds the memory that peers can make a server hold. It is safe for concurrent use.
// The zero value has no limit.
//
// Below a quarter of the limit, messages take memory as their bytes arrive, so that a length which is only
// declared costs nothing. Above that a large one must reserve all that it will need, or wait for that:
// a few that can finish are better than many that hold a part. One account at a time may exceed the
// limit, so that the oldest can always finish.
type Budget struct {
	limit     atomic.Int64 // zero for none
	used      atomic.Int64
	overdrawn atomic.Pointer[Account] // the one that may exceed the limit; it changes under mu
	waiting   atomic.Int32            // len(queue)
	burst     atomic.Bool             // used has reached the size of a burst since the last check

	mu       sync.Mutex // guards what follows; no other lock is taken under it
	tickets  uint64
	queue    []*reservation // the oldest account first
	checking bool           // a timer will check whether the burst is over
}

// A reservation is an account's wait for memory.
type reservation struct {
	account *Account
	size    int64
	granted chan struct{}
}

// Configure sets the limit from cfg.
func (b *Budget) Configure(cfg *Config) {
	limit := int64(cfg.MaxBufferedBytes)
	if limit == 0 {
		if limit = debug.SetMemoryLimit(-1) / 2; limit == math.MaxInt64/2 { // -1 only asks
			limit = defaultBudget
		}
		if !cfg.StreamBodies {
			limit = max(limit, 2*min(int64(cfg.MaxBodyBytes), math.MaxInt64/4))
		}
	}
	b.limit.Store(max(limit, 0))
}

// Used returns the bytes that are held or reserved.
func (b *Budget) Used() int64 { return b.used.Load() }

// fits reports whether n more bytes stay within so many quarters of the limit.
// The account that may exceed the limit takes no room from the others.
func (b *Budget) fits(n, quarters int64) bool {
	limit := b.limit.Load()
	if a := b.overdrawn.Load(); a != nil {
		n -= a.held.Load()
	}
	return limit == 0 || b.used.Load()+n <= limit/4*quarters
}

// Add counts n more bytes, or fewer if n is negative, whatever the limit.
func (b *Budget) Add(n int64) {
	used := b.used.Add(n)
	if limit := b.limit.Load(); n > 0 && limit > 0 && used >= min(burstSize, limit/2) && !b.burst.Load() {
		b.noteBurst()
	} else if n < 0 && b.waiting.Load() > 0 {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.grant()
	}
}

// grant ends the waits that can end, in their order. It needs b.mu.
func (b *Budget) grant() {
	for len(b.queue) > 0 && b.admits(b.queue[0].account, b.queue[0].size) {
		first := b.queue[0]
		b.queue[0], b.queue = nil, b.queue[1:]
		b.used.Add(first.size)
		first.account.held.Add(first.size)
		first.account.reserved.Store(true)
		close(first.granted)
	}
	b.waiting.Store(int32(len(b.queue)))
}

// admits reports whether a may have n more bytes for a large message, and lets it exceed the limit if no other does. It needs b.mu.
func (b *Budget) admits(a *Account, n int64) bool {
	return b.fits(n, largeShare) || b.overdrawn.CompareAndSwap(nil, a) || a.isOverdrawn()
}

func (b *Budget) noteBurst() {
	b.burst.Store(true)
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.checking {
		b.checking = true
		time.AfterFunc(calmTime, b.checkBurst)
	}
}

// checkBurst frees the buffers of a burst that is over. They wait in pools, which only
// two collections empty, and a quiet server would not run those for minutes.
func (b *Budget) checkBurst() {
	b.mu.Lock()
	goesOn := b.burst.Swap(false) || b.used.Load() >= min(burstSize, b.limit.Load()/2)/2
	b.checking = goesOn
	b.mu.Unlock()
	if goesOn {
		time.AfterFunc(calmTime, b.checkBurst)
	} else {
		runtime.GC()
		debug.FreeOSMemory()
	}
}

// An Account is what one message holds of a Budget. One goroutine at a time adds to it, and any may release it.
type Account struct {
	Budget   *Budget
	held     atomic.Int64
	reserved atomic.Bool
	waiting  atomic.Bool
	ticket   atomic.Uint64 // its age among those that have had to reserve, or zero
}

func (a *Account) isOverdrawn() bool { return a.Budget.overdrawn.Load() == a }

// Charge counts n bytes that are held already, and reports whether the budget still has room for small messages.
func (a *Account) Charge(n int) bool {
	a.held.Add(int64(n))
	a.Budget.Add(int64(n))
	return !a.Budget.Exceeded() || a.isOverdrawn()
}

// Reserved reports whether the account has been granted memory in advance, so that its message should not be held back.
func (a *Account) Reserved() bool { return a.reserved.Load() }

// Waiting reports whether Grow is waiting for memory.
func (a *Account) Waiting() bool { return a.waiting.Load() }

// Exceeded reports whether more than the budget is in use.
func (b *Budget) Exceeded() bool { return !b.fits(0, wholeBudget) }

// Relaxed reports whether less than a quarter of the budget is in use.
func (b *Budget) Relaxed() bool { return b.fits(0, relaxedShare) }

// Try counts n bytes for a message of that size, if there is room for them now.
func (a *Account) Try(n int) bool {
	b := a.Budget
	fits := b.fits(int64(n), largeShare) || n <= smallSize && b.fits(int64(n), wholeBudget)
	if !fits {
		b.mu.Lock()
		fits = b.admits(a, int64(n))
		b.mu.Unlock()
	}
	if fits {
		a.Charge(n)
	}
	return fits
}

// Grow is for a buffer of have bytes that is to grow to want, for a message that needs at most whole, or an unknown size if
// that is negative. It returns the size that has been counted, want or whole. It waits for room, until the channel
// from stop is closed or for a limited time, and then returns ErrNoMemory.
func (a *Account) Grow(have, want, whole int, stop func() <-chan struct{}) (int, error) {
	b := a.Budget
	switch small := max(want, whole) <= smallSize; {
	case max(want, whole) <= FreeSize, b.fits(int64(want-have), relaxedShare), small && b.fits(int64(want-have), wholeBudget), a.isOverdrawn():
		a.Charge(want - have)
		return want, nil
	case small:
		return 0, ErrNoMemory
	}
	want = max(want, whole)
	r := &reservation{a, int64(want - have), make(chan struct{})}
	if b.enqueue(r) {
		return want, nil
	}
	a.waiting.Store(true)
	defer a.waiting.Store(false)
	timer := time.NewTimer(maxBudgetWait)
	defer timer.Stop()
	select {
	case <-r.granted:
	case <-timer.C:
	case <-stop():
	}
	if b.withdraw(r) {
		return 0, ErrNoMemory
	}
	return want, nil
}

// enqueue reports whether r is granted at once.
func (b *Budget) enqueue(r *reservation) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.account.ticket.Load() == 0 {
		b.tickets++
		r.account.ticket.Store(b.tickets)
	}
	i, _ := slices.BinarySearchFunc(b.queue, r, func(x, y *reservation) int { return cmp.Compare(x.account.ticket.Load(), y.account.ticket.Load()) })
	b.queue = slices.Insert(b.queue, i, r)
	b.waiting.Store(int32(len(b.queue))) // before used is read, so that no release is missed
	b.grant()
	return !slices.Contains(b.queue, r)
}

// withdraw reports whether r was still waiting.
func (b *Budget) withdraw(r *reservation) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.Index(b.queue, r)
	if i >= 0 {
		b.queue = slices.Delete(b.queue, i, i+1)
		b.grant()
	}
	return i >= 0
}

// Release returns all that the account holds.
func (a *Account) Release() {
	if a.held.Load() != 0 {
		a.release()
	}
}

func (a *Account) release() {
	b := a.Budget
	b.used.Add(-a.held.Swap(0))
	a.ticket.Store(0)
	a.reserved.Store(false)
	if b.waiting.Load() > 0 || a.isOverdrawn() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.overdrawn.CompareAndSwap(a, nil)
		b.grant()
	}
}
