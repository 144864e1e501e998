//go:build !race && !briskdebug

package http2

import "testing"

func TestRoundTripAllocatesNothing(t *testing.T) {
	trip := roundTrip(t)
	trip()
	if n := testing.AllocsPerRun(100, trip); n > 0 {
		t.Fatalf("%v allocations", n)
	}
}
