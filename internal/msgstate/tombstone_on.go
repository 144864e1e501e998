//go:build briskdebug

package msgstate

import "sync/atomic"

// A tombstone makes every use of a message that has been retired a panic.
type tombstone struct{ epitaph atomic.Pointer[string] }

func (t *tombstone) check() {
	if epitaph := t.epitaph.Load(); epitaph != nil {
		panic(*epitaph)
	}
}

func (t *tombstone) retire(epitaph string) { t.epitaph.Store(&epitaph) }
