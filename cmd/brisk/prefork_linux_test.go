package main

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func (p *process) children(t *testing.T) (pids []int) {
	lists, err := filepath.Glob("/proc/" + strconv.Itoa(p.Process.Pid) + "/task/*/children")
	must(t, err)
	if len(lists) == 0 {
		t.Skip("this kernel does not list a process's children")
	}
	for _, list := range lists {
		children, _ := os.ReadFile(list) // the thread may have ended
		for child := range strings.FieldsSeq(string(children)) {
			pid, err := strconv.Atoi(child)
			must(t, err)
			pids = append(pids, pid)
		}
	}
	return pids
}

// signalAll signals a master and its workers, as a terminal or systemd does.
func (p *process) signalAll(t *testing.T, signal syscall.Signal) {
	for _, pid := range p.children(t) {
		must(t, syscall.Kill(pid, signal))
	}
	must(t, p.Process.Signal(signal))
}

func TestSignalToMasterAndWorkersLetsADownloadFinish(t *testing.T) {
	t.Parallel()
	const size = 64 << 20 // more than sockets hold
	dir := folder(t, "big", "")
	must(t, os.Truncate(filepath.Join(dir, "big"), size))
	download := func(signal syscall.Signal, flags ...string) (*process, io.Reader) {
		p := startServer(t, dir, append([]string{"serve", "-workers", "1"}, flags...)...)
		resp, err := plainClient.Get(p.url + "/big")
		must(t, err)
		t.Cleanup(func() { resp.Body.Close() })
		p.signalAll(t, signal)
		p.err.await(t, "Waiting up to")
		return p, resp.Body
	}
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		p, body := download(signal)
		n, err := io.Copy(io.Discard, body)
		must(t, err)
		equal(t, "bytes", n, size)
		contains(t, p.exits(t, 0).err, "Stopped.")
	}
}

func TestPreforkDrainThatRunsOutOfTimeFails(t *testing.T) {
	t.Parallel()
	dir := folder(t, "big", "")
	must(t, os.Truncate(filepath.Join(dir, "big"), 64<<20))
	p := startServer(t, dir, "serve", "-workers", "1", "-drain", "1s")
	resp, err := plainClient.Get(p.url + "/big")
	must(t, err)
	defer resp.Body.Close()
	p.interrupt(t)
	contains(t, p.exits(t, exitFailure).err, "raise -drain")
}

func TestAReloadIsNotBoundByTheDrainOfAStop(t *testing.T) {
	t.Parallel()
	const size = 64 << 20
	dir := folder(t, "big", "")
	must(t, os.Truncate(filepath.Join(dir, "big"), size))
	download := func(flags ...string) (*process, io.Reader) {
		p := startServer(t, dir, append([]string{"serve", "-workers", "1", "-drain", "1ms"}, flags...)...)
		resp, err := plainClient.Get(p.url + "/big")
		must(t, err)
		t.Cleanup(func() { resp.Body.Close() })
		must(t, p.Process.Signal(syscall.SIGHUP))
		return p, resp.Body
	}
	long, longBody := download()
	short, shortBody := download("-reload-drain", "50ms")
	long.err.await(t, "reloaded")
	short.err.await(t, "did not drain cleanly|killing it")
	if _, err := io.Copy(io.Discard, shortBody); err == nil {
		t.Error("a download outlived -reload-drain")
	}
	n, err := io.Copy(io.Discard, longBody)
	must(t, err)
	equal(t, "bytes", n, size)
}
