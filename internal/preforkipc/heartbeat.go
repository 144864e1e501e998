package preforkipc

import (
	"math"
	"time"
)

// The timers of a heartbeat are spread over this many beats.
const heartbeatTimers, heartbeatSpan = 64, 8

// startHeartbeat beats for as long as the scheduler runs at all, however long its queue is.
//
// A timer's goroutine goes to the front of that queue, but may be pushed to the back by the next timer,
// and behind hundreds of computing handlers it would wait for many seconds. So there are many timers,
// and whichever gets to run beats and sets them all again. In a worker with time to spare that is the first.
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
			c.beat()
		})
	}
	resetAll()
}
