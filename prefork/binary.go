package prefork

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// startDir is where the program was started, before it could change directory.
var startDir, _ = os.Getwd()

// programPath returns the path by which the program was started. Unlike os.Executable it keeps
// symbolic links, so that a reload follows one that has been pointed at a new release.
func programPath() (string, error) {
	running, err := os.Executable()
	if err != nil || len(os.Args) == 0 {
		return running, err
	}
	path := os.Args[0]
	if filepath.Base(path) == path {
		path, _ = exec.LookPath(path) // if it fails, the files below differ
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(startDir, path)
	}
	if sameFile(path, running) {
		return path, nil
	}
	return running, nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// A binary is the program of one generation. On Linux it is held open, so that a worker that crashes
// is replaced by the same program, and not by a release that is half deployed or has just failed a reload.
type binary struct {
	path string
	held *os.File // may be nil
}

// holdBinary opens the file at path, or the one that this process runs.
func holdBinary(path string, running bool) *binary {
	b := &binary{path: path}
	if runtime.GOOS == "linux" {
		if running {
			path = "/proc/self/exe"
		}
		b.held, _ = os.Open(path) // without it, name gives the path, and starting that says what is wrong
	}
	return b
}

// name returns what to execute: the path while that is still the same file, since the process is named after it.
func (b *binary) name() string {
	self, err := os.Readlink("/proc/self") // not Getpid: /proc may belong to another PID namespace
	if b.held == nil || err != nil {
		return b.path
	}
	if held := fmt.Sprintf("/proc/%s/fd/%d", self, b.held.Fd()); !sameFile(held, b.path) {
		return held
	}
	return b.path
}

func (b *binary) close() {
	if b.held != nil {
		b.held.Close()
	}
}
