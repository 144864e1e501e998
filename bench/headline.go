//go:build linux

package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// headlinePattern stands for the rows of headlines, in -rows and in a page's block.
const headlinePattern = "headline"

// headlines are the rows of the docs' table and chart, with the short titles that they have there.
var headlines = []struct{ row, label string }{
	{"keepalive", "keep-alive"},
	{"pipeline16", "pipelined by 16"},
	{"mem10000", "in memory"},
	{"tls", "TLS keep-alive"},
	{"json-post", "authenticated JSON POST"},
	{"tail-compute", "p99, 1% compute"},
	{"tail-syscall", "p99, 0.3% block"},
	{"idle", "idle connection"},
	{"std-mux", "unchanged ServeMux"},
	{"fiber", "unchanged Fiber app"},
	{"h2", "HTTP/2, fixed reply"},
	{"h2-file", "HTTP/2, small file"},
	{"client-h2c1-brisk", "HTTP/2 client, one caller"},
	{"file1m", "1 MB file"},
	{"gzip16k", "gzip, 16 KB"},
	{"file404", "missing file"},
	{"listing", "listing 50,000 files"},
	{"proxy", "reverse proxy"},
	{"gateway-file", "configured gateway"},
	{"cache4k", "cache hit, 4 KB"},
}

// headlineOf returns a row's short title, or "" if it is no headline.
func headlineOf(r row) string {
	for _, h := range headlines {
		if h.row == r.name {
			return h.label
		}
	}
	return ""
}

// matchingRows is matching for rows, which also knows headlinePattern.
func matchingRows(rows []row, patterns string) ([]row, error) {
	var names []string
	for pattern := range strings.SplitSeq(patterns, ",") {
		if pattern != headlinePattern {
			names = append(names, pattern)
			continue
		}
		for _, h := range headlines {
			if slices.ContainsFunc(rows, func(r row) bool { return r.name == h.row }) {
				names = append(names, h.row)
			}
		}
	}
	return matching(rows, func(r row) string { return r.name }, strings.Join(names, ","))
}

var shortUnits = map[metric]string{nanoseconds: " ns", residentBytes: " B", p99: " ms"}

// writeLeads gives each row one line: brisk's figure, and how many times better that is than its peers'.
func writeLeads(w io.Writer, results []result) {
	cells := [][]string{{"Work", "brisk", "Against the best peer", "In req/s", "fasthttp", "net/http"}}
	for _, r := range results {
		m, label := r.mainMetric(), headlineOf(r.row)
		if label == "" {
			label = r.row.title
		}
		against := func(servers ...string) string {
			peer, _ := r.best(servers, m)
			return times(r.leads(peer, m))
		}
		var best, perWallSecond string
		if peer, _ := r.best(r.row.servers, m); peer != "" {
			best, perWallSecond = against(peer)+" "+serverTitle(peer), times(r.leads(peer, perSecond))
			if fraction, ok := uncertainty(r.leads(peer, m)); ok && fraction > precision {
				best += " (" + plusMinus(r.leads(peer, m)) + ")"
			}
			if r.limitedByLoad(brisk) || r.limitedByLoad(peer) {
				perWallSecond += "†"
			}
		}
		cells = append(cells, []string{label, median(r.series(brisk, m)) + shortUnits[m], best, perWallSecond, against(fasthttp, lean), against(nethttp)})
	}
	printTable(w, cells, false)
}

// times shows the median of ratios.
func times(ratios []float64) string {
	if ratios == nil {
		return ""
	}
	return median(ratios) + "×"
}

// plusMinus shows the uncertainty of a median, if there are enough values to know it.
func plusMinus(values []float64) string {
	fraction, ok := uncertainty(values)
	if !ok {
		return ""
	}
	return fmt.Sprintf("±%.0f%%", 100*fraction)
}
