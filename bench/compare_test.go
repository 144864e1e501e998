//go:build linux

package main

import (
	"errors"
	"math"
	"slices"
	"testing"
)

func TestFiguresHaveTwoDigits(t *testing.T) {
	for value, want := range map[float64]string{0: "0", 0.0004: "0", 0.011: "0.011", 0.956: "0.96", 0.996: "1.0", 9.96: "10", 634: "630", 94769: "95,000", 1447393: "1,400,000"} {
		if got := number(value); got != want {
			t.Errorf("%v is shown as %q, want %q", value, got, want)
		}
	}
}

// The ranks are those of a table of the sign test, for a confidence of at least 90%.
func TestUncertaintyIsThatOfTheSignTest(t *testing.T) {
	for count, rank := range map[int]int{1: 0, 4: 0, 5: 1, 7: 1, 8: 2, 11: 3, 20: 6} {
		var values []float64
		for i := range count {
			values = append(values, float64(count-i))
		}
		want := float64(count+1-2*rank) / float64(count+1)
		if got, ok := uncertainty(values); ok != (rank > 0) || ok && math.Abs(got-want) > 1e-9 {
			t.Errorf("%d values: %v, %v; want ranks %d and %d", count, got, ok, rank, count+1-rank)
		}
	}
}

func TestRoundsGoToUncertainRatiosThatMatter(t *testing.T) {
	around := func(speed, spread float64) (samples []sample) {
		for step := -2.0; step <= 2; step++ {
			samples = append(samples, sample{perCPUSecond: speed * (1 + spread*step/2)})
		}
		return samples
	}
	servers := []string{brisk, may, actix, hertz, nethttp, floor}
	r := result{row: row{servers: servers, targets: []target{atLeast(perCPUSecond, 0.95, floor)}}, samples: map[string][]sample{
		brisk: around(100, 0), may: around(90, 0.2), actix: around(85, 0.01), hertz: around(50, 0.2), nethttp: around(20, 0.2), floor: around(110, 0.2),
	}}
	if got, want := r.unsettled(servers), []string{brisk, may, floor}; !slices.Equal(got, want) {
		t.Errorf("the next round has %q, want %q", got, want)
	}
	r.samples[may], r.samples[floor] = around(90, 0.01), around(110, 0.01)
	if got := r.unsettled(servers); got != nil {
		t.Errorf("the next round has %q, want none", got)
	}
}

func TestTheBestPeerIsTheOneThatBriskLeadsLeast(t *testing.T) {
	r := result{
		row:     row{servers: []string{brisk, fasthttp, may, floor}, targets: []target{atLeast(perCPUSecond, 1, bestPeer)}},
		samples: map[string][]sample{brisk: {{perCPUSecond: 8}}, fasthttp: {{perCPUSecond: 4}}, may: {{perCPUSecond: 10}}, floor: {{perCPUSecond: 20}}},
	}
	if got := r.verdicts(); len(got) != 1 || got[0].measured != "0.800× may_minihttp (0.800 to 0.800)" || got[0].outcome == met {
		t.Errorf("the verdicts are %v", got)
	}
}

func TestEveryHeadlineIsARow(t *testing.T) {
	if rows, err := choose(headlinePattern, "*"); err != nil || len(rows) != len(headlines) {
		t.Errorf("%d of %d headlines are rows: %v", len(rows), len(headlines), err)
	}
}

func TestAMissingPeerIsLeftOut(t *testing.T) {
	rows, err := choose("file4k,client-h2c1-nginx", "brisk,nginx")
	if err != nil {
		t.Fatal(err)
	}
	leaveOut(rows, nginx, errors.New("it is not installed"))
	if !slices.Equal(rows[0].servers, []string{brisk}) || len(rows[1].servers) != 0 {
		t.Errorf("beside nginx %q are left, and calling it %q", rows[0].servers, rows[1].servers)
	}
}
