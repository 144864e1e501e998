package engine

import (
	"math"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// A loop turns the events of one epoll instance into calls of Session.Run.
// Its poller, its workers and any goroutine that uses one of its sockets may call it.
//
// Locks are taken in this order: a socket's reads.mu, writes.mu and control, and then mu. No session runs under mu.
type loop struct {
	group *group
	epoll epoll

	mu         sync.Mutex // guards what follows
	sockets    []*socket  // by slot; nil where free
	freeSlots  []int32
	generation int32 // tells a slot's socket from earlier ones, whose events may still be on their way

	first, last *socket   // the queue of sockets whose session is to run
	idle        []*worker // the most recently used last
	woken       bool      // a worker has been woken, and has not reached the queue yet
	busy        int       // workers that serve the queue
	loneBackoff int       // how many more runs are left to the workers before the poller may take one
	batch       batch
	stopped     bool

	inSession atomic.Pointer[poller] // the poller, while it runs a session
}

func newLoop(g *group) (*loop, error) {
	epoll, err := newEpoll()
	if err != nil {
		return nil, err
	}
	l := &loop{group: g, epoll: epoll}
	if err := l.batch.open(epoll); err != nil {
		epoll.file.Close()
		return nil, err
	}
	return l, nil
}

// A poller is the goroutine that takes a loop's events.
type poller struct {
	events [256]unix.EpollEvent
	hungUp []Session // of running sockets whose peer has hung up
	lone   *socket   // one that the poller is to run itself
	waited bool
}

// poll runs until the loop stops or another poller takes over. It leaves RawConn.Read only to run a session:
// each new call forgets any edge that Go's poller has seen, and so must start by asking epoll.
func (l *loop) poll() {
	p := new(poller)
	takeEvents := func(uintptr) bool { return l.takeEvents(p) }
	for l.epoll.raw.Read(takeEvents) == nil { // fails when stop closes the file
		s := p.lone
		p.lone, p.waited = nil, false
		if !l.runLone(p, s) {
			return
		}
	}
}

// takeEvents dispatches all that epoll has, and reports whether p has a session to run.
func (l *loop) takeEvents(p *poller) bool {
	for more := true; more; p.waited = true {
		events := readyEvents(l.epoll.fd, p.events[:])
		more = len(events) == len(p.events)
		at := now()
		l.group.alarm.nudge(at)
		l.mu.Lock()
		l.batch.restart(at)
		l.dispatch(p, events, at)
		// Without a wait in between, a peer that never pauses would keep Go's own poller from running.
		if p.waited && !more {
			p.lone = l.takeLone(p)
		}
		l.wakeWorker()
		l.mu.Unlock()
		for _, s := range p.hungUp {
			s.HungUp()
		}
		clear(p.hungUp)
		p.hungUp = p.hungUp[:0]
	}
	return p.lone != nil
}

// dispatch queues the parked sockets among events. It needs l.mu.
func (l *loop) dispatch(p *poller, events []unix.EpollEvent, at int64) {
	for _, event := range events {
		if event.Fd == noSlot {
			continue
		}
		s := l.sockets[event.Fd]
		if s == nil || s.generation != event.Pad {
			continue
		}
		flags := flagsOf(event.Events)
		if s.raise(flags) {
			l.push(s, at)
		} else if flags&hangup != 0 {
			p.hungUp = append(p.hungUp, s.session)
		}
	}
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
	if n := len(l.freeSlots); n > 0 {
		s.slot, l.freeSlots = l.freeSlots[n-1], l.freeSlots[:n-1]
	} else {
		s.slot, l.sockets = int32(len(l.sockets)), append(l.sockets, nil)
	}
	l.generation++
	s.loop, s.generation, l.sockets[s.slot] = l, l.generation, s
	l.mu.Unlock()
	s.KeepPolling()
}

func (l *loop) remove(s *socket) {
	l.mu.Lock()
	l.sockets[s.slot], l.freeSlots = nil, append(l.freeSlots, s.slot)
	l.mu.Unlock()
	l.group.release()
}

// sweep wakes the parked sockets whose read deadline has passed. It releases the lock often,
// so that a million sockets don't hold up the loop.
func (l *loop) sweep() {
	const batch = 512
	at := now()
	for start, more := 0, true; more; start += batch {
		l.mu.Lock()
		more = start+batch < len(l.sockets)
		for _, s := range l.sockets[start:min(start+batch, len(l.sockets))] {
			if s != nil && s.state.Load()&running == 0 && s.reads.expired(at) && s.raise(due) {
				l.push(s, at)
			}
		}
		l.wakeWorker()
		l.mu.Unlock()
	}
}

func (l *loop) stop() {
	l.epoll.file.Close()
	l.mu.Lock()
	l.stopped = true
	unix.Close(l.batch.resume)
	l.batch.restart(now()) // no poller is left to end a pause
	l.wakeWorker()
	l.mu.Unlock()
	l.dismissWorkers(math.MaxInt64)
}
