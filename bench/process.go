//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A process is a child of the driver that leads a process group of its own.
type process struct {
	name    string
	cmd     *exec.Cmd
	logFile string
	exited  chan struct{}
	err     error // valid once exited is closed
}

// start runs a command until the trial ends, on the given cores or, for "", on any.
func (t *trial) start(cores string, env []string, command string, args ...string) (*process, error) {
	log, err := os.CreateTemp(t.dir, "output")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p := &process{name: filepath.Base(command), logFile: log.Name(), exited: make(chan struct{})}
	if cores != "" {
		command, args = t.taskset, append([]string{"-c", cores, command}, args...)
	}
	p.cmd = exec.Command(command, args...)
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = append(os.Environ(), env...), log, log
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.err = p.cmd.Wait()
		close(p.exited)
	}()
	t.processes = append(t.processes, p)
	return p, nil
}

// adoptOrphans makes the driver the parent of workers that outlive their master, so that stop can wait for them.
func adoptOrphans() error {
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// stop asks the process's group to end, insists after grace, and waits for all of it.
func (p *process) stop(grace time.Duration) error {
	for _, step := range []struct {
		signal syscall.Signal
		wait   time.Duration
	}{{syscall.SIGTERM, grace}, {syscall.SIGKILL, patience}} {
		if p.reaped() {
			return nil
		}
		_ = syscall.Kill(-p.cmd.Process.Pid, step.signal) // fails only if they have just ended
		for limit := time.Now().Add(step.wait); !p.reaped() && time.Now().Before(limit); {
			time.Sleep(2 * time.Millisecond)
		}
	}
	if !p.reaped() {
		return fmt.Errorf("%s, or one of its workers, is still there %v after SIGKILL", p.name, patience)
	}
	return nil
}

// reaped collects the orphans of the process's group that have ended, and reports whether the group is gone.
func (p *process) reaped() bool {
	if !p.ended() {
		return false
	}
	for {
		if pid, err := syscall.Wait4(-p.cmd.Process.Pid, nil, syscall.WNOHANG, nil); pid <= 0 {
			return err == syscall.ECHILD
		}
	}
}

func (p *process) ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) output() string {
	text, err := os.ReadFile(p.logFile)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// family returns the ids of the process and its children, such as nginx's worker.
func (p *process) family() []int {
	ids := []int{p.cmd.Process.Pid}
	entries, _ := os.ReadDir("/proc") // written reports a /proc that can't be read
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			var parent int
			if scanProc(id, "status", "PPid: %d", &parent) == nil && parent == ids[0] {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// written returns how many bytes the process has written, and in how many calls.
func (p *process) written() (bytes, calls int, err error) {
	err = scanProc(p.cmd.Process.Pid, "io", "wchar: %d\nsyscr: %d\nsyscw: %d", &bytes, new(int), &calls)
	return bytes, calls, err
}

func (p *process) residentBytes() (int, error) {
	var kilobytes int
	err := scanProc(p.cmd.Process.Pid, "smaps_rollup", "Rss: %d", &kilobytes)
	return kilobytes << 10, err
}

// scanProc scans one of a process's files in /proc.
func scanProc(pid int, file, format string, into ...any) error {
	return scanFile(fmt.Sprintf("/proc/%d/%s", pid, file), format, into...)
}

// scanFile scans a file from where the format's first word stands in it.
func scanFile(name, format string, into ...any) error {
	text, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	label, _, _ := strings.Cut(format, " ")
	_, rest, _ := strings.Cut(string(text), label)
	if _, err := fmt.Sscanf(label+rest, format, into...); err != nil {
		return fmt.Errorf("reading %s in %s: %w", label, name, err)
	}
	return nil
}

// cpuTime sums the processes' CPU clocks, which count user and system time in nanoseconds.
func cpuTime(pids []int) (total time.Duration, err error) {
	for _, pid := range pids {
		var now unix.Timespec
		clock := int32(^pid<<3 | 2) // as clock_getcpuclockid(3) makes it
		if err := unix.ClockGettime(clock, &now); err != nil {
			return 0, fmt.Errorf("reading the CPU clock of process %d: %w", pid, err)
		}
		total += time.Duration(now.Nano())
	}
	return total, nil
}
