//go:build linux

package main

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestGrowthFailsAndNoiseDoesNot(t *testing.T) {
	const rests = 20
	// In twenty minutes the server meets about this many peers of one of the usual kinds of fault.
	const faultsOfAKind = 1600
	for name, test := range map[string]struct {
		change func(u *usage, round int, resting time.Duration)
		leaks  bool
	}{
		"flat":                 {func(*usage, int, time.Duration) {}, false},
		"one goroutine":        {func(u *usage, round int, _ time.Duration) { u.Held.Goroutines += round / (rests - 1) }, true},
		"one descriptor":       {func(u *usage, round int, _ time.Duration) { u.Held.Descriptors += round / (rests - 1) }, true},
		"one temporary file":   {func(u *usage, round int, _ time.Duration) { u.Held.TempFiles += round / (rests - 1) }, true},
		"200 bytes a fault":    {func(u *usage, round int, _ time.Duration) { u.Heap += 200 * faultsOfAKind * round / rests }, true},
		"a table that doubled": {func(u *usage, round int, _ time.Duration) { u.Heap += min(round, 1) * heapAllowance / 2 }, false},
		"slow to let go": {func(u *usage, round int, resting time.Duration) {
			if round > 0 && resting < patience/2 {
				u.Held.Goroutines += 100
				u.Heap += 10 << 20
			}
		}, false},
		"a leak behind a busy start": {func(u *usage, round int, resting time.Duration) {
			if u.Held.Descriptors += round; resting < settleTime/2 {
				u.Held.Descriptors += 100
			}
			if round > 0 {
				u.Held.Descriptors = min(u.Held.Descriptors, 50)
			}
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var err error
				h := &history{role: serverRole}
				for round := 0; round < rests && err == nil; round++ {
					began := time.Now()
					h.measure = func() (usage, error) {
						u := usage{Held: held{Goroutines: 10, Descriptors: 20}, Heap: 2 << 20}
						test.change(&u, round, time.Since(began))
						return u, nil
					}
					err = rest(t.Context(), []*history{h}, patience)
				}
				if (err != nil) != test.leaks {
					t.Errorf("got %v", err)
				}
			})
		})
	}
}
