//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A block of the page starts with a line such as "<!-- bench:targets -->", and ends with blockEnd.
const (
	blockStart = "<!-- bench:"
	blockEnd   = "<!-- /bench -->\n"
)

// fillPage writes each block of a page anew, and leaves the rest as it is.
func fillPage(page string, rows []row, results []result) (string, error) {
	if !strings.Contains(page, blockStart) {
		return "", errors.New("it has no block to fill: see Publishing in bench/README.md")
	}
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(page, blockStart)
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		line, rest, _ := strings.Cut(rest, "\n")
		request, wellFormed := strings.CutSuffix(line, " -->")
		old, after, closed := strings.Cut(rest, blockEnd)
		if !wellFormed || !closed || strings.Contains(old, blockStart) {
			return "", fmt.Errorf("%s%s must be a line of its own, and be closed by %q", blockStart, line, blockEnd)
		}
		out.WriteString(blockStart + line + "\n\n")
		if err := writeBlock(&out, request, rows, results); err != nil {
			return "", err
		}
		out.WriteString(blockEnd)
		page = after
	}
}

// writeBlock answers a request: a kind of block, and then the rows that it covers, if not all.
func writeBlock(w io.Writer, request string, rows []row, results []result) error {
	kind, patterns, _ := strings.Cut(request, " ")
	write, ok := map[string]func(io.Writer, []result){"setting": writeSettings, "figures": writeFigures, "targets": writeTargets}[kind]
	if !ok {
		return fmt.Errorf("there is no block %q: use setting, figures or targets", kind)
	}
	rows, err := matching(rows, func(r row) string { return r.name }, cmp.Or(patterns, "*"))
	if err != nil {
		return err
	}
	var chosen []result
	var missing []string
	for _, r := range rows {
		if i := slices.IndexFunc(results, func(res result) bool { return res.row.name == r.name }); i >= 0 {
			chosen = append(chosen, results[i])
		} else {
			missing = append(missing, r.name)
		}
	}
	write(w, chosen)
	if missing != nil && kind != "setting" {
		fmt.Fprintf(w, "Not measured: %s.\n\n", codeList(missing))
	}
	return nil
}

// writeSettings says how most rows were measured, and names those that differ.
func writeSettings(w io.Writer, results []result) {
	var settings []string
	names := map[string][]string{}
	for _, r := range results {
		setting := fmt.Sprintf("%s; rounds: %d", r.setting, len(r.samples[brisk]))
		if names[setting] == nil {
			settings = append(settings, setting)
		}
		names[setting] = append(names[setting], r.row.name)
	}
	slices.SortStableFunc(settings, func(a, b string) int { return len(names[b]) - len(names[a]) })
	for i, setting := range settings {
		if i == 0 {
			fmt.Fprintf(w, "Measured with %s.\n\n", setting)
		} else {
			fmt.Fprintf(w, "For %s: %s.\n\n", codeList(names[setting]), setting)
		}
	}
}

// writeFigures gives the medians of every server.
func writeFigures(w io.Writer, results []result) {
	metrics := slices.DeleteFunc(slices.Clone(allMetrics), func(m metric) bool { return m == responseBytes })
	cells := [][]string{{"Row", "Server"}}
	for _, m := range metrics {
		cells[0] = append(cells[0], string(m))
	}
	for _, r := range results {
		name := code(r.row.name)
		for _, server := range r.row.servers {
			if r.samples[server] == nil {
				continue
			}
			line := []string{name, serverTitle(server)}
			for _, m := range metrics {
				line = append(line, median(r.series(server, m)))
			}
			cells, name = append(cells, line), ""
		}
	}
	printTable(w, cells, false)
}

// writeTargets gives each target a line, but the many rows that meet noAllocations one sentence.
func writeTargets(w io.Writer, results []result) {
	cells := [][]string{{"Row", "Work", "brisk", "Target", "Median (range)", "Outcome"}}
	var allocationFree []string
	for _, r := range results {
		name, title := code(r.row.name), r.row.title
		for _, v := range r.verdicts() {
			if v.target == noAllocations && v.outcome == met {
				allocationFree = append(allocationFree, r.row.name)
				continue
			}
			own := median(r.series(brisk, v.target.metric)) + " " + string(v.target.metric)
			outcome := "**missed**"
			if v.outcome == met {
				outcome = met
			}
			cells = append(cells, []string{name, title, own, v.target.limit(), v.measured, outcome})
			name, title = "", ""
		}
	}
	printTable(w, cells, false)
	if allocationFree != nil {
		fmt.Fprintf(w, "These rows also meet their target of no allocations (%s): %s.\n\n", noAllocations, codeList(allocationFree))
	}
}

func code(name string) string { return "`" + name + "`" }

func codeList(names []string) string { return code(strings.Join(names, "`, `")) }
