package shared

import "testing"

func TestCountersOfOneNameAreTheSameMemory(t *testing.T) {
	first, err := OpenCounters("table", 1000)
	if err != nil {
		t.Fatal(err)
	}
	want := first[999].Add(7)
	again, _ := OpenCounters("table", 1000)
	other, _ := OpenCounters("another table", 1000)
	if again[999].Load() != want || again[998].Load() != 0 || other[999].Load() != 0 {
		t.Errorf("got %d, %d beside it, and %d elsewhere", again[999].Load(), again[998].Load(), other[999].Load())
	}
	for _, n := range []int{0, 999, 1 << 28} {
		if _, err := OpenCounters("table", n); err == nil {
			t.Errorf("%d counters were opened", n)
		}
	}
}
