package engine

import (
	"math"
	"sync"

	"golang.org/x/sys/unix"
)

// A loop turns the events of one epoll instance into calls of Session.Run.
type loop struct {
	group *group
	epoll epoll

	mu         sync.Mutex
	sockets    []*socket // by slot; nil where free
	freeSlots  []int32
	generation int32 // tells a slot's socket from earlier ones, whose events may still be on their way

	first, last *socket   // the queue
	idle        []*worker // the most recently used last
	summoned    bool      // a worker is on its way to the queue
	busy        int       // workers inside Session.Run
	stopped     bool
}

// poll runs until the loop stops. It stays inside one RawConn.Read, because each
// new call would forget an edge that Go's poller had seen since the last.
func (l *loop) poll() {
	var buffer [256]unix.EpollEvent
	var hungUp []*socket
	_ = l.epoll.raw.Read(func(uintptr) bool { // fails when stop closes the file
		for {
			events := readyEvents(l.epoll.fd, buffer[:])
			hungUp = l.dispatch(events, hungUp[:0])
			for _, s := range hungUp {
				s.session.HungUp()
			}
			clear(hungUp)
			if len(events) < len(buffer) {
				return false
			}
		}
	})
}

// dispatch queues the parked sockets among events, and appends to hungUp the running ones whose peer hung up.
func (l *loop) dispatch(events []unix.EpollEvent, hungUp []*socket) []*socket {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, event := range events {
		s := l.sockets[event.Fd]
		if s == nil || s.generation != event.Pad {
			continue
		}
		flags := flagsOf(event.Events)
		if s.raise(flags) {
			l.push(s)
		} else if flags&hangup != 0 {
			hungUp = append(hungUp, s)
		}
	}
	l.summon()
	return hungUp
}

func flagsOf(events uint32) (flags uint32) {
	if events&unix.EPOLLIN != 0 {
		flags |= readable
	}
	if events&unix.EPOLLOUT != 0 {
		flags |= writable
	}
	if events&unix.EPOLLRDHUP != 0 {
		flags |= readable | hangup
	}
	if events&(unix.EPOLLHUP|unix.EPOLLERR) != 0 {
		flags |= readable | writable | hangup | broken
	}
	return flags
}

// add gives s a slot.
func (l *loop) add(s *socket) {
	l.group.users.Add(1)
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := len(l.freeSlots); n > 0 {
		s.slot, l.freeSlots = l.freeSlots[n-1], l.freeSlots[:n-1]
	} else {
		s.slot, l.sockets = int32(len(l.sockets)), append(l.sockets, nil)
	}
	l.generation++
	s.loop, s.generation, l.sockets[s.slot] = l, l.generation, s
}

func (l *loop) remove(s *socket) {
	l.mu.Lock()
	l.sockets[s.slot], l.freeSlots = nil, append(l.freeSlots, s.slot)
	l.mu.Unlock()
	l.group.release()
}

// sweep wakes the parked sockets whose read deadline has passed. It lets go of the lock often,
// so that a million sockets don't hold up the loop.
func (l *loop) sweep() {
	const batch = 512
	at := now()
	for start, more := 0, true; more; start += batch {
		l.mu.Lock()
		more = start+batch < len(l.sockets)
		for _, s := range l.sockets[start:min(start+batch, len(l.sockets))] {
			if s != nil && s.state.Load()&running == 0 && s.reads.expired(at) && s.raise(due) {
				l.push(s)
			}
		}
		l.summon()
		l.mu.Unlock()
	}
}

func (l *loop) stop() {
	l.epoll.file.Close()
	l.mu.Lock()
	l.stopped = true
	l.mu.Unlock()
	l.dismissWorkers(math.MaxInt64)
}
