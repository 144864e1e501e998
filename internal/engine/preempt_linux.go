package engine

import (
	"sync/atomic"
	"syscall"
	"time"
)

// alarmPeriod is the most that preemption can be late. It is the scheduler's own time slice.
const alarmPeriod = 10 * time.Millisecond

// A monitorAlarm keeps a session that computes from holding its processor for good.
//
// The runtime's monitor, which preempts goroutines, sleeps once all processors are idle: until the
// next timer, or until a system call that is not raw. The engine makes only raw ones, and waking the
// monitor for each batch would cost more than the batch. So while there is work a timer is always near.
type monitorAlarm struct {
	pending atomic.Bool
	timer   *time.Timer
}

func (a *monitorAlarm) init() {
	a.timer = time.AfterFunc(alarmPeriod, func() { a.pending.Store(false) })
}

// set must be called before a session runs.
func (a *monitorAlarm) set() {
	if !a.pending.Load() && !a.pending.Swap(true) {
		a.timer.Reset(alarmPeriod)
		_, _, _ = syscall.Syscall(syscall.SYS_GETPID, 0, 0, 0) // in case it sleeps already, knowing nothing of the timer
	}
}
