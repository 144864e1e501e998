//go:build !race && !briskdebug

package mem

import "testing"

func TestReuseAllocatesNothing(t *testing.T) {
	var a Arena
	large := make([]byte, 1000)
	cycle := func() {
		Copy(&a, large)
		a.Keep(append(a.Room(1), large...))
		a.Reset()
		Put(Grow(Get(100), 5000))
	}
	for range 5 {
		cycle()
	}
	if n := testing.AllocsPerRun(100, cycle); n != 0 {
		t.Errorf("%v allocations a cycle", n)
	}
}
