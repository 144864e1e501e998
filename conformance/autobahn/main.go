//go:build linux

// Command autobahn runs the Autobahn test suite against package websocket, as a server of either kind and as a client,
// in a network namespace that has only loopback. Run it from the conformance folder.
// It installs the suite into .cache/autobahn, and leaves its reports in .cache/autobahn-reports.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/brisk/brisk/conformance/isolate"
)

// quickCases are all those about correctness, and samples of the slow sections: 9 (size), 12 and 13 (compression).
const quickCases = "1.*,2.*,3.*,4.*,5.*,6.*,7.*,10.*,9.1.1,9.3.3,12.1.1,13.3.1,13.5.1,13.7.1"

var (
	cases  = flag.String("cases", quickCases, "the cases to run, with commas between; * matches anything")
	inside = flag.Bool("inside", false, "for the program's own use: the namespace has been entered")
)

func main() {
	isolate.Main()
	log.SetFlags(0)
	log.SetPrefix("autobahn: ")
	flag.Parse()
	cache, err := filepath.Abs("../.cache")
	if err == nil && *inside {
		err = runRoles(cache)
	} else if err == nil {
		err = installAndEnter(cache)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func installAndEnter(cache string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for _, cmd := range []*exec.Cmd{
		exec.Command("sh", "autobahn/install.sh", filepath.Join(cache, "autobahn")),
		isolate.Command(self, "-inside", "-cases", *cases),
	} {
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	return nil
}

func runRoles(cache string) error {
	var roles sync.WaitGroup
	var failures [3]error
	for i, role := range []struct {
		name string
		run  func(suite) error
	}{{"server", testHandler}, {"server-with-callbacks", testCallbacks}, {"client", testClient}} {
		roles.Go(func() {
			s := suite{
				wstest: filepath.Join(cache, "autobahn", "bin", "wstest"),
				dir:    filepath.Join(cache, "autobahn-reports", role.name),
				cases:  strings.Split(*cases, ","),
			}
			err := role.run(s)
			if err == nil {
				err = s.judge(role.name)
			}
			if err != nil {
				failures[i] = fmt.Errorf("as a %s: %w (see %s)", role.name, err, s.dir)
			}
		})
	}
	roles.Wait()
	return errors.Join(failures[:]...)
}
