package serve

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/serve/socket"
)

// How long a server that is shutting down waits for what may not come.
const (
	newConnGrace = 500 * time.Millisecond // for a first request, from the accept
	headerGrace  = 5 * time.Second        // for the rest of a header, or for another protocol to end
	evictedGrace = time.Second            // for an evicted connection to notice; its deadlines may do nothing

	firstShutdownPoll = time.Millisecond
	maxShutdownPoll   = 25 * time.Millisecond
)

// Drain says how gently a server shuts down.
type Drain struct {
	// IdleGrace is how long an idle connection stays open, in case its peer is about to send a request.
	IdleGrace time.Duration
	// NewGrace, unless it is zero, is how long from its accept a connection may take to begin its first request.
	NewGrace time.Duration
	// Undisturbed is how long handlers, event streams and upgraded connections run on before they are told.
	Undisturbed time.Duration
	// Begun, if set, is called once the listeners are closed.
	Begun func()
}

// A shutdown is one call of Shutdown.
type shutdown struct {
	Drain
	server    *Server
	lifetimes []*exchange.Lifetime // the current one, and earlier ones whose connections outlasted a deadline
	seen      map[uint64]sighting  // by connection
}

// A sighting is when a connection was first seen in its present phase.
type sighting struct {
	phase uint32
	at    time.Time
}

// Shutdown closes the listeners and waits until every connection, upgraded or not, and every engine is gone.
// If ctx ends first, streams and upgraded and waiting connections are closed, and running handlers are left to finish.
// [exchange.Lifetime] decides what happens to the requests.
func (s *Server) Shutdown(ctx context.Context, how Drain) error {
	d := shutdown{Drain: how, server: s, seen: map[uint64]sighting{}}
	err := d.begin()
	defer d.end()
	if how.Begun != nil {
		how.Begun()
	}

	began := time.Now()
	_, hasDeadline := ctx.Deadline()
	for pause := firstShutdownPoll; ; pause = min(2*pause, maxShutdownPoll) {
		waiting := d.sweep(d.visit) // connections come first, because one may become an upgraded one
		for _, lifetime := range d.lifetimes {
			if time.Since(began) >= how.Undisturbed {
				if lifetime.Announce(); !hasDeadline {
					lifetime.Limit()
				}
			}
			waiting = waiting || lifetime.HasUpgrades()
		}
		if !waiting {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			for _, lifetime := range d.lifetimes {
				lifetime.CutOff()
			}
			d.sweep((*conn).cutOff)
			return ctx.Err()
		}
	}
}

func (d *shutdown) begin() (err error) {
	s := d.server
	s.mu.Lock()
	s.shutdowns++
	var listeners []*listener
	if s.lifetime != nil {
		if d.lifetimes = append(d.lifetimes, s.lifetime); s.lifetime.Drain() {
			listeners = slices.Clone(s.listeners)
		}
		if d.Undisturbed <= 0 {
			s.lifetime.Announce()
		}
	}
	s.mu.Unlock()
	for _, l := range listeners {
		if closeErr := l.Close(); closeErr != nil && !isClosed(closeErr) {
			err = errors.Join(err, closeErr)
		}
	}
	return err
}

func (d *shutdown) end() {
	for _, lifetime := range d.lifetimes {
		lifetime.Announce() // hijackers, which are not waited for, may be listening
	}
	d.server.mu.Lock()
	defer d.server.mu.Unlock()
	d.server.shutdowns--
}

// sweep visits the connections that are draining, and reports whether anything is left to wait for.
func (d *shutdown) sweep(visit func(*conn)) (waiting bool) {
	s := d.server
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := s.conns; c != nil; c = c.next {
		if c.Lifetime.Draining() && c.Phase.Load() != socket.Hijacked {
			waiting = true
			visit(c)
			if !slices.Contains(d.lifetimes, c.Lifetime) {
				d.lifetimes = append(d.lifetimes, c.Lifetime)
			}
		}
	}
	s.engines = slices.DeleteFunc(s.engines, isDone)
	return waiting || len(s.engines) > 0 || slices.ContainsFunc(s.listeners, func(l *listener) bool { return l.lifetime.Draining() })
}

// visit closes a connection that has waited too long for a request.
func (d *shutdown) visit(c *conn) {
	phase, now := c.Phase.Load(), time.Now()
	if running := c.multiplexer(); running != nil {
		if phase = socket.Active; running.Drain() {
			phase = socket.Waiting
		}
	}
	if seen, ok := d.seen[c.ID]; !ok || seen.phase != phase {
		d.seen[c.ID] = sighting{phase, now}
	}
	switch waited := now.Sub(d.seen[c.ID].at); {
	case phase == socket.Idle && waited >= d.IdleGrace,
		phase == socket.New && waited >= d.IdleGrace && now.Sub(c.Since) >= cmp.Or(d.NewGrace, newConnGrace):
		c.Evict(phase)
	case phase == socket.Evicted && waited >= evictedGrace, phase == socket.Waiting && waited >= headerGrace:
		c.Cut()
	}
}

// cutOff ends a connection at a shutdown's deadline, unless it is on its way to a response that will end by itself.
func (c *conn) cutOff() {
	if running := c.multiplexer(); running != nil {
		running.CutOff()
	} else if c.Phase.Load() != socket.Active {
		c.Cut()
	}
}

// Announced returns a channel that is closed when the requests are told of the current shutdown, or of the next.
func (s *Server) Announced() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.currentLifetime().Announced()
}
