// Package balance picks backends, and ejects those that fail, for LBClient and the proxy.
// It imports only the standard library.
package balance

import (
	"cmp"
	"sync/atomic"
	"time"
)

// Health is embedded in a backend. Any goroutine may use it: the settings are constant, and the rest is atomic.
type Health struct {
	MaxFailures              int32         // in a row before it is ejected; one is enough if it cannot be reached
	MinEjection, MaxEjection time.Duration // the time doubles from one to the other while failures go on
	SingleTrial              bool          // after that time it gets one call, and more only once that succeeds

	Weight int32  // its share beside the others'; zero counts as one
	ID     uint64 // the Hash of its name, for PickByKey

	Disabled atomic.Bool  // it counts as ejected for as long as its owner sets this
	picked   atomic.Int64 // the virtual time of its latest place in the rotation
	failures atomic.Int32
	ejection atomic.Pointer[ejection] // nil after a success
}

type ejection struct {
	start  time.Time
	length time.Duration
}

func (h *Health) health() *Health { return h }

// Ejected reports whether the backend has been ejected, and the time of that is not over.
func (h *Health) Ejected() bool {
	e := h.ejection.Load()
	return e != nil && time.Since(e.start) < e.length
}

// admit reports whether a backend that was found not to be ejected may have a call.
// Of those that race for a single trial, it is the one that renews the ejection.
func (h *Health) admit() bool {
	e := h.ejection.Load()
	return e == nil || !h.SingleTrial || time.Since(e.start) >= e.length && h.ejection.CompareAndSwap(e, &ejection{time.Now(), e.length})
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
