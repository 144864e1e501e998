package engine

import (
	"net"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// The flags of socket.state.
const (
	running  uint32 = 1 << iota // Session.Run is queued or under way; whoever sets this flag queues it
	readable                    // a read may find something
	writable                    // a write may find room; looked at only after one found none
	due                         // the read deadline may have passed
	hangup                      // the peer has stopped sending
	broken                      // nor will it take any more
	gone                        // the descriptor is closed, or about to be

	// Above the flags is a count of the reads since the socket last waited.
	oneRead
	maxReads  = 16 * oneRead // then a peer that never pauses goes to the back of the queue
	readCount = ^(oneRead - 1)
)

const (
	readEvents  = unix.EPOLLIN | unix.EPOLLRDHUP | unix.EPOLLET
	writeEvents = readEvents | unix.EPOLLOUT
)

// A socket is the engine's Conn.
//
// A read holds reads.mu and a write holds writes.mu, and any other use of fd holds control. The descriptor is
// closed only after the gone flag has been set under control, and while the other two are held.
type socket struct {
	state    atomic.Uint32
	events   atomic.Uint32 // what epoll watches for; zero until the socket first waits
	detached atomic.Pointer[net.Conn]
	queuedAt atomic.Int64 // on the clock of now; zero once Waited has told of it
	reads    direction
	writes   direction

	// Set before the session first runs.
	fd         int
	peer       netip.AddrPort
	loop       *loop
	slot       int32
	generation int32

	// These belong to whoever has set the running flag.
	next         *socket // in the loop's queue
	polling      bool
	othersQueued bool

	control       sync.Mutex // guards what follows
	session       Session
	remote, local net.Addr // made on first use
}

// raise sets flags and wakes what waits for them. It reports whether the caller has claimed a parked socket.
func (s *socket) raise(flags uint32) (claimed bool) {
	if flags != writable {
		flags |= running
	}
	before := s.state.Or(flags)
	s.reads.signal()
	s.writes.signal()
	return flags&^before&running != 0
}

// alert raises flags from outside the loop.
func (s *socket) alert(flags uint32) {
	if s.raise(flags) {
		s.loop.enqueue(s)
	}
}

func (s *socket) Start(session Session) {
	s.control.Lock()
	s.session = session
	s.control.Unlock()
	s.loop.enqueue(s)
}

func (s *socket) SetPolling(on bool) { s.polling = on }

func (s *socket) Park() bool {
	if s.watch(readEvents) != nil {
		return false
	}
	for {
		state := s.state.Load()
		if state&(readable|due|gone) != 0 {
			s.state.And(^due)
			s.queuedAt.Store(0)
			return false
		}
		if s.state.CompareAndSwap(state, state&^(running|readCount)) {
			return true
		}
	}
}

func (s *socket) WatchHangup() bool {
	s.KeepPolling()
	return s.HasHungUp() || s.watch(readEvents) != nil
}

func (s *socket) Broken() bool { return s.state.Load()&(broken|gone) != 0 }

// watch makes sure that epoll reports events. A connection that is answered and closed at once never gets here.
func (s *socket) watch(events uint32) error {
	if s.events.Load()&events == events {
		return nil
	}
	return s.arm(events)
}

// arm adds to the watched events, and makes epoll report those that hold now as new edges.
func (s *socket) arm(events uint32) error {
	s.control.Lock()
	defer s.control.Unlock()
	if s.state.Load()&gone != 0 {
		return nil // the caller is about to notice
	}
	operation, watched := unix.EPOLL_CTL_MOD, s.events.Load()
	if watched == 0 {
		operation = unix.EPOLL_CTL_ADD
	}
	event := unix.EpollEvent{Events: watched | events, Fd: s.slot, Pad: s.generation}
	if err := unix.EpollCtl(s.loop.epoll.fd, operation, s.fd, &event); err != nil {
		return os.NewSyscallError("epoll_ctl", err)
	}
	s.events.Store(event.Events)
	return nil
}

func (s *socket) Close() error {
	s.control.Lock()
	first := s.state.Or(gone)&gone == 0
	session := s.session
	s.control.Unlock()
	if first {
		if session != nil {
			session.HungUp()
		}
		return s.discard()
	}
	if conn := s.forward(); conn != nil {
		return conn.Close()
	}
	return s.fail("close", net.ErrClosed)
}

// discard closes the descriptor once no call is using it. It is for whoever set the gone flag, under control.
func (s *socket) discard() error {
	s.alert(gone)
	s.reads.mu.Lock()
	s.writes.mu.Lock()
	err := unix.Close(s.fd)
	s.writes.mu.Unlock()
	s.reads.mu.Unlock()
	s.loop.remove(s)
	return os.NewSyscallError("close", err)
}

func (s *socket) Detach() (net.Conn, error) {
	s.control.Lock()
	conn, first, err := s.handOver()
	s.control.Unlock()
	if first {
		_ = s.discard() // conn has a descriptor of its own
	}
	return conn, err
}

// handOver needs s.control.
func (s *socket) handOver() (conn net.Conn, first bool, err error) {
	if s.state.Load()&gone != 0 {
		conn = s.forward()
		if conn == nil {
			err = net.ErrClosed
		}
		return conn, false, err
	}
	fd, err := duplicate(s.fd)
	if err != nil {
		return nil, false, err
	}
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	if conn, err = net.FileConn(file); err != nil {
		return nil, false, err
	}
	s.loop.group.keepAlive(conn)
	// Closing fd would leave it in the epoll set, because conn keeps the socket open.
	_ = unix.EpollCtl(s.loop.epoll.fd, unix.EPOLL_CTL_DEL, s.fd, nil)
	s.detached.Store(&conn)
	conn.SetReadDeadline(s.reads.deadlineTime())
	conn.SetWriteDeadline(s.writes.deadlineTime())
	s.state.Or(gone)
	return conn, true, nil
}

func (s *socket) Detached() bool { return s.detached.Load() != nil }

// forward returns the connection that a detached socket has become, or nil.
func (s *socket) forward() net.Conn {
	if conn := s.detached.Load(); conn != nil {
		return *conn
	}
	return nil
}
