//go:build !race && !briskdebug

package memconn

import "testing"

func TestARoundTripAllocatesNothing(t *testing.T) {
	if n := testing.AllocsPerRun(1000, echoing(t)); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
