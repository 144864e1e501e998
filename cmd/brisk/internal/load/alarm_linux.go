package load

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// An alarm sleeps on a timer descriptor. An idle Go program's own timers fire up to a millisecond late,
// which would be counted as the server's latency.
type alarm struct {
	fd   int
	file *os.File // nil if there was no descriptor to be had
}

func newAlarm() alarm {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return alarm{}
	}
	return alarm{fd, os.NewFile(uintptr(fd), "timer")}
}

// sleep needs a positive time.
func (a alarm) sleep(d time.Duration) {
	if a.file != nil && unix.TimerfdSettime(a.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil) == nil {
		var expirations [8]byte
		if _, err := a.file.Read(expirations[:]); err == nil {
			return
		}
	}
	time.Sleep(d)
}

func (a alarm) close() { a.file.Close() }
