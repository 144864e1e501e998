package h3

import (
	"sync"

	"github.com/brisk/brisk/internal/exchange"
)

// QUIC's receive windows. quic-go doubles one when half of it is read quickly.
const (
	firstStreamWindow = 64 << 10
	maxStreamWindow   = 2 << 20
	firstConnWindow   = 512 << 10
	maxConnWindow     = 8 << 20
)

// A window counts what a peer may put in a connection's receive buffers against the memory budget. quic-go does not
// say what they hold. So each stream claims its own window until its request has ended, and the budget knows of
// the sum of the claims, up to the connection's window. An idle connection costs nothing.
//
// It is safe for concurrent use, also from quic-go's callbacks.
type window struct {
	budget *exchange.Budget

	mu      sync.Mutex // guards what follows
	size    int64      // the connection's window; zero once that is closed
	claimed int64
}

// change adds to the size and to the claims. It needs w.mu.
func (w *window) change(size, claimed int64) {
	before := min(w.size, w.claimed)
	w.size, w.claimed = w.size+size, w.claimed+claimed
	if more := min(w.size, w.claimed) - before; more != 0 {
		w.budget.Add(more)
	}
}

// claim adds n to the claims, or takes from them if it is negative.
func (w *window) claim(n int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.change(0, n)
}

// grow reports whether the connection's window may grow by n.
func (w *window) grow(n int64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	allowed := w.size > 0 && w.budget.Relaxed()
	if allowed {
		w.change(n, 0)
	}
	return allowed
}

func (w *window) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.change(-w.size, 0)
}
