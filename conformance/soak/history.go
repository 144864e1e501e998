//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// heapAllowance covers the tables and free lists that grow with the greatest load so far, in Go and in brisk.
	heapAllowance = 256 << 10

	// settleTime outlasts whatever a server keeps for a while: cached files, spare goroutines, closing connections.
	settleTime = 3500 * time.Millisecond
	restPoll   = 250 * time.Millisecond
)

// A history is one process's usage at each rest. The first, after the warm-up, is the baseline.
type history struct {
	role    string
	measure func() (usage, error)
	rests   []usage
}

func (h *history) first() usage { return h.rests[0] }
func (h *history) last() usage  { return h.rests[len(h.rests)-1] }

// rest waits until the processes have let go of what the traffic made them hold, records their usage
// and reports the leaks. A slow machine only makes that take longer.
func rest(ctx context.Context, histories []*history, patience time.Duration) (leaks error) {
	usages := make([]usage, len(histories))
	for began, changed := time.Now(), time.Now(); ; {
		if err := sleep(ctx, restPoll); err != nil {
			return err
		}
		settled := true
		for i, h := range histories {
			u, err := h.measure()
			if err != nil {
				return err
			}
			if u.Held != usages[i].Held {
				changed = time.Now()
			}
			usages[i] = u
			settled = settled && h.settled(u, time.Since(changed))
		}
		if settled || time.Since(began) >= patience {
			break
		}
	}
	for i, h := range histories {
		h.rests = append(h.rests, usages[i])
		leaks = errors.Join(leaks, h.leak(usages[i]))
	}
	return leaks
}

func (h *history) settled(now usage, unchangedFor time.Duration) bool {
	if len(h.rests) == 0 {
		return unchangedFor >= settleTime
	}
	return h.leak(now) == nil
}

func (h *history) leak(now usage) error {
	switch first := h.first(); {
	case now.Held.exceeds(first.Held):
		return fmt.Errorf("the %s leaks: at rest it held %+v, and now holds %+v", h.role, first.Held, now.Held)
	case now.Heap > first.Heap+heapAllowance:
		return fmt.Errorf("the %s leaks: at rest its heap had %d KB, and now has %d KB", h.role, first.Heap>>10, now.Heap>>10)
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
