package client

import (
	"sync"
	"time"

	"github.com/brisk/brisk/internal/mem"
)

var timerPool sync.Pool

// AcquireTimer returns a timer from a pool, set to fire after timeout.
func AcquireTimer(timeout time.Duration) *time.Timer {
	if mem.InBubble() {
		return time.NewTimer(timeout)
	}
	if t, ok := timerPool.Get().(*time.Timer); ok {
		t.Reset(timeout)
		return t
	}
	return time.NewTimer(timeout)
}

// ReleaseTimer stops t and returns it to the pool. Neither t nor its channel may be used afterwards.
func ReleaseTimer(t *time.Timer) {
	if !t.Stop() {
		select { // with GODEBUG=asynctimerchan=1 a tick outlasts Stop
		case <-t.C:
		default:
		}
	}
	if !mem.InBubble() {
		timerPool.Put(t)
	}
}
