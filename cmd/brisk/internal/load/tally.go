package load

import (
	"sync"
	"time"
)

// maxCauses bounds the kinds of failure that a tally tells apart, since a server's words may be in them.
const maxCauses = 32

// A tally counts outcomes. Latency is that of whole responses, whatever their status.
type tally struct {
	latency   histogram
	statuses  [1000]int64
	bodyBytes int64
	failures  int64
	causes    map[string]int64
}

func (t *tally) addCause(cause string, n int64) {
	if t.causes == nil {
		t.causes = map[string]int64{}
	}
	if t.causes[cause] == 0 && len(t.causes) >= maxCauses {
		cause = "other"
	}
	t.causes[cause] += n
	t.failures += n
}

type lockedTally struct {
	mu sync.Mutex
	tally
}

func (t *lockedTally) addResponse(status int, bodyBytes int64, latency time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.latency.record(latency)
	t.statuses[status]++ // the client takes only three digits for a status
	t.bodyBytes += bodyBytes
}

func (t *lockedTally) addFailure(cause string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.addCause(cause, 1)
}

func (t *lockedTally) addTo(total *tally) {
	t.mu.Lock()
	defer t.mu.Unlock()
	total.latency.add(&t.latency)
	for status, n := range &t.statuses {
		total.statuses[status] += n
	}
	total.bodyBytes += t.bodyBytes
	for cause, n := range t.causes {
		total.addCause(cause, n)
	}
}
