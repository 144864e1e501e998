package main

import (
	"context"
	"iter"
	"sync"
)

// history is how many items a feed keeps. A reader that falls further behind skips some, and holds nobody up.
const history = 200

// A feed is a list that grows, and that each reader follows at its own pace. Items are numbered from 1.
type feed[T any] struct {
	mu    sync.Mutex
	items [history]T // a ring
	last  int
	grown chan struct{} // closed by add, if anyone waits
}

func (f *feed[T]) add(item T) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.last++
	f.items[f.last%history] = item
	if f.grown != nil {
		close(f.grown)
		f.grown = nil
	}
}

// follow yields the items after the given one with their numbers, until ctx is done.
func (f *feed[T]) follow(ctx context.Context, after int) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		for ctx.Err() == nil {
			id, item, grown := f.next(after)
			after = id
			if grown != nil {
				select {
				case <-grown:
				case <-ctx.Done():
				}
			} else if !yield(id, item) {
				return
			}
		}
	}
}

// next returns the following item, or else the last number and a channel to wait on.
func (f *feed[T]) next(after int) (id int, item T, grown <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if after > f.last { // a number from before a restart
		after = 0
	}
	id = max(after, f.last-history, 0) + 1
	if id <= f.last {
		return id, f.items[id%history], nil
	}
	if f.grown == nil {
		f.grown = make(chan struct{})
	}
	return f.last, item, f.grown
}
