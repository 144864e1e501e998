package serve

import (
	"net"
	"time"
)

// upgradedGrace is how long a Shutdown without a deadline waits for an upgraded connection that it has told.
const upgradedGrace = 6 * time.Second

// An Upgraded takes over a connection as a hijacker does, but Shutdown tells it, waits for it and
// finally closes it. Its connection stays on the engine.
type Upgraded interface {
	// Run serves the connection. shutdown is closed when the server begins to shut down.
	Run(shutdown <-chan struct{})
	// GoAway asks the peer to leave. It is called once, on a goroutine of its own.
	GoAway()
	// Abort closes the connection without waiting for anything.
	Abort()
}

// An Upgrader makes the Upgraded for a connection, without I/O. bare is the connection beneath TLS.
type Upgrader func(nc, bare net.Conn) Upgraded

// Upgrade is Hijack for an Upgraded. Where no Server drives the connection, that is a plain hijacker.
func (x *Exchange) Upgrade(upgrader Upgrader) {
	x.Hijacker = func(nc net.Conn) { upgrader(nc, bareConn(nc)).Run(nil) }
	x.upgrader, x.HijackSilently = upgrader, false
}

// An upgrade is the server's record of an Upgraded, until its Run returns.
type upgrade struct {
	conn  Upgraded
	epoch *epoch
	told  time.Time // guarded by Server.mu
}

// trackUpgraded enters u in the server's list, and returns the hijacker that runs it.
// It is called before the conn is dismissed, so that Shutdown always sees one of the two.
func (s *Server) trackUpgraded(u Upgraded, epoch *epoch) func(net.Conn) {
	entry := &upgrade{conn: u, epoch: epoch}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.upgrades == nil {
		s.upgrades = map[*upgrade]struct{}{}
	}
	s.upgrades[entry] = struct{}{}
	return func(net.Conn) {
		defer func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.upgrades, entry)
		}()
		u.Run(epoch.done)
	}
}

// sweepUpgraded tells the upgraded connections that are draining, aborts those for which overdue reports true, and
// reports whether any is left to wait for.
func (s *Server) sweepUpgraded(overdue func(told time.Time) bool) (waiting bool) {
	var aborted []Upgraded
	s.mu.Lock()
	for entry := range s.upgrades {
		if !entry.epoch.draining.Load() {
			continue
		}
		if entry.told.IsZero() {
			entry.told = time.Now()
			go entry.conn.GoAway()
		}
		if overdue(entry.told) {
			aborted = append(aborted, entry.conn)
			delete(s.upgrades, entry)
		} else {
			waiting = true
		}
	}
	s.mu.Unlock()
	for _, u := range aborted {
		u.Abort()
	}
	return waiting
}

func (d *drain) upgradedOverdue(told time.Time) bool {
	return !d.hasDeadline && time.Since(told) >= upgradedGrace
}
