package hub

import (
	"strings"
	"testing"
	"testing/synctest"
)

func TestHistoryThatIsAskedForAgainAndAgainFillsTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const rounds = 10
		h, deaf, healthy := New(Config{MaxQueueBytes: 1 << 10, HistoryBytes: 8 << 10}), newFake(), newFake()
		deaf.stall = make(chan struct{})
		defer close(deaf.stall)
		data := strings.Repeat("x", 2<<10)
		publish(t, h, "a", data, data, data)
		for range rounds {
			for _, f := range []*fake{deaf, healthy} {
				_ = h.SubscribeWithHistory(f, "a") // refused once f has been dropped
				h.Unsubscribe(f, "a")
			}
			synctest.Wait()
		}
		equal(t, "cause", deaf.ending.Err(), ErrTooSlow)
		equal(t, "messages of the healthy one", strings.Count(healthy.got(), ";"), 3*rounds)
	})
}
