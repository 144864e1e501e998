package test

import (
	"flag"
	"os"
	"runtime"
	"strconv"
	"testing"
)

// testsAtOnce is the least default for -parallel. Most tests here wait for a socket or a timeout,
// so go test's own default, one for each processor, would leave a small machine idle.
const testsAtOnce = 16

func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", strconv.Itoa(max(testsAtOnce, runtime.GOMAXPROCS(0)))); err != nil {
		panic(err)
	}
	os.Exit(m.Run()) // parses the command line, which may override it
}
