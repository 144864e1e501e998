//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"
)

// A child is a server's process, as the driver sees it.
type child struct {
	role     string
	cmd      *exec.Cmd
	orders   io.WriteCloser
	usages   chan usage
	stopping atomic.Bool
	reaped   chan struct{}
}

// startChild runs role in dir. The child's reports, but for its usage, go to heard.
// It calls fail if the child or one of its own writes to standard error, or if it ends badly or unasked.
func startChild(role, dir string, heard func(report), fail func(error)) (*child, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &child{role: role, cmd: exec.Command(self), usages: make(chan usage, 1), reaped: make(chan struct{})}
	c.cmd.Dir, c.cmd.Stderr = dir, complaints{role, fail}
	c.cmd.Env = append(os.Environ(), roleVariable+"="+role, "TMPDIR="+filepath.Join(dir, role))
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL} // Ctrl-C is for the driver
	if c.orders, err = c.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	reports, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := c.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(c.reaped)
		c.listen(reports, heard)
		if err := c.cmd.Wait(); err != nil || !c.stopping.Load() {
			fail(fmt.Errorf("the %s ended: %v", role, c.cmd.ProcessState))
		}
	}()
	return c, nil
}

func (c *child) listen(reports io.Reader, heard func(report)) {
	for decoder := json.NewDecoder(reports); ; {
		var r report
		if decoder.Decode(&r) != nil {
			return
		}
		if r.Usage == nil {
			heard(r)
			continue
		}
		select {
		case c.usages <- *r.Usage:
		default: // it came too late, and the run has failed
		}
	}
}

// complaints is a child's standard error, where a race, a panic or a logged error would appear.
type complaints struct {
	role string
	fail func(error)
}

func (c complaints) Write(text []byte) (int, error) {
	c.fail(fmt.Errorf("the %s wrote to standard error, as shown above", c.role))
	return os.Stderr.Write(text)
}

func (c *child) ask(order string) (usage, error) {
	fmt.Fprintln(c.orders, order)
	select {
	case u := <-c.usages:
		return u, nil
	case <-c.reaped:
		return usage{}, fmt.Errorf("the %s has ended", c.role)
	case <-time.After(patience):
		return usage{}, fmt.Errorf("the %s has not answered in %v", c.role, patience)
	}
}

func (c *child) measure() (usage, error) { return c.ask(orderMeasure) }

// stop returns when the child and its workers are gone.
func (c *child) stop() {
	c.stopping.Store(true)
	c.orders.Close()
	select {
	case <-c.reaped:
	case <-time.After(patience):
		_ = syscall.Kill(-c.cmd.Process.Pid, syscall.SIGKILL) // its exit status tells
		<-c.reaped
	}
}
