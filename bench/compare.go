//go:build linux

package main

import (
	"math"
	"slices"
)

// A result holds a row's samples: for each server, one per round, up to the round in which it was last measured.
type result struct {
	row     row
	samples map[string][]sample
	setting string // the machine, and the length of a measurement
}

// series returns a server's metric round by round, or nil if it was not measured.
func (r result) series(server string, m metric) (values []float64) {
	for _, s := range r.samples[server] {
		if value, ok := s[m]; ok {
			values = append(values, value)
		}
	}
	return values
}

// ratios divides one server's metric by another's within each round that had both, which cancels the machine's drift.
func (r result) ratios(server, rival string, m metric) (ratios []float64) {
	for round := range min(len(r.samples[server]), len(r.samples[rival])) {
		value, ok := r.samples[server][round][m]
		if theirs := r.samples[rival][round][m]; ok && theirs > 0 {
			ratios = append(ratios, value/theirs)
		}
	}
	return ratios
}

// leads returns, round by round, how many times better brisk is than a rival. Under 1 it is worse.
func (r result) leads(rival string, m metric) []float64 {
	if m == perSecond || m == perCPUSecond {
		return r.ratios(brisk, rival, m)
	}
	return r.ratios(rival, brisk, m)
}

// mainMetric is what the row's servers are ranked by, or "" if they are not.
func (r result) mainMetric() metric {
	if r.row.unranked {
		return ""
	}
	for _, m := range []metric{perCPUSecond, nanoseconds, residentBytes, p99} {
		if r.series(brisk, m) != nil {
			return m
		}
	}
	return ""
}

// isPeer reports whether a server is a rival. The floor and brisk's other programs are only references.
func isPeer(server string) bool { return server != floor && !onBrisk(server) }

// best returns the peer among servers that brisk leads least, and the median of that lead. It returns "" if none was measured.
func (r result) best(servers []string, m metric) (peer string, lead float64) {
	for _, server := range servers {
		if leads := r.leads(server, m); isPeer(server) && leads != nil && (peer == "" || quantile(leads, 0.5) < lead) {
			peer, lead = server, quantile(leads, 0.5)
		}
	}
	return peer, lead
}

// limitedByLoad reports whether the load generator's core was full while the server had time to spare.
func (r result) limitedByLoad(server string) bool {
	own, load := r.series(server, serverBusy), r.series(server, loadBusy)
	return own != nil && load != nil && quantile(load, 0.5) >= 90 && quantile(own, 0.5) < 95
}

// uncertainty returns half the width of a 90% confidence interval of the median, as a fraction of the median.
// The interval is the sign test's, which assumes no distribution. It takes five values to have one.
func uncertainty(values []float64) (fraction float64, ok bool) {
	n, outside := len(values), -1
	// The median lies below the value of rank k+1 if at most k values do, which is a binomial tail.
	for k, term, tail := 0, math.Pow(0.5, float64(n)), 0.0; tail+term <= 0.05 && k < n/2; k++ {
		outside, tail, term = k, tail+term, term*float64(n-k)/float64(k+1)
	}
	if outside < 0 {
		return 0, false
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[n-1-outside] - sorted[outside]) / 2 / math.Abs(quantile(values, 0.5)), true
}

// quantile interpolates between the two values nearest to the fraction q.
func quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	index, fraction := math.Modf(q * float64(len(sorted)-1))
	below, above := sorted[int(index)], sorted[min(int(index)+1, len(sorted)-1)]
	return below + (above-below)*fraction
}
