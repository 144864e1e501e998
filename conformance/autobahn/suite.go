//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// agent is the name under which the suite files our results.
const agent = "brisk"

// A suite is one run of wstest.
type suite struct {
	wstest string
	dir    string // for its specification, log and reports
	cases  []string
}

// start empties s.dir and starts wstest in the given mode. It ends with this program at the latest.
func (s suite) start(mode string, spec map[string]any) (*exec.Cmd, error) {
	spec["outdir"], spec["cases"] = s.dir, s.cases
	text, err := json.Marshal(spec)
	specFile := filepath.Join(s.dir, "spec.json")
	if err = errors.Join(err, os.RemoveAll(s.dir), os.MkdirAll(s.dir, 0o755), os.WriteFile(specFile, text, 0o644)); err != nil {
		return nil, err
	}
	output, err := os.Create(filepath.Join(s.dir, "wstest.log"))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd := exec.Command(s.wstest, "--mode", mode, "--spec", specFile, "--webport", "0")
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = output, output, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd, cmd.Start()
}

// judge prints a count of the verdicts. Any case that is not strictly right fails the run.
func (s suite) judge(role string) error {
	text, err := os.ReadFile(filepath.Join(s.dir, "index.json"))
	if err != nil {
		return err
	}
	var index map[string]map[string]struct {
		Behavior, BehaviorClose string
		Duration                int // ms; a case also fails by outlasting its time limit
	}
	if err := json.Unmarshal(text, &index); err != nil {
		return err
	}
	results := index[agent]
	if len(results) == 0 {
		return errors.New("no case was run")
	}
	counts := map[string]int{}
	var failed []string
	for _, id := range slices.Sorted(maps.Keys(results)) {
		r := results[id]
		counts[r.Behavior]++
		if !passes(r.Behavior) || !passes(r.BehaviorClose) {
			failed = append(failed, fmt.Sprintf("%s: %s, close %s, after %d ms;", id, r.Behavior, r.BehaviorClose, r.Duration))
		}
	}
	fmt.Printf("autobahn, as a %s: %d cases, %d failed, %v\n", role, len(results), len(failed), counts)
	if len(failed) > 0 {
		return fmt.Errorf("%v", failed)
	}
	return nil
}

// passes also takes the verdict of the cases for which the RFC prescribes nothing.
func passes(verdict string) bool { return verdict == "OK" || verdict == "INFORMATIONAL" }
