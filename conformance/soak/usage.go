//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"sync"
)

// usage is what a process holds at one moment.
type usage struct {
	Held     held
	Heap     int // live bytes
	Resident int
}

// held counts the things of which a process at rest always has the same number.
type held struct{ Goroutines, Descriptors, TempFiles int }

func (h held) exceeds(base held) bool {
	return h.Goroutines > base.Goroutines || h.Descriptors > base.Descriptors || h.TempFiles > base.TempFiles
}

func measure(tempDir string) (usage, error) {
	descriptors, fdErr := os.ReadDir("/proc/self/fd")
	tempFiles, tempErr := os.ReadDir(tempDir)
	u := usage{Held: held{runtime.NumGoroutine(), len(descriptors), len(tempFiles)}}

	// It takes two collections to empty a sync.Pool.
	runtime.GC()
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	u.Heap = int(stats.HeapAlloc)

	var size, resident int
	pages, err := os.ReadFile("/proc/self/statm")
	if err == nil {
		_, err = fmt.Sscan(string(pages), &size, &resident)
	}
	u.Resident = resident * os.Getpagesize()
	return u, errors.Join(fdErr, tempErr, err)
}

// stretchRuntime has more goroutines at once than the traffic will. Go keeps the record of each for good,
// so a burst late in the run would otherwise look like a leak.
func stretchRuntime() {
	var goroutines sync.WaitGroup
	release := make(chan struct{})
	for range 16 * maxVisits {
		goroutines.Go(func() { <-release })
	}
	close(release)
	goroutines.Wait()
}

func writeProfiles(dir, role, when string) (err error) {
	for _, name := range []string{"goroutine", "heap"} {
		file, createErr := os.Create(filepath.Join(dir, role+"."+name+"."+when))
		if createErr != nil {
			return createErr
		}
		err = errors.Join(err, pprof.Lookup(name).WriteTo(file, 0), file.Close())
	}
	return err
}
