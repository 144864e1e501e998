//go:build linux

package main

import (
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestStopLeavesNoWorkerBehind(t *testing.T) {
	if err := adoptOrphans(); err != nil {
		t.Fatal(err)
	}
	const worker = `(trap "" TERM; echo ready; exec sleep 60) & `
	for name, master := range map[string]string{"the master ends first": "wait", "the master has ended already": "exit"} {
		t.Run(name, func(t *testing.T) {
			tr := &trial{ctx: t.Context(), dir: t.TempDir()}
			p, err := tr.start("", nil, "sh", "-c", worker+master)
			if err != nil {
				t.Fatal(err)
			}
			err = tr.await("the worker", time.Millisecond, func() (bool, error) {
				return strings.Contains(p.output(), "ready") && (master == "wait" || p.ended()), nil
			})
			if err != nil {
				t.Error(err)
			}
			if err := p.stop(10 * time.Millisecond); err != nil {
				t.Error(err)
			}
			if err := syscall.Kill(-p.cmd.Process.Pid, 0); err != syscall.ESRCH {
				t.Errorf("the group still has a process, or a zombie: %v", err)
			}
		})
	}
}
