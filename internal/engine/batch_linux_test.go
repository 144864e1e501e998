package engine

import (
	"net"
	"runtime"
	"sync"
	"testing"
	"time"
)

// queueAtOnce starts n sessions at once on a single loop, each of which joins a batch and then blocks.
// It returns how many had started when each pause began.
func queueAtOnce(t *testing.T, n int) (pauses []int) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	r := newRig(t, net.ListenConfig{}, Options{})
	var conns []Conn
	for range n {
		conn, _ := r.connect()
		conns = append(conns, conn)
	}
	var all sync.WaitGroup
	all.Add(n)
	started := 0
	for _, conn := range conns {
		conn.Start(script(func() {
			conn.JoinBatch()
			l := conn.(*socket).loop
			l.mu.Lock()
			if started++; l.batch.paused() {
				pauses = append(pauses, started)
			}
			l.mu.Unlock()
			all.Done()
			all.Wait()
		}))
	}
	all.Wait()
	return pauses
}

func TestQueuePausesAfterABatchAndGoesOnWithoutAnyEvent(t *testing.T) {
	// The poller may run at any time, which starts the batch again, so one pause in a few tries is all that is certain.
	for range 20 {
		if pauses := queueAtOnce(t, 3*batchSize); len(pauses) > 0 {
			if pauses[0] < batchSize {
				t.Errorf("it paused after %d sessions", pauses[0])
			}
			return
		}
	}
	t.Error("the queue never paused")
}

func TestPausesBackOffWhilePollsAreLate(t *testing.T) {
	var b batch
	at := int64(time.Hour)
	pauseFor := func(d time.Duration) time.Duration {
		b.pausedAt, at = at, at+int64(d)
		b.restart(at)
		wait := max(b.noPauseUntil-at, 0)
		at += wait
		return time.Duration(wait)
	}
	for _, want := range []time.Duration{10, 20, 40, 80, 160, 320, 640, 1000, 1000} {
		if got := pauseFor(2 * latePoll); got != want*time.Millisecond {
			t.Fatalf("no pause for %v, want %d ms", got, want)
		}
	}
	if prompt, late := pauseFor(latePoll), pauseFor(2*latePoll); prompt != 0 || late != minPauseBackoff {
		t.Errorf("no pause for %v after a prompt poll, and for %v after the next late one", prompt, late)
	}
}
