// Package balance picks backends, and ejects those that fail, for LBClient and the proxy.
// It imports only the standard library.
package balance

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"
	"time"
)

// Health is embedded in a backend. Any goroutine may use it: the settings are constant, and the rest is atomic.
type Health struct {
	MaxFailures              int32         // in a row before it is ejected; one is enough if it cannot be reached
	MinEjection, MaxEjection time.Duration // the time doubles from one to the other while failures go on
	SingleTrial              bool          // after that time it gets one call, and more only once that succeeds

	Disabled atomic.Bool  // it counts as ejected for as long as its owner sets this
	picked   atomic.Int64 // higher for a backend that was picked later
	failures atomic.Int32
	ejection atomic.Pointer[ejection] // nil after a success
}

type ejection struct {
	start  time.Time
	length time.Duration
}

func (h *Health) health() *Health { return h }

// Pick returns the backend with the least load that is not among tried, or the zero value. Equals are
// picked in rotation, and ejected ones only if there is no other.
func Pick[B interface {
	comparable
	health() *Health
}](all, tried []B, loadOf func(B) int) (best B) {
	var bestLoad, bestPicked, latest int64 = math.MaxInt64, 0, 0
	for _, b := range all {
		h := b.health()
		load, picked, e := int64(loadOf(b)), h.picked.Load(), h.ejection.Load()
		latest = max(latest, picked)
		switch onTrial := e != nil && h.SingleTrial; {
		case slices.Contains(tried, b):
			continue
		case onTrial && !h.Ejected() && h.ejection.CompareAndSwap(e, &ejection{time.Now(), e.length}):
			return b // the call that renews the ejection is the trial
		case onTrial || h.Ejected() || h.Disabled.Load():
			load += math.MaxInt32
		}
		if load < bestLoad || load == bestLoad && picked < bestPicked {
			best, bestLoad, bestPicked = b, load, picked
		}
	}
	if len(all) > 1 && bestLoad != math.MaxInt64 {
		best.health().picked.Store(latest + 1)
	}
	return best
}

// Ejected reports whether the backend has been ejected, and the time of that is not over.
func (h *Health) Ejected() bool {
	e := h.ejection.Load()
	return e != nil && time.Since(e.start) < e.length
}

// Succeeded ends an ejection.
func (h *Health) Succeeded() {
	if h.failures.Load() != 0 || h.ejection.Load() != nil {
		h.failures.Store(0)
		h.ejection.Store(nil)
	}
}

// Failed counts the failure of a call that began at start, after its Pick, and reports whether that ejects the backend.
// A call that was under way when the backend was ejected tells nothing new.
func (h *Health) Failed(start time.Time, unreachable bool) bool {
	last := cmp.Or(h.ejection.Load(), &ejection{})
	if start.Before(last.start) || h.failures.Add(1) < h.MaxFailures && !unreachable {
		return false
	}
	h.ejection.Store(&ejection{time.Now(), min(max(2*last.length, h.MinEjection), h.MaxEjection)})
	return true
}
