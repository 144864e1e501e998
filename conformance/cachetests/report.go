//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// leastOptimal is one more than the best of the results that the suite ships.
// Of the required cases, all must pass that known.go does not list.
const leastOptimal = 60

// A result is one case. Its kind is "required", "optimal", or "check" for a question with no right answer.
type result struct {
	ID, Kind  string
	DependsOn []string
	Failure   string
}

type report []result

// failure returns why a case does not count as passed, or "". As on the suite's own page, it needs those that it depends on.
func (r report) failure(id string) string {
	i := slices.IndexFunc(r, func(c result) bool { return c.ID == id })
	if i < 0 {
		return "it was not run"
	}
	for _, other := range r[i].DependsOn {
		if r.failure(other) != "" {
			return "it depends on " + other
		}
	}
	return r[i].Failure
}

func (r report) count(kind string) (passed, all int) {
	for _, c := range r {
		if c.Kind == kind {
			if all++; r.failure(c.ID) == "" {
				passed++
			}
		}
	}
	return passed, all
}

func (r report) String() string {
	required, allRequired := r.count("required")
	optimal, allOptimal := r.count("optimal")
	return fmt.Sprintf("%3d of %d required cases, %d of %d optimal", required, allRequired, optimal, allOptimal)
}

func (r report) list(w io.Writer) {
	for _, c := range r {
		if failure := r.failure(c.ID); failure != "" {
			fmt.Fprintf(w, "%-8s %s: %s\n", c.Kind, c.ID, failure)
		}
	}
}

// check holds the report to the targets, and to failing exactly the required cases in known.
func (r report) check(known map[string]string) error {
	var faults []error
	listed := 0
	for _, c := range r {
		failure, reason := r.failure(c.ID), known[c.ID]
		switch {
		case c.Kind != "required":
		case reason == "" && failure != "":
			faults = append(faults, fmt.Errorf("%s fails: %s", c.ID, failure))
		case reason != "":
			if listed++; failure == "" {
				faults = append(faults, fmt.Errorf("%s passes, but known.go says: %s", c.ID, reason))
			}
		}
	}
	if listed != len(known) {
		faults = append(faults, errors.New("known.go lists something that is no required case"))
	}
	if passed, _ := r.count("optimal"); passed < leastOptimal {
		faults = append(faults, fmt.Errorf("%d optimal cases pass, and %d must", passed, leastOptimal))
	}
	return errors.Join(faults...)
}
