package serve

import (
	"net"
	"time"
)

// guestGrace is how long a Shutdown without a deadline waits for a guest that it has told.
const guestGrace = 6 * time.Second

// A Guest takes over a connection as a hijacker does, but Shutdown tells it, waits for it and
// finally closes it. Its connection stays on the engine.
type Guest interface {
	// Run serves the connection. shutdown is closed when the server begins to shut down.
	Run(shutdown <-chan struct{})
	// GoAway asks the peer to leave. It is called once, on a goroutine of its own.
	GoAway()
	// Abort closes the connection without waiting for anything.
	Abort()
}

// An Arrival makes the Guest for a connection, without I/O. bare is the connection beneath TLS.
type Arrival func(nc, bare net.Conn) Guest

// Invite is Hijack for a Guest. Where no Server drives the connection, the guest is a plain hijacker.
func (x *Exchange) Invite(arrival Arrival) {
	x.Hijacker = func(nc net.Conn) { arrival(nc, bareConn(nc)).Run(nil) }
	x.arrival, x.HijackSilently = arrival, false
}

// A stay is the time from a guest's arrival until its Run returns.
type stay struct {
	guest Guest
	epoch *epoch
	told  time.Time // guarded by Server.mu
}

// lodge enters a guest in the server's list, and returns the hijacker that runs it.
// It is called before the conn is dismissed, so that Shutdown always sees one of the two.
func (s *Server) lodge(guest Guest, epoch *epoch) func(net.Conn) {
	stay := &stay{guest: guest, epoch: epoch}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stays == nil {
		s.stays = stays{}
	}
	s.stays[stay] = struct{}{}
	return func(net.Conn) {
		defer func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.stays, stay)
		}()
		guest.Run(epoch.done)
	}
}

type stays map[*stay]struct{}

// sweepGuests tells the guests that are draining, aborts those for which overdue reports true, and
// reports whether any is left to wait for.
func (s *Server) sweepGuests(overdue func(told time.Time) bool) (waiting bool) {
	var aborted []Guest
	s.mu.Lock()
	for stay := range s.stays {
		if !stay.epoch.draining.Load() {
			continue
		}
		if stay.told.IsZero() {
			stay.told = time.Now()
			go stay.guest.GoAway()
		}
		if overdue(stay.told) {
			aborted = append(aborted, stay.guest)
			delete(s.stays, stay)
		} else {
			waiting = true
		}
	}
	s.mu.Unlock()
	for _, guest := range aborted {
		guest.Abort()
	}
	return waiting
}

func (d *drain) guestOverdue(told time.Time) bool {
	return !d.hasDeadline && time.Since(told) >= guestGrace
}
