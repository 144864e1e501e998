//go:build linux

package isolate

import (
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

const insideFlag = "inside"

// Run is the main function of a program that installs its suite with the network, and then runs it without.
// It parses the flags and calls install, which starts [Self]; in that process it calls suite. Both get cache as an absolute path.
func Run(name, cache string, install, suite func(cache string) error) {
	Main()
	inside := flag.Bool(insideFlag, false, "this process is the one that was started in the namespace")
	flag.Parse()
	cache, err := filepath.Abs(cache)
	if err == nil && *inside {
		err = suite(cache)
	} else if err == nil {
		err = install(cache)
	}
	if err != nil {
		log.Fatal(name, ": ", err)
	}
}

// Self returns a command that runs the suite of [Run] in the namespace, with this process's flags.
func Self() (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return Command(append([]string{self, "-" + insideFlag}, os.Args[1:]...)...), nil
}
