package serve

import (
	"context"
	"errors"
	"slices"
	"time"
)

// How long a server that is shutting down waits for what may not come.
const (
	newConnGrace = 500 * time.Millisecond // for a first request, from the accept
	headerGrace  = 5 * time.Second        // for the rest of a header, or for another protocol to end
	eventsGrace  = time.Second            // for an event stream to end, if Shutdown has no deadline
	bodyGrace    = 30 * time.Second       // for the rest of a request's body, if Shutdown has no deadline
	lastLook     = 20 * time.Millisecond  // for a request on a connection that has been evicted
	evictedGrace = time.Second            // for such a connection to notice; its deadlines may do nothing

	firstShutdownPoll = time.Millisecond
	maxShutdownPoll   = 25 * time.Millisecond
)

// A drain is one call of Shutdown.
type drain struct {
	idleGrace   time.Duration
	began       time.Time
	hasDeadline bool
	seen        map[uint64]sighting // by connection
}

// A sighting is when a connection was first seen in its present phase.
type sighting struct {
	phase phase
	at    time.Time
}

// Shutdown closes the listeners and waits until every connection, upgraded or not, and every engine is gone. Meanwhile each
// response closes its connection, and a connection that stays idle for idleGrace is closed. If ctx ends
// first, streams and upgraded and waiting connections are closed, and running handlers are left to finish.
func (s *Server) Shutdown(ctx context.Context, idleGrace time.Duration) error {
	err := s.beginShutdown()
	defer s.endShutdown()

	d := drain{idleGrace: idleGrace, began: time.Now(), seen: map[uint64]sighting{}}
	_, d.hasDeadline = ctx.Deadline()
	for pause := firstShutdownPoll; d.step(s); pause = min(2*pause, maxShutdownPoll) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			s.sweep(func(c *conn) {
				c.epoch.overdue.Store(true)
				c.cutOff()
			})
			s.sweepUpgraded(func(time.Time) bool { return true })
			return ctx.Err()
		}
	}
	return err
}

// step reports whether anything is left to wait for. Connections come first, because one may become an upgraded one.
func (d *drain) step(s *Server) bool {
	waiting := s.sweep(d.visit)
	return s.sweepUpgraded(d.upgradedOverdue) || waiting
}

func (s *Server) beginShutdown() (err error) {
	s.mu.Lock()
	s.shutdowns++
	var listeners []*listener
	if s.epoch != nil && !s.epoch.draining.Swap(true) {
		close(s.epoch.done)
		listeners = slices.Clone(s.listeners)
	}
	s.mu.Unlock()
	for _, l := range listeners {
		if closeErr := l.Close(); closeErr != nil && !isClosed(closeErr) {
			err = errors.Join(err, closeErr)
		}
	}
	return err
}

func (s *Server) endShutdown() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shutdowns--
}

// sweep visits the connections that are draining, and reports whether anything is left to wait for.
func (s *Server) sweep(visit func(*conn)) (waiting bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := s.conns; c != nil; c = c.next {
		if c.epoch.draining.Load() {
			waiting = true
			visit(c)
		}
	}
	s.engines = slices.DeleteFunc(s.engines, isDone)
	return waiting || len(s.engines) > 0 ||
		slices.ContainsFunc(s.listeners, func(l *listener) bool { return l.epoch.draining.Load() })
}

func (d *drain) visit(c *conn) {
	if !d.hasDeadline && time.Since(d.began) >= bodyGrace {
		c.epoch.bodiesLate.Store(true)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.mux != nil {
		d.visitHTTP2(c.mux)
		return
	}
	if c.cancel != nil && (c.events || c.config.CancelOnDisconnect) {
		c.cancel(ErrShuttingDown)
	}

	phase, now := c.phase.Load(), time.Now()
	if seen, ok := d.seen[c.id]; !ok || seen.phase != phase {
		d.seen[c.id] = sighting{phase, now}
	}
	switch waited := now.Sub(d.seen[c.id].at); {
	case phase == phaseIdle && waited >= d.idleGrace,
		phase == phaseNew && waited >= d.idleGrace && now.Sub(c.since) >= newConnGrace:
		c.evict(phase)
	case phase == phaseEvicted && waited >= evictedGrace, phase == phaseHeader && waited >= headerGrace:
		bareConn(c.nc).Close()
	case c.events && !d.hasDeadline && waited >= eventsGrace:
		c.interrupt(ErrShuttingDown)
	}
}

// evict interrupts the wait for a request, unless the connection has left the given phase. It needs c.mu.
func (c *conn) evict(from phase) {
	if c.phase.CompareAndSwap(from, phaseEvicted) {
		c.nc.SetReadDeadline(longAgo)
	}
}

// cutOff ends a connection at Shutdown's deadline, unless it is on its way to a response that will end by itself.
func (c *conn) cutOff() {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch phase := c.phase.Load(); {
	case c.mux != nil:
		c.mux.cutOff()
	case phase == phaseActive:
	case (phase == phaseIdle || phase == phaseEvicted) && c.socket != nil && c.socket.Holding():
		c.evict(phase) // it closes when its last response is out
	default:
		bareConn(c.nc).Close()
		c.interrupt(ErrShuttingDown)
	}
}
