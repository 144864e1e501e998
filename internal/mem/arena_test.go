package mem

import (
	"strconv"
	"strings"
	"testing"
)

func TestCopiesSurviveGrowthAndAppends(t *testing.T) {
	var a Arena
	var copies [][]byte
	for i := range 20000 {
		copies = append(copies, Copy(&a, strconv.Itoa(i)))
	}
	for i, b := range copies {
		if string(b) != strconv.Itoa(i) || cap(b) != len(b) {
			t.Fatalf("copy %d is %q with capacity %d", i, b, cap(b))
		}
	}
}

func TestKeepClaimsWhatWasAppended(t *testing.T) {
	for _, size := range []int{0, 5, minChunk, minChunk + 1, 2 * maxChunk} {
		var a Arena
		want := strings.Repeat("k", size)
		kept := a.Keep(append(a.Room(5), want...))
		next := Copy(&a, "next")
		if string(kept) != want || cap(kept) != size || string(next) != "next" {
			t.Errorf("size %d: kept %.20q with capacity %d, then %q", size, kept, cap(kept), next)
		}
	}
}

func TestArenaHoldsBoundedMemory(t *testing.T) {
	var a Arena
	for range 100000 {
		Copy(&a, "set again and again")
	}
	if cap(a.chunk) > maxChunk {
		t.Errorf("never reset, it holds %d bytes", cap(a.chunk))
	}
	Copy(&a, make([]byte, 4*maxChunk))
	if a.Reset(); cap(a.chunk) != 0 {
		t.Errorf("Reset kept an outsized chunk of %d bytes", cap(a.chunk))
	}
}

func TestHoldsKnowsItsOwnBytes(t *testing.T) {
	var a, other Arena
	if a.Holds(nil) {
		t.Error("an empty arena holds nil")
	}
	b := Copy(&a, "abc")
	if !a.Holds(b) || !a.Holds(b[2:]) {
		t.Error("it does not hold its own copy")
	}
	if a.Holds(Copy(&other, "abc")) || a.Holds(nil) {
		t.Error("it holds foreign bytes")
	}
}
