package load

import (
	"math"
	"time"
)

// longestNap bounds how long a slow rate delays Ctrl-C.
const longestNap = 50 * time.Millisecond

// pace hands each request to a free sender when it is due, or as soon after as one is free. The timetable
// never slips, so a stall shows in the latency of every request that it held up. It returns how many were
// still waiting for a sender when the time ran out.
func (r *run) pace() (unsent int64) {
	defer close(r.due)
	clock := newAlarm()
	defer clock.close()
	planned := r.planned()
	var timeUp <-chan struct{}
	if r.Duration > 0 {
		up := make(chan struct{})
		timer := time.AfterFunc(r.Duration-time.Since(r.start), func() { close(up) })
		defer timer.Stop()
		timeUp = up
	}
	for i := range planned {
		due := r.start.Add(time.Duration(float64(i) / r.Rate * float64(time.Second)))
		r.sleepUntil(clock, due)
		if r.isOver() {
			return 0
		}
		select {
		case r.due <- due: // even just after the end, as it was due before
			continue
		default:
		}
		select {
		case r.due <- due:
		case <-timeUp:
			return planned - i
		case <-r.over:
			return 0
		}
	}
	// The last request has its share of the time too, or the rate would come out too high.
	end := time.Duration(float64(planned) / r.Rate * float64(time.Second))
	if r.Duration > 0 {
		end = min(end, r.Duration)
	}
	r.sleepUntil(clock, r.start.Add(end))
	return 0
}

// planned returns how many requests fall due.
func (r *run) planned() int64 {
	const rounding = 1e-6
	inTime := max(1, int64(math.Ceil(r.Rate*r.Duration.Seconds()-rounding)))
	if r.Duration == 0 || r.Requests > 0 && int64(r.Requests) < inTime {
		return int64(r.Requests)
	}
	return inTime
}

func (r *run) sleepUntil(clock alarm, t time.Time) {
	for wait := time.Until(t); wait > 0 && !r.isOver(); wait = time.Until(t) {
		clock.sleep(min(wait, longestNap))
	}
}
