package prefork

import (
	"cmp"
	"time"

	"github.com/brisk/brisk/internal/preforkipc"
)

// timing holds every interval of the package.
type timing struct {
	// heartbeat is the time between a worker's heartbeats, and between the master's checks of them.
	heartbeat time.Duration
	// A worker gets no new connections after lateAfter checks without a message, and is killed after frozenAfter.
	// Checks are counted, not time, so that no worker is killed because the whole machine was paused.
	lateAfter, frozenAfter int

	// stable is how long a worker must be up for its exit not to count as a failure to start.
	stable time.Duration
	// The wait before a replacement doubles from firstBackOff with each such failure in a row:
	// up to maxBackOff within RecoverThreshold, and up to maxRetry beyond it.
	firstBackOff, maxBackOff, maxRetry time.Duration

	// reloadWait is how long new workers have to get ready, beyond twice the slowest start so far.
	reloadWait time.Duration
	// foreignReady is when a serve function in which no brisk server appears is taken to be serving.
	foreignReady time.Duration

	// The limits of a drain when the service stops, and at a reload.
	stop, reload preforkipc.Limits
}

var defaultTiming = timing{
	heartbeat:    time.Second,
	lateAfter:    3,
	frozenAfter:  11,
	stable:       time.Second,
	firstBackOff: 50 * time.Millisecond,
	maxBackOff:   500 * time.Millisecond,
	maxRetry:     5 * time.Second,
	reloadWait:   time.Minute,
	foreignReady: 10 * time.Second,
	stop:         preforkipc.Limits{Idle: time.Second, Total: 5 * time.Second},
	reload:       preforkipc.Limits{Idle: 3 * time.Second, Undisturbed: 5 * time.Minute, Total: 5*time.Minute + 5*time.Second},
}

func (p *Prefork) intervals() timing {
	t := cmp.Or(p.timing, defaultTiming)
	if grace := p.ShutdownGracePeriod; grace > 0 {
		t.reload.Undisturbed, t.reload.Total = grace-min(t.stop.Total, grace/2), grace
		t.stop.Total = grace
	}
	if grace := p.ReloadGracePeriod; grace > 0 {
		t.reload.Undisturbed, t.reload.Total = grace, max(grace, grace+t.stop.Total) // the sum may overflow
	}
	t.stop.Idle, t.reload.Idle = min(t.stop.Idle, t.stop.Total/2), min(t.reload.Idle, t.reload.Total/2)
	return t
}
