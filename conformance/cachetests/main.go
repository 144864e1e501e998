//go:build linux

// Command cachetests runs the public HTTP caching tests against "brisk proxy -cache", and beside it against nginx
// and Varnish if they are installed. Run it in conformance/. It needs Node.js and npm.
// The suite's origin listens on every interface, so all of it runs in a network namespace that has only loopback.
package main

import (
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/brisk/brisk/conformance/isolate"
)

const (
	suiteVersion = "0.4.5"
	fetchVersion = "2.7.0" // of node-fetch, with which the suite sends its requests
)

//go:embed client.mjs
var clientScript []byte

var verbose = flag.Bool("v", false, "list every case that brisk does not pass")

func main() { isolate.Run("cachetests", "../.cache/cachetests", run, compare) }

func run(dir string) error {
	if err := install(dir); err != nil {
		return err
	}
	if err := show(exec.Command("go", "build", "-C", "..", "-o", filepath.Join(dir, "brisk"), "./cmd/brisk")); err != nil {
		return err
	}
	self, err := isolate.Self()
	if err != nil {
		return err
	}
	return show(self)
}

func suiteDir(dir string) string { return filepath.Join(dir, "suite-"+suiteVersion) }

// install unpacks the suite by itself, since it depends on an old npm and a template engine that it does not need here.
func install(dir string) error {
	suite := suiteDir(dir)
	if _, err := os.Stat(filepath.Join(suite, "installed")); err != nil {
		if _, err := exec.LookPath("npm"); err != nil {
			return errors.New("npm is missing: install Debian's nodejs and npm")
		}
		if err := os.MkdirAll(suite, 0o755); err != nil {
			return err
		}
		for _, args := range [][]string{
			{"npm", "install", "--silent", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix", ".", "node-fetch@" + fetchVersion},
			{"npm", "pack", "--silent", "http-cache-tests@" + suiteVersion},
			{"tar", "xzf", "http-cache-tests-" + suiteVersion + ".tgz"},
			{"touch", "installed"},
		} {
			cmd := exec.Command(args[0], args[1:]...)
			cmd.Dir = suite
			if output, err := cmd.CombinedOutput(); err != nil {
				return fmt.Errorf("%v: %w\n%s", args, err, output)
			}
		}
	}
	return os.WriteFile(filepath.Join(suite, "client.mjs"), clientScript, 0o644)
}

// compare runs the suite against all caches at once, since it mostly waits.
func compare(dir string) error {
	l, err := newLab(dir)
	if err != nil {
		return err
	}
	defer l.close()
	if err := l.startOrigin(); err != nil {
		return err
	}
	reports, failures := make([]report, len(caches)), make([]error, len(caches))
	var running sync.WaitGroup
	for i, c := range caches {
		running.Go(func() { reports[i], failures[i] = l.test(c, originPort+1+i) })
	}
	running.Wait()
	for i, c := range caches {
		if failures[i] != nil {
			fmt.Printf("%-8s not tested: %v\n", c.name, failures[i])
		} else {
			fmt.Printf("%-8s %s\n", c.name, reports[i])
		}
	}
	if failures[0] != nil {
		return failures[0]
	}
	if *verbose {
		reports[0].list(os.Stdout)
	}
	return reports[0].check(knownFailures)
}

// show runs cmd with this program's output.
func show(cmd *exec.Cmd) error {
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%v: %w", cmd.Args, err)
	}
	return nil
}
