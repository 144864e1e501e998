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

// A Policy says when a backend is ejected, and how it returns.
type Policy struct {
	MaxFailures              int32         // in a row; one that cannot be reached is ejected at once
	MinEjection, MaxEjection time.Duration // the time doubles from one to the other while failures go on
	SingleTrial              bool          // after that time it gets one call, and more only once that succeeds
}

// Health is embedded in a backend. Any goroutine may use it: Policy is constant, and the rest is atomic.
type Health struct {
	Policy   *Policy
	Disabled atomic.Bool // it counts as ejected for as long as its owner sets this

	picked   atomic.Uint64 // higher for a backend that was picked later
	failures atomic.Int32
	ejection atomic.Pointer[ejection] // nil after a success
}

type ejection struct {
	start  time.Time
	length time.Duration
}

func (e *ejection) isOver() bool { return time.Since(e.start) >= e.length }

func (h *Health) health() *Health { return h }

// Pick returns the backend with the least load that is not among tried, or the zero value. Equals are
// picked in rotation, and ejected ones only if there is no other.
func Pick[B interface {
	comparable
	Load() int
	health() *Health
}](all, tried []B) (best B) {
	bestLoad, bestPicked, latest := int64(math.MaxInt64), uint64(0), uint64(0)
	for _, b := range all {
		h := b.health()
		picked := h.picked.Load()
		if latest = max(latest, picked); slices.Contains(tried, b) {
			continue
		}
		load, e := int64(b.Load()), h.ejection.Load()
		switch {
		case h.Disabled.Load() || e != nil && !e.isOver():
			load += math.MaxInt32
		case e != nil && h.Policy.SingleTrial:
			if h.ejection.CompareAndSwap(e, &ejection{time.Now(), e.length}) {
				return b // the call that renews the ejection is the trial
			}
			load += math.MaxInt32
		}
		if cmp.Or(cmp.Compare(load, bestLoad), cmp.Compare(picked, bestPicked)) < 0 {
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
	return e != nil && !e.isOver()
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
	if start.Before(last.start) || h.failures.Add(1) < h.Policy.MaxFailures && !unreachable {
		return false
	}
	h.ejection.Store(&ejection{time.Now(), min(max(2*last.length, h.Policy.MinEjection), h.Policy.MaxEjection)})
	return true
}
