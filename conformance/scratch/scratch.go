// Package scratch makes throwaway modules, in which code that is written for fasthttp is built
// on the real one or on this checkout. It imports only the standard library.
package scratch

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The two modules that the replace lines name, and the version of fasthttp that brisk stands in for.
const (
	Brisk           = "github.com/brisk/brisk"
	Fasthttp        = "github.com/valyala/fasthttp"
	FasthttpVersion = "v1.81.0"
)

// A Module is a folder with a go.mod.
type Module struct {
	Dir string
	Env []string // added to the environment of the go command
}

// New starts a module in dir, in place of any that is there. lines are added to its go.mod.
func New(dir string, lines ...string) (*Module, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	os.Remove(filepath.Join(dir, "go.sum"))
	text := "module scratch\n\ngo 1.26.0\n\n" + strings.Join(lines, "\n") + "\n"
	return &Module{Dir: dir}, os.WriteFile(filepath.Join(dir, "go.mod"), []byte(text), 0o644)
}

// Go runs the go command in the module and returns its output. It may add to go.mod.
func (m *Module) Go(args ...string) (string, error) {
	var complaints bytes.Buffer
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = m.Dir, &complaints
	cmd.Env = append(os.Environ(), "GOWORK=off", "GOFLAGS="+os.Getenv("GOFLAGS")+" -mod=mod -buildvcs=false")
	cmd.Env = append(cmd.Env, m.Env...)
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s%s", strings.Join(args, " "), err, out, &complaints)
	}
	return strings.TrimSpace(string(out)), nil
}

// ReplaceLines returns the two lines that move a module to the brisk in the folder checkout.
func ReplaceLines(checkout string) []string {
	return []string{
		fmt.Sprintf("replace %s => %q", Fasthttp, filepath.Join(checkout, "compat")),
		fmt.Sprintf("replace %s => %q", Brisk, checkout),
	}
}

// Checkout returns the root of the checkout that the working directory is in.
func Checkout() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "compat", "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.Join(errors.New("this must run inside a checkout of brisk"), err)
}
