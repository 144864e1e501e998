package test

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strings"
	"testing"
	"time"
)

// holdings is what a fault must not leave behind.
type holdings struct{ goroutines, descriptors, temporaryFiles int }

func currentHoldings() holdings {
	descriptors, _ := os.ReadDir("/dev/fd") // none where there is no such folder
	files, _ := os.ReadDir(os.TempDir())
	return holdings{runtime.NumGoroutine(), len(descriptors), len(files)}
}

// noLeaks gives the test a temporary folder of its own, and returns the check for its end.
// The collector is off while the check waits, so that no finalizer hides a descriptor.
func noLeaks(t *testing.T) func() {
	t.Setenv("TMPDIR", t.TempDir())
	portableTCP.listen(t).Close() // starts Go's poller, whose descriptors stay
	before := currentHoldings()
	return func() {
		t.Helper()
		defer debug.SetGCPercent(debug.SetGCPercent(-1))
		for end := time.Now().Add(patience); !t.Failed(); time.Sleep(5 * time.Millisecond) {
			now := currentHoldings()
			if now.goroutines <= before.goroutines && now.descriptors <= before.descriptors && now.temporaryFiles == 0 {
				return
			}
			if time.Now().After(end) {
				var stacks strings.Builder
				_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1) // groups equal stacks, such as those of the tests that wait to run
				t.Fatalf("holding %+v, and before %+v\n%s", now, before, &stacks)
			}
		}
	}
}

// liveMemory returns the bytes of heap and stacks that are in use once the pools are empty.
func liveMemory() int {
	runtime.GC()
	runtime.GC()
	return memoryInUse()
}

func memoryInUse() int {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapInuse + stats.StackInuse)
}

// engineGoroutines is how many an engine has when it has no workers: a poller for each processor, and a sweeper.
func engineGoroutines() int { return runtime.GOMAXPROCS(0) + 1 }
