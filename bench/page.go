//go:build linux

package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A block of the page starts with a line such as "<!-- bench:leads headline -->", and ends with blockEnd.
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
	write, ok := map[string]func(io.Writer, []result){"setting": writeSettings, "leads": writeLeads}[kind]
	if !ok {
		return fmt.Errorf("there is no block %q: use setting or leads", kind)
	}
	rows, err := matchingRows(rows, cmp.Or(patterns, "*"))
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
		setting := r.setting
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

const resultsIntroduction = `# All results

<!-- Generated from results.json by make bench. Do not edit. -->

Each figure is a median over rounds, to two digits. [README.md](README.md) says how each row is measured.
**Lead** is how many times better brisk is, within a round: in req/CPU-s, or else in ns/op, B/conn or p99.
Under 1 it is worse. **±** is half the width of that median's 90% confidence interval, which takes five rounds to have.
† marks req/s that the load generator limited.

`

// fullResults returns a page with every figure of every row.
func fullResults(rows []row, results []result) []byte {
	w := bytes.NewBufferString(resultsIntroduction)
	var missing []string
	for _, r := range rows {
		i := slices.IndexFunc(results, func(res result) bool { return res.row.name == r.name })
		if i < 0 {
			missing = append(missing, r.name)
			continue
		}
		fmt.Fprintf(w, "## %s\n\n%s. Measured with %s.\n\n", r.name, cellEscaper.Replace(r.title), results[i].setting)
		printTable(w, results[i].figures(), false)
		if absent := slices.DeleteFunc(slices.Clone(r.servers), func(s string) bool { return results[i].samples[s] != nil }); len(absent) > 0 {
			fmt.Fprintf(w, "Not measured: %s.\n\n", codeList(absent))
		}
	}
	if missing != nil {
		fmt.Fprintf(w, "## Not measured\n\n%s.\n", codeList(missing))
	}
	return w.Bytes()
}

func code(name string) string { return "`" + name + "`" }

func codeList(names []string) string { return code(strings.Join(names, "`, `")) }
