//go:build linux

package workload

import (
	"crypto/sha256"
	"encoding/json"
	"sync"
	"time"
)

// The limits that the overload program gives a server that has them.
var (
	Budget    = Flags.Int("budget", 0, "MaxBufferedBytes")
	QueueWait = Flags.Duration("queuewait", 0, "MaxQueueWait")
)

// ComputeTime is how much CPU time Compute takes.
const ComputeTime = 2 * time.Millisecond

func hashRounds(n int) {
	var sum [sha256.Size]byte
	for range n {
		sum = sha256.Sum256(sum[:])
	}
}

var computeRounds = sync.OnceValue(func() int {
	const sample = 5000
	best := time.Hour
	for range 20 {
		start := time.Now()
		hashRounds(sample)
		best = min(best, time.Since(start))
	}
	return int(sample * ComputeTime / best)
})

// A Start is when a request's handler began, in Unix nanoseconds, and whether it skipped its work.
type Start struct {
	At      int64
	Skipped bool
}

var starts = struct {
	sync.Mutex
	byID map[string]Start
}{byID: map[string]Start{}}

// Compute does a fixed amount of work, however often it is preempted, unless cancelled reports true. It notes which under id.
func Compute(id string, cancelled func() bool) {
	start := Start{time.Now().UnixNano(), cancelled()}
	starts.Lock()
	starts.byID[id] = start
	starts.Unlock()
	if !start.Skipped {
		hashRounds(computeRounds())
	}
}

// Starts returns what Compute has noted, as JSON.
func Starts() []byte {
	starts.Lock()
	defer starts.Unlock()
	text, err := json.Marshal(starts.byID)
	check(err)
	return text
}
