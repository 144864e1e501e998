//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
)

// A record is a result as it is stored: measurements only, so that a row's title and targets may change without a new run.
type record struct {
	Setting string                          `json:"setting"`
	Rounds  map[string]map[metric][]float64 `json:"rounds"` // by server
}

// records are keyed by the name of their row.
type records map[string]record

// readRecords takes a missing file for an empty one.
func readRecords(file string) (records, error) {
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return records{}, nil
	} else if err != nil {
		return nil, err
	}
	all := records{}
	if err := json.Unmarshal(text, &all); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return all, nil
}

func (all records) put(r result) {
	stored := record{Setting: r.setting, Rounds: map[string]map[metric][]float64{}}
	for server := range r.samples {
		stored.Rounds[server] = map[metric][]float64{}
		for _, m := range allMetrics {
			for _, value := range r.series(server, m) {
				short, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 7, 64), 64) // parses what it has formatted
				stored.Rounds[server][m] = append(stored.Rounds[server][m], short)
			}
		}
	}
	all[r.row.name] = stored
}

// results returns those of rows that have a record, in their order.
func (all records) results(rows []row) (results []result) {
	for _, r := range rows {
		stored, ok := all[r.name]
		if !ok {
			continue
		}
		samples := map[string][]sample{}
		for server, series := range stored.Rounds {
			for m, values := range series {
				for round, value := range values {
					if round == len(samples[server]) {
						samples[server] = append(samples[server], sample{})
					}
					samples[server][round][m] = value
				}
			}
		}
		results = append(results, result{row: r, samples: samples, setting: stored.Setting})
	}
	return results
}

// encode gives each of rows one line, so that a change shows which were measured. Records of other rows are dropped.
func (all records) encode(rows []row) ([]byte, error) {
	var lines [][]byte
	for _, r := range rows {
		if stored, ok := all[r.name]; ok {
			text, err := json.Marshal(stored)
			if err != nil {
				return nil, fmt.Errorf("storing %s: %w", r.name, err)
			}
			lines = append(lines, fmt.Appendf(nil, "%q: %s", r.name, text))
		}
	}
	return fmt.Appendf(nil, "{\n%s\n}\n", bytes.Join(lines, []byte(",\n"))), nil
}
