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
	reload:       preforkipc.Limits{Idle: 3 * time.Second, Total: 5 * time.Minute},
}

func (p *Prefork) intervals() timing {
	t := cmp.Or(p.timing, defaultTiming)
	if grace := p.ShutdownGracePeriod; grace > 0 {
		t.stop = preforkipc.Limits{Idle: min(t.stop.Idle, grace/2), Total: grace}
		t.reload = preforkipc.Limits{Idle: min(t.reload.Idle, grace/2), Total: grace}
	}
	return t
}
