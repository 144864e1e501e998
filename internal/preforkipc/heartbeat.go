package preforkipc

import (
	"math"
	"time"
)

// The timers of a heartbeat are spread over heartbeatSpan intervals.
const heartbeatTimers, heartbeatSpan = 64, 8

// startHeartbeat sends heartbeats for as long as the scheduler runs at all, however long its queue is.
//
// A timer's goroutine goes to the front of that queue, but may be pushed to the back by the next timer,
// and behind hundreds of computing handlers it would wait for many seconds. So there are many timers,
// and whichever runs first sends the heartbeat and resets them all.
func startHeartbeat(c *conn, interval time.Duration) {
	var timers [heartbeatTimers]*time.Timer
	resetAll := func() {
		for i, timer := range timers {
			timer.Reset(interval + interval*heartbeatSpan*time.Duration(i)/heartbeatTimers)
		}
	}
	for i := range timers {
		timers[i] = time.AfterFunc(math.MaxInt64, func() {
			resetAll()
			c.sendHeartbeat()
		})
	}
	resetAll()
}
