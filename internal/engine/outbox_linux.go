package engine

import (
	"runtime"
	"sync"

	"golang.org/x/sys/unix"
)

// A send runs so much of the kernel that what follows it starts with cold caches and predictors. That is dear for sessions
// that come back from a wait in a crowd, as a proxy's do. So their last writes are held back briefly, and
// sent in a row. The proxy benchmark pays for it; sessions that don't block would gain nothing.
const (
	maxParcel = 4 << 10
	maxOutbox = 64

	// A session has blocked if its loop has started this many others meanwhile.
	overtakenAfter = 8
	// soloWrites is how many sessions that have blocked write at once, after one has waited for company in vain.
	soloWrites = 16
)

// A parcel is a write that has been taken and not yet sent. It goes before any later one, and before a close.
type parcel struct {
	bytes []byte
	sent  int
}

var parcels = sync.Pool{New: func() any { return new(parcel) }}

// overtook reports whether the session that began at turn has blocked. Others that did may be about to finish too.
func (l *loop) overtook(turn uint32) bool { return l.turns.Load()-turn >= overtakenAfter }

func (s *socket) MayHold(size int) {
	switch solo := &s.loop.solo; {
	case size == 0, size > maxParcel, !s.loop.overtook(s.turn):
	case solo.Load() > 0:
		solo.Add(-1)
	default:
		s.state.Or(mayHold)
	}
}

func (s *socket) Holding() bool { return s.state.Load()&holding != 0 }

// hold needs s.writes.mu, and unlocks it.
func (s *socket) hold(p []byte) {
	s.parcel = parcels.Get().(*parcel)
	s.parcel.bytes, s.parcel.sent = append(s.parcel.bytes[:0], p...), 0
	s.state.Add(holding - mayHold) // clears the one and sets the other
	s.writes.mu.Unlock()

	l := s.loop
	l.mu.Lock()
	l.outbox, l.gathering = append(l.outbox, s), true
	l.summon()
	l.mu.Unlock()
}

// sendParcel reports false if the socket has no room for all that is held. It needs s.writes.mu.
func (s *socket) sendParcel() bool {
	for p := s.parcel; p != nil; {
		n, errno := send(s.fd, p.bytes[p.sent:])
		switch errno {
		case 0:
			p.sent += n
		case unix.EINTR:
		case unix.EAGAIN:
			return false
		default:
			p.sent = len(p.bytes) // the next read or write finds the connection broken
		}
		if p.sent == len(p.bytes) {
			parcels.Put(p)
			p, s.parcel = nil, nil
			s.state.And(^holding)
		}
	}
	return true
}

// sendHeld waits until nothing is held.
func (s *socket) sendHeld() (err error) {
	if s.Holding() {
		_, err = s.Write(nil)
	}
	return err
}

// flush empties the outbox, without waiting for any socket. It needs l.mu, and lets go of it meanwhile.
func (l *loop) flush(w *worker) {
	if len(l.outbox) == 0 {
		return
	}
	l.outbox, w.sending = w.sending, l.outbox
	l.mu.Unlock()
	for _, s := range w.sending {
		if !s.writes.mu.TryLock() {
			continue // whoever has the lock sends the parcel first
		}
		sent := s.sendParcel()
		s.writes.mu.Unlock()
		if !sent && s.arm(writeEvents) != nil {
			s.Close() // nothing would say when there is room
		}
	}
	clear(w.sending)
	w.sending = w.sending[:0]
	l.mu.Lock()
}

// gather gives the sessions that are runnable a turn to add to the outbox. It needs l.mu, and lets go of it meanwhile.
func (l *loop) gather() {
	l.gathering = false
	l.mu.Unlock()
	runtime.Gosched()
	l.mu.Lock()
	if !l.gathering { // no parcel has joined meanwhile
		l.solo.Store(soloWrites)
	}
	l.gathering = false
}
