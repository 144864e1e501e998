package load

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestPercentilesAreWithinAThousandthOfTheExactOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var halves [2]histogram
	values := make([]time.Duration, 10_000)
	for i := range values {
		values[i] = time.Duration(random.Int64N(1 << random.IntN(rangeBits)))
		halves[i%2].record(values[i])
	}
	var h histogram
	h.add(&halves[0])
	h.add(&halves[1])
	slices.Sort(values)
	for rank, exact := range values {
		if rank%7 != 0 {
			continue
		}
		if got := h.percentile(float64(rank+1) / 100); got < exact || got > exact+exact/1000 {
			t.Fatalf("rank %d: got %v, want %v", rank, got, exact)
		}
	}
	if h.min != values[0] || h.percentile(100) != values[len(values)-1] {
		t.Errorf("range %v to %v", h.min, h.max)
	}
}

func TestAHistogramKeepsWhatIsBeyondItsRange(t *testing.T) {
	var h histogram
	h.record(100 * time.Hour)
	h.record(0)
	if h.percentile(50) != 0 || h.percentile(99) != 100*time.Hour || h.mean() != 50*time.Hour {
		t.Errorf("got %v, %v and mean %v", h.percentile(50), h.percentile(99), h.mean())
	}
}

func TestCausesAreFewAndPrintable(t *testing.T) {
	var counts tally
	for i := range 100 {
		counts.addCause(classify(errors.New("\x1b[2J"+strconv.Itoa(i))).name, 1)
	}
	if len(counts.causes) != maxCauses+1 || counts.causes["other"] != 100-maxCauses || counts.causes[`\x1b[2J0`] != 1 {
		t.Errorf("got %v", counts.causes)
	}
}

func TestProgressFitsTheTerminal(t *testing.T) {
	var counts tally
	for range 5000 {
		counts.latency.record(2 * time.Millisecond)
	}
	line := progressLine(&Plan{Duration: 4 * time.Second}, &counts, 2*time.Second)
	if want := "████████░░░░░░░░  2.0 s  2,500 req/s  p99 2.00 ms  0 errors"; line != want {
		t.Errorf("got %q, want %q", line, want)
	}
	var screen strings.Builder
	(&Progress{&screen, func() int { return 11 }}).draw(line)
	if screen.String() != "\r████████░░\r" {
		t.Errorf("drew %q", screen.String())
	}
}
