//go:build linux

package workload

import (
	"encoding/json"
	"errors"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"golang.org/x/sys/unix"
)

var duration = Flags.Duration("time", time.Second, "how long a program that measures itself does so")

// A Result is what a program that measures itself prints, as JSON.
type Result struct {
	Requests, Seconds, CPUSeconds, Allocations float64
	ResponseBytes                              int
}

// Measure watches work that other goroutines of this process are doing, after a short warm-up,
// and prints the Result. The function done says how many requests they have completed so far.
func Measure(done func() float64, responseBytes int) error {
	time.Sleep(*duration / 4)
	start := time.Now()
	read := func() Result {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		var cpu unix.Timespec
		check(unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &cpu))
		return Result{Requests: done(), Seconds: time.Since(start).Seconds(), CPUSeconds: float64(cpu.Nano()) / 1e9, Allocations: float64(stats.Mallocs)}
	}
	before := read()
	time.Sleep(*duration)
	after := read()
	if after.Requests == before.Requests {
		return errors.New("no request was completed")
	}
	return json.NewEncoder(os.Stdout).Encode(Result{
		Requests: after.Requests - before.Requests, Seconds: after.Seconds - before.Seconds,
		CPUSeconds: after.CPUSeconds - before.CPUSeconds, Allocations: after.Allocations - before.Allocations,
		ResponseBytes: responseBytes,
	})
}

// ReleaseMemory collects all garbage and returns the free memory to the system.
func ReleaseMemory() {
	runtime.GC() // a pool is emptied by two collections
	debug.FreeOSMemory()
}
