//go:build linux

package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

const met = "met"

type verdict struct {
	target            target
	measured, outcome string
}

// verdicts judges the median of each target whose servers were run.
func (r result) verdicts() (all []verdict) {
	for _, t := range r.row.targets {
		values, unit := r.series(brisk, t.metric), ""
		if t.rival == bestPeer {
			peer, _ := r.best(r.row.servers, t.metric)
			values, unit = r.ratios(brisk, peer, t.metric), "× "+serverTitle(peer)
		} else if t.rival != "" {
			values, unit = r.ratios(brisk, t.rival, t.metric), "×"
		}
		if values == nil {
			continue
		}
		middle := quantile(values, 0.5)
		v := verdict{t, fmt.Sprintf("%s%s (%s to %s)", precise(middle), unit, precise(slices.Min(values)), precise(slices.Max(values))), "MISSED"}
		if interval := plusMinus(values); interval != "" && middle != 0 {
			v.measured += " " + interval
		}
		if t.metBy(middle) {
			v.outcome = met
		}
		all = append(all, v)
	}
	return all
}

// figures returns a table of the medians of every server that was measured.
func (r result) figures() [][]string {
	cells := [][]string{{"Server", "Rounds", "Lead", "±"}}
	for _, m := range allMetrics {
		cells[0] = append(cells[0], string(m))
	}
	for _, server := range r.row.servers {
		if r.samples[server] == nil {
			continue
		}
		line := []string{serverTitle(server), strconv.Itoa(len(r.samples[server])), "", ""}
		if leads := r.leads(server, r.mainMetric()); server != brisk {
			line[2], line[3] = times(leads), plusMinus(leads)
		}
		for _, m := range allMetrics {
			figure := median(r.series(server, m))
			if sizes := r.series(server, m); m == responseBytes && sizes != nil {
				figure = fmt.Sprint(sizes[0]) // counted, so every digit holds
			}
			if m == perSecond && r.limitedByLoad(server) {
				figure += "†"
			}
			line = append(line, figure)
		}
		cells = append(cells, line)
	}
	return cells
}

// printTables writes each row's figures and then all targets, for a terminal.
func printTables(w io.Writer, results []result) {
	targets := [][]string{{"Row", "Target", "brisk: median (range)", "Outcome"}}
	for _, r := range results {
		fmt.Fprintf(w, "%s: %s\n\n", r.row.name, r.row.title)
		printTable(w, r.figures(), true)
		for _, v := range r.verdicts() {
			targets = append(targets, []string{r.row.name, v.target.String(), v.measured, v.outcome})
		}
	}
	printTable(w, targets, true)
}

var cellEscaper = strings.NewReplacer("|", `\|`, "<", "&lt;", "\n", " ")

// printTable leaves out a column that has nothing under its heading. Aligned cells suit a terminal;
// in a file they would make one new figure change every line.
func printTable(w io.Writer, cells [][]string, aligned bool) {
	if len(cells) == 1 {
		return
	}
	lines := make([]string, len(cells))
	var rule string
	for column, heading := range cells[0] {
		width := 0
		for _, line := range cells[1:] {
			width = max(width, len([]rune(line[column])))
		}
		if width == 0 {
			continue
		}
		if width = max(width, len([]rune(heading))); !aligned {
			width = 1
		}
		rule += "|" + strings.Repeat("-", width+2)
		for i, line := range cells {
			lines[i] += fmt.Sprintf("| %-*s ", width, cellEscaper.Replace(line[column]))
		}
	}
	fmt.Fprint(w, strings.Join(slices.Insert(lines, 1, rule), "|\n"), "|\n\n")
}

func median(values []float64) string {
	if values == nil {
		return ""
	}
	return number(quantile(values, 0.5))
}

// number shows the two significant digits that a median is good for.
func number(v float64) string { return significant(v, 2) }

// precise shows one more, for single measurements and for judging targets.
func precise(v float64) string { return significant(v, 3) }

// significant rounds to so many digits, and to at most three decimals. It groups thousands.
func significant(v float64, digits int) string {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64) // parses what it has formatted
	if math.Abs(v) < 0.0005 {
		return "0"
	}
	decimals := 0
	for limit := math.Pow10(digits - 1); math.Abs(v) < limit && decimals < 3; limit /= 10 {
		decimals++
	}
	text := strconv.FormatFloat(v, 'f', decimals, 64)
	for i := len(text) - 3; v >= 1000 && i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}
