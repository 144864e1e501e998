//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
)

const recordsFile = "results.json"

// A publication is the stored results of rows, and the files that are made from them.
type publication struct {
	rows                 []row
	records, full, chart string   // the names of files that are generated whole
	pages                []string // and of those that have blocks to fill
}

var docs = publication{
	rows: allRows(), records: recordsFile, full: "RESULTS.md", chart: "../docs/performance.svg",
	pages: []string{"../docs/performance.md", "../README.md"},
}

// update stores fresh results in place of their rows' earlier ones, and rewrites the other files.
func (p publication) update(fresh ...result) error {
	files, err := p.render(fresh...)
	for name, content := range files {
		err = errors.Join(err, replaceFile(name, content))
	}
	return err
}

// render returns what update would write, by file name.
func (p publication) render(fresh ...result) (map[string][]byte, error) {
	all, err := readRecords(p.records)
	if err != nil {
		return nil, err
	}
	for _, r := range fresh {
		all.put(r)
	}
	stored, err := all.encode(p.rows)
	if err != nil {
		return nil, err
	}
	results := all.results(p.rows)
	files := map[string][]byte{p.records: stored, p.full: fullResults(p.rows, results), p.chart: drawChart(results)}
	for _, name := range p.pages {
		old, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		page, err := fillPage(string(old), p.rows, results)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		files[name] = []byte(page)
	}
	return files, nil
}

// replaceFile leaves the old content if the new cannot be written in full.
func replaceFile(name string, content []byte) error {
	draft := name + ".new"
	defer os.Remove(draft)
	if err := os.WriteFile(draft, content, 0o644); err != nil {
		return err
	}
	return os.Rename(draft, name)
}
