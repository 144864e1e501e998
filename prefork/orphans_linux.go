package prefork

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// reapOrphans reaps the children of dead workers, which the master inherits if it is PID 1.
// It takes only processes that have been zombies for linger, to leave alone those that an exec.Cmd waits for.
func reapOrphans(linger time.Duration) (stop func()) {
	if os.Getpid() != 1 {
		return func() {}
	}
	stopped := make(chan struct{})
	go func() {
		for pause := linger; ; {
			seen := firstZombie()
			select {
			case <-stopped:
				return
			case <-time.After(pause):
			}
			pause = linger
			if seen != 0 && seen == firstZombie() {
				_, _ = unix.Wait4(seen, nil, unix.WNOHANG, nil)
				pause = linger / 20 // more may be queued behind it
			}
		}
	}()
	return func() { close(stopped) }
}

// firstZombie returns the id of a child that has ended, without reaping it, or zero.
func firstZombie() int {
	var info unix.Siginfo
	if unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) != nil {
		return 0
	}
	// Siginfo hides its union, which is aligned for a pointer and starts with the id.
	type childInfo struct {
		_   [3]int32
		_   [0]uintptr
		pid int32
	}
	return int((*childInfo)(unsafe.Pointer(&info)).pid)
}
