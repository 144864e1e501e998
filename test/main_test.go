package test

import (
	"flag"
	"os"
	"runtime"
	"strconv"
	"testing"
)

// TestMain raises the default of -parallel. Most tests here wait for a socket or a timeout,
// so go test's own default, one for each processor, would leave a small machine idle.
func TestMain(m *testing.M) {
	atOnce := 16
	if underRace {
		atOnce = 4 // they compute for longer than they wait, and more would starve each other
	}
	if err := flag.Set("test.parallel", strconv.Itoa(max(atOnce, runtime.GOMAXPROCS(0)))); err != nil {
		panic(err)
	}
	os.Exit(m.Run()) // parses the command line, which may override it
}
