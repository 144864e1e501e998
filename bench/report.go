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
		v := verdict{t, fmt.Sprintf("%s%s (%s to %s)", number(middle), unit, number(slices.Min(values)), number(slices.Max(values))), "MISSED"}
		if t.metBy(middle) {
			v.outcome = met
		}
		all = append(all, v)
	}
	return all
}

// printTables writes the figures and then the targets, as Markdown.
func printTables(w io.Writer, results []result) {
	figures := [][]string{{"Row", "Server"}}
	for _, m := range allMetrics {
		figures[0] = append(figures[0], string(m))
	}
	figures[0] = append(figures[0], string(perCPUSecond)+" ÷ fasthttp")
	targets := [][]string{{"Row", "Work", "Target", "brisk: median (range)", "Outcome"}}
	for _, r := range results {
		for _, server := range r.row.servers {
			line := []string{r.row.name, server}
			for _, m := range allMetrics {
				line = append(line, median(r.series(server, m)))
			}
			figures = append(figures, append(line, median(r.ratios(server, fasthttp, perCPUSecond))))
		}
		for _, v := range r.verdicts() {
			targets = append(targets, []string{r.row.name, r.row.title, v.target.String(), v.measured, v.outcome})
		}
	}
	printTable(w, figures, true)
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

// number shows about three significant digits, or all of a large whole number.
func number(v float64) string {
	decimals := 0
	for limit := 100.0; math.Abs(v) < limit && decimals < 3; limit /= 10 {
		decimals++
	}
	text := strconv.FormatFloat(v, 'f', decimals, 64)
	for i := len(text) - 3; v >= 1000 && i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}
