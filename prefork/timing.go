package prefork

import (
	"cmp"
	"time"

	"github.com/brisk/brisk/internal/preforkipc"
)

// timing holds every interval of the package.
type timing struct {
	// beat is the time between a worker's heartbeats, and between the master's looks at them.
	beat time.Duration
	// A worker gets no new connections after lateBeats looks without news, and is killed after frozenBeats.
	// Counting looks, not time, spares the workers when the whole machine has been paused.
	lateBeats, frozenBeats int

	// stable is how long a worker must be up for its exit to be no failure to start.
	stable time.Duration
	// The wait before a replacement doubles from firstBackOff with each such failure in a row.
	firstBackOff, maxBackOff time.Duration

	// reloadWait is how long new workers have to get ready, beyond twice the slowest start so far.
	reloadWait time.Duration
	// foreignReady is when a serve function in which no brisk server appears is taken to be serving.
	foreignReady time.Duration

	stop, retire preforkipc.Limits
}

var defaultTiming = timing{
	beat:         time.Second,
	lateBeats:    3,
	frozenBeats:  11,
	stable:       time.Second,
	firstBackOff: 50 * time.Millisecond,
	maxBackOff:   500 * time.Millisecond,
	reloadWait:   time.Minute,
	foreignReady: 10 * time.Second,
	stop:         preforkipc.Limits{Idle: time.Second, Total: 5 * time.Second},
	retire:       preforkipc.Limits{Idle: 3 * time.Second, Total: 5 * time.Minute},
}

func (p *Prefork) intervals() timing {
	t := cmp.Or(p.timing, defaultTiming)
	if grace := p.ShutdownGracePeriod; grace > 0 {
		t.stop = preforkipc.Limits{Idle: min(t.stop.Idle, grace/2), Total: grace}
		t.retire = preforkipc.Limits{Idle: min(t.retire.Idle, grace/2), Total: grace}
	}
	return t
}

func (t *timing) backOff(crashes int) time.Duration {
	if crashes == 0 {
		return 0
	}
	return min(t.firstBackOff<<min(crashes-1, 16), t.maxBackOff)
}
