package exchange

import (
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// How long a shutdown with no deadline waits, from its announcement, for what may never end by itself.
const (
	upgradedGrace = 6 * time.Second  // for a Successor to leave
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
	timeAsked atomic.Bool // Exchange.Time has been called

	mu       sync.Mutex // guards what follows
	since    time.Time  // of the announcement; zero before
	overdue  bool       // CutOff has been called
	runners  *Runner    // a list of those that stream a response, or whose context a shutdown cancels
	upgrades *Tracked   // a list of the successors
}

// NewLifetime returns the Lifetime of a server that starts.
func NewLifetime() *Lifetime {
	return &Lifetime{announced: make(chan struct{})}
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
	for t := l.upgrades; t != nil; t = t.next {
		go t.successor.GoAway()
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
	return l.upgrades != nil
}

// abortUpgrades needs l.mu.
func (l *Lifetime) abortUpgrades() {
	for t := l.upgrades; t != nil; t = l.upgrades {
		t.successor.Abort()
		t.unlink()
	}
}

// A Tracked is the entry of a Successor in the list that a shutdown waits for.
type Tracked struct {
	successor      Successor
	lifetime       *Lifetime
	config         *Config
	previous, next *Tracked // guarded by the Lifetime's lock
}

// track records s until End is called.
func (l *Lifetime) track(s Successor, cfg *Config) *Tracked {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := &Tracked{successor: s, lifetime: l, config: cfg, next: l.upgrades}
	if l.upgrades = t; t.next != nil {
		t.next.previous = t
	}
	if !l.since.IsZero() {
		go s.GoAway()
	}
	return t
}

// End says that the Successor is done.
func (t *Tracked) End() {
	t.lifetime.mu.Lock()
	defer t.lifetime.mu.Unlock()
	t.unlink()
}

// LogPanic is Conn.LogPanic for the Successor, whose connection is nc.
func (t *Tracked) LogPanic(nc net.Conn, value any) error {
	return (&Conn{Config: t.config, Net: nc}).LogPanic(value)
}

// unlink needs the Lifetime's lock. A second call does nothing.
func (t *Tracked) unlink() {
	if t.previous != nil {
		t.previous.next = t.next
	} else if t.lifetime.upgrades == t {
		t.lifetime.upgrades = t.next
	}
	if t.next != nil {
		t.next.previous = t.previous
	}
	t.previous, t.next = nil, nil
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
