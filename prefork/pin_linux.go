package prefork

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// pin keeps this process on the index-th of the cores that it may use, wrapping around.
func pin(index int) error {
	var allowed, one unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return os.NewSyscallError("sched_getaffinity", err)
	}
	for core, skip := 0, index%allowed.Count(); one.Count() == 0; core++ {
		if allowed.IsSet(core) {
			skip--
			if skip < 0 {
				one.Set(core)
			}
		}
	}
	// Affinity belongs to threads, and one that is not yet pinned may start another meanwhile.
	for pinned := map[string]bool{}; ; {
		threads, err := os.ReadDir("/proc/self/task")
		if err != nil {
			return err
		}
		before := len(pinned)
		for _, thread := range threads {
			id, _ := strconv.Atoi(thread.Name())
			if err := unix.SchedSetaffinity(id, &one); err != nil && err != unix.ESRCH {
				return os.NewSyscallError("sched_setaffinity", err)
			}
			pinned[thread.Name()] = true
		}
		if len(pinned) == before {
			return nil
		}
	}
}
