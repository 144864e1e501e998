//go:build linux

package main

import (
	"context"
	"sync/atomic"
	"time"
)

// A pulse measures the longest time for which the machine did not run the driver. It excuses nothing,
// but it tells the reader of a failure when the timeouts of a sound server had reason to strike.
type pulse struct{ longest atomic.Int64 }

func (p *pulse) run(ctx context.Context) {
	const beat = 100 * time.Millisecond
	for last := time.Now(); sleep(ctx, beat) == nil; last = time.Now() {
		p.longest.Store(max(p.longest.Load(), int64(time.Since(last)-beat)))
	}
}

func (p *pulse) longestPause() time.Duration {
	return time.Duration(p.longest.Load()).Round(time.Millisecond)
}
