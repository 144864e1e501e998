package exchange

import (
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// How long a shutdown with no deadline waits, from its announcement, for what may never end by itself.
const (
	upgradedGrace = 6 * time.Second  // for an Upgraded to leave
	streamGrace   = 30 * time.Second // for the rest of a request's body, and of a response of unknown length
)

// A Lifetime lasts from a server's start to its shutdown, and decides what that does to the requests under way.
// It is safe for concurrent use. The zero value is for requests that no shutdown concerns.
//
// A shutdown has up to four steps. Drain makes each response the last of its connection. Announce tells those
// who asked. Then Limit, or CutOff at a deadline, ends what remains, in a way that the peer can see.
type Lifetime struct {
	announced chan struct{}
	draining  atomic.Bool
	late      atomic.Bool // streamGrace is over

	mu       sync.Mutex // guards what follows
	since    time.Time  // of the announcement; zero before
	overdue  bool       // CutOff has been called
	runners  *Runner    // a list of those that stream a response, or whose context a shutdown cancels
	upgrades map[*Upgraded]struct{}
}

// NewLifetime returns the Lifetime of a server that starts.
func NewLifetime() *Lifetime {
	return &Lifetime{announced: make(chan struct{}), upgrades: map[*Upgraded]struct{}{}}
}

// Drain begins the shutdown, and reports whether it is the first call.
func (l *Lifetime) Drain() bool { return !l.draining.Swap(true) }

// Draining reports whether Drain has been called.
func (l *Lifetime) Draining() bool { return l.draining.Load() }

// Announced returns a channel that Announce closes.
func (l *Lifetime) Announced() <-chan struct{} { return l.announced }

// Announce tells handlers, event streams and upgraded connections of the shutdown, unless that has been done.
func (l *Lifetime) Announce() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.since.IsZero() {
		return
	}
	l.since = time.Now()
	close(l.announced)
	for r := l.runners; r != nil; r = r.next {
		r.announceShutdown()
	}
	for u := range l.upgrades {
		go (*u).GoAway()
	}
}

// Limit ends what has outlasted its grace. A shutdown with no deadline calls it again and again, after Announce.
func (l *Lifetime) Limit() {
	l.mu.Lock()
	defer l.mu.Unlock()
	waited := time.Since(l.since)
	if waited >= upgradedGrace {
		l.abortUpgrades()
	}
	if waited >= streamGrace {
		l.late.Store(true)
		for r := l.runners; r != nil; r = r.next {
			r.cutStream(func() bool { return r.unsized })
		}
	}
}

// CutOff ends all streamed responses and upgraded connections, at a shutdown's deadline. Running handlers may finish.
func (l *Lifetime) CutOff() {
	l.Announce()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.overdue = true
	l.abortUpgrades()
	for r := l.runners; r != nil; r = r.next {
		r.cutStream(func() bool { return true })
	}
}

// HasUpgrades reports whether an upgraded connection is left to wait for.
func (l *Lifetime) HasUpgrades() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.upgrades) > 0
}

// abortUpgrades needs l.mu.
func (l *Lifetime) abortUpgrades() {
	for u := range l.upgrades {
		(*u).Abort()
	}
	clear(l.upgrades)
}

// track records u until it has run, and returns the hijacker that runs it.
func (l *Lifetime) track(u Upgraded) func(net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.upgrades != nil {
		l.upgrades[&u] = struct{}{}
	}
	if !l.since.IsZero() {
		go u.GoAway()
	}
	return func(net.Conn) {
		defer func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			delete(l.upgrades, &u)
		}()
		u.Run(l.announced)
	}
}

// list adds r to the list, if it is not there, and applies the steps of a shutdown that it has missed.
func (l *Lifetime) list(r *Runner) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !r.listed {
		if r.listed, r.next = true, l.runners; r.next != nil {
			r.next.previous = r
		}
		l.runners = r
	}
	if !l.since.IsZero() {
		r.announceShutdown()
	}
	if l.overdue { // nobody is left to end an event stream later
		r.cutStream(func() bool { return r.events })
	}
}

func (l *Lifetime) unlist(r *Runner) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !r.listed {
		return
	}
	if r.previous != nil {
		r.previous.next = r.next
	} else {
		l.runners = r.next
	}
	if r.next != nil {
		r.next.previous = r.previous
	}
	r.previous, r.next, r.listed = nil, nil, false
}

// announceShutdown cancels the context of an event stream, and any context if the server has CancelOnDisconnect.
func (r *Runner) announceShutdown() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cancel != nil && !r.ignoresShutdown.Load() && (r.events || r.config.CancelOnDisconnect) {
		r.cancel(ErrShuttingDown)
	}
}

// cutStream aborts a streamed response if chosen, which runs under r.mu, reports true.
// It needs the Lifetime's lock, which keeps r from going on to another request.
func (r *Runner) cutStream(chosen func() bool) {
	r.mu.Lock()
	cut := r.source != nil && chosen()
	r.mu.Unlock()
	if cut {
		r.Interrupt(ErrShuttingDown)
		r.transport.Abort(ErrShuttingDown)
	}
}
