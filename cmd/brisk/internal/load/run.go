package load

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk"
)

// redialPause keeps senders from spinning on a server that has gone.
const redialPause = 10 * time.Millisecond

var errNoHTTP2 = errors.New("the server does not offer HTTP/2: leave out -http2")

// A run is a plan being carried out.
type run struct {
	*Plan
	start   time.Time
	senders int
	tallies []lockedTally // one for each core, so that senders seldom wait for a lock

	over  <-chan struct{}    // no request starts once it is closed
	abort context.CancelFunc // closes over
	due   chan time.Time     // nil without a rate
	taken atomic.Int64       // of Requests, without a rate

	reached   atomic.Bool  // a request has got as far as the server
	unreached atomic.Int64 // those that have not
	fatal     atomic.Pointer[error]
}

// Run carries out p. Requests that are open at its end, or when ctx ends, are waited for and counted.
// The error says what to do about a server that could not be measured at all. progress may be nil.
func Run(ctx context.Context, p *Plan, progress *Progress) (*Report, error) {
	sending, abort := context.WithCancel(ctx)
	defer abort()
	r := &run{Plan: p, senders: p.Connections * p.Streams, over: sending.Done(), abort: abort}
	r.tallies = make([]lockedTally, min(r.senders, runtime.GOMAXPROCS(0)))
	if p.Rate > 0 {
		r.due = make(chan time.Time)
	}
	r.start = time.Now()

	var senders sync.WaitGroup
	for i := range p.Connections {
		client := p.newClient()
		defer client.CloseIdleConnections()
		for j := range p.Streams {
			senders.Go(func() { r.send(client, &r.tallies[(i*p.Streams+j)%len(r.tallies)]) })
		}
	}
	if progress != nil {
		defer progress.show(r)()
	}
	var unsent int64
	if p.Rate > 0 {
		unsent = r.pace()
	}
	senders.Wait()
	elapsed := time.Since(r.start)

	if err := r.fatal.Load(); err != nil {
		return nil, *err
	}
	report := newReport(p, r.sum(), elapsed)
	report.Unsent, report.Interrupted = unsent, ctx.Err() != nil
	return report, nil
}

// send makes one request at a time until the run is over.
func (r *run) send(client *brisk.HostClient, t *lockedTally) {
	req, resp, size := r.newRequest(), new(brisk.Response), new(byteCounter)
	for since, ok := r.next(); ok; since, ok = r.next() {
		*size = 0
		err := client.DoTimeout(req, resp, r.Timeout)
		if err == nil {
			err = resp.BodyWriteTo(size)
		}
		if err != nil {
			r.fail(t, err)
			continue
		}
		t.addResponse(resp.StatusCode(), int64(*size), time.Since(since))
		if !r.reached.Load() {
			r.reached.Store(true)
		}
		if r.HTTP2 && string(resp.Header.Protocol()) != "HTTP/2.0" {
			r.giveUp(errNoHTTP2)
		}
	}
}

// next waits until a request may start, and returns the time from which its latency counts.
func (r *run) next() (since time.Time, ok bool) {
	if r.due != nil {
		since, ok = <-r.due
		return since, ok
	}
	now := time.Now()
	return now, !r.isOver() &&
		(r.Duration == 0 || now.Sub(r.start) < r.Duration) &&
		(r.Requests == 0 || r.taken.Add(1) <= int64(r.Requests))
}

func (r *run) isOver() bool {
	select {
	case <-r.over:
		return true
	default:
		return false
	}
}

func (r *run) fail(t *lockedTally, err error) {
	c := classify(err)
	t.addFailure(c.name)
	if c.advice == "" && r.HTTP2 && c != timedOut && !r.reached.Load() {
		c.advice = checkProtocol // without TLS, a server has no way to decline but to fail
	}
	if c.advice == "" {
		r.reached.Store(true)
		return
	}
	// One failure for each sender, and nothing else, is a wrong address rather than an overloaded server.
	enough := r.senders
	if r.Requests > 0 {
		enough = min(enough, r.Requests)
	}
	if r.Rate > 0 {
		enough = min(enough, int(r.Rate)+1)
	}
	if r.unreached.Add(1) >= int64(enough) && !r.reached.Load() {
		r.giveUp(errors.New("cannot reach " + r.Addr + " (" + c.name + "): " + c.advice))
	}
	if r.Rate == 0 {
		time.Sleep(redialPause)
	}
}

func (r *run) giveUp(err error) {
	r.fatal.CompareAndSwap(nil, &err)
	r.abort()
}

func (r *run) sum() *tally {
	total := new(tally)
	for i := range r.tallies {
		r.tallies[i].addTo(total)
	}
	return total
}

type byteCounter int64

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}
