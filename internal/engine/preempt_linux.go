package engine

import (
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// alarmPeriod is the most that preemption can be late. It is the scheduler's own time slice.
	alarmPeriod = 10 * time.Millisecond
	// nudgePeriod is less than the time that the monitor takes to start slowing down.
	nudgePeriod = time.Millisecond
)

// A monitorAlarm keeps a session that computes, or blocks in a system call, from holding up its processor.
//
// The runtime's monitor takes the processor from such a goroutine. It sleeps once all processors are idle, until
// the next timer or a system call that is not raw. Unless such a call wakes it now and then, it also slows
// down, from a look every 20 µs to one every 10 ms. The engine makes only raw calls, and waking the monitor for
// each batch would cost more than the batch. So while there is work a timer is always near, and the monitor
// is woken every nudgePeriod. The tail-syscall benchmark pays for that.
type monitorAlarm struct {
	pending atomic.Bool
	timer   *time.Timer
	nudged  atomic.Int64 // when, on the clock of now
}

func (a *monitorAlarm) init() {
	a.timer = time.AfterFunc(alarmPeriod, func() { a.pending.Store(false) })
}

// set must be called before a session runs.
func (a *monitorAlarm) set() {
	if !a.pending.Load() && !a.pending.Swap(true) {
		a.timer.Reset(alarmPeriod)
		wakeMonitor() // in case it sleeps already, knowing nothing of the timer
	}
}

// nudge is called with the time whenever there are events.
func (a *monitorAlarm) nudge(at int64) {
	if at-a.nudged.Load() > int64(nudgePeriod) {
		a.nudged.Store(at)
		wakeMonitor()
	}
}

func wakeMonitor() { _, _, _ = syscall.Syscall(syscall.SYS_GETPID, 0, 0, 0) }
