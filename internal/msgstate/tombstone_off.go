//go:build !briskdebug

package msgstate

// A tombstone is nothing without the briskdebug build tag.
type tombstone struct{}

func (tombstone) check()        {}
func (tombstone) retire(string) {}
