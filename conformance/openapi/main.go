//go:build linux

// Command openapi checks the typed API against code that is not brisk's: Huma's own adapter test, kin-openapi's
// validation of the document of examples/api and, with -schemathesis, that tool's requests to the example.
// Run it in conformance/. Whatever it starts runs in a network namespace that has only loopback.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/brisk/brisk/conformance/isolate"
)

const schemathesisVersion = "4.32.5"

var schemathesis = flag.Bool("schemathesis", false, "also run Schemathesis, which is installed from PyPI")

func main() { isolate.Run("openapi", "../.cache/openapi", run, checkExample) }

func run(cache string) error {
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return err
	}
	if err := runAdapterTest(cache); err != nil {
		return err
	}
	if err := show(exec.Command("go", "build", "-C", "../examples/api", "-o", filepath.Join(cache, "api"))); err != nil {
		return err
	}
	if *schemathesis {
		if err := installSchemathesis(cache); err != nil {
			return err
		}
	}
	self, err := isolate.Self()
	if err != nil {
		return err
	}
	return show(self)
}

func schemathesisProgram(cache string) string {
	return filepath.Join(cache, "schemathesis-"+schemathesisVersion, "bin", "schemathesis")
}

func installSchemathesis(cache string) error {
	program := schemathesisProgram(cache)
	if _, err := os.Stat(program); err == nil {
		return nil
	}
	bin := filepath.Dir(program)
	if err := show(exec.Command("python3", "-m", "venv", filepath.Dir(bin))); err != nil {
		return err
	}
	return show(exec.Command(filepath.Join(bin, "pip"), "install", "--quiet", "--no-compile", "schemathesis=="+schemathesisVersion))
}

// show runs cmd with this program's output.
func show(cmd *exec.Cmd) error {
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%v: %w", cmd.Args, err)
	}
	return nil
}
