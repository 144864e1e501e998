package prefork

import (
	"fmt"
	"net"
	"runtime"
	"sync"
	"syscall"
)

// A socket is a listener that the master keeps open and never accepts on.
type socket interface {
	net.Listener
	syscall.Conn
}

// sockets are the master's listeners. They outlive the workers, so that no queued connection is reset
// when one exits. Any goroutine may call of, extraAt, route and close; the other methods need mu.
type sockets struct {
	// extra holds the service manager's sockets after the first. Every worker serves all. The slice never changes.
	extra []socket

	mu sync.Mutex // guards the fields below; no lock is taken under it
	// list has one socket for each worker, or one for all, or none if the workers must bind their own.
	list   []socket
	routed bool // a routing program is attached
	// orderUnknown means that another program listened on the port first. Routing picks a socket by its
	// position among those on the port, which is then unknown, and changes when that program exits.
	orderUnknown bool
	// openLate, if set, opens list when the first worker asks.
	openLate func() error
}

func (p *Prefork) openSockets(addr string, workers int) (*sockets, error) {
	s := new(sockets)
	activated, err := activatedSockets(addr)
	switch {
	case err != nil:
	case len(activated) > 0:
		for _, socket := range activated {
			p.logf("serving %v, from the service manager", socket.Addr())
		}
		s.list, s.extra = activated[:1], activated[1:]
	case runtime.GOOS == "linux" && p.Reuseport && p.CommandProducer != nil:
		// Such children may bind their own, and then no process would accept the connections that the kernel gave to ours.
		s.openLate = func() error { return s.openGroup(p.network(), addr, workers, true) }
		_, err = net.ResolveTCPAddr(p.network(), addr)
	case runtime.GOOS == "linux":
		// Workers that race for one queue get very uneven shares, so each has its own in both modes.
		err = s.openGroup(p.network(), addr, workers, p.Reuseport)
	case p.Reuseport:
		_, err = net.ResolveTCPAddr(p.network(), addr)
	default:
		err = s.add(net.Listen(p.network(), addr))
	}
	if err != nil {
		s.close()
		return nil, fmt.Errorf("brisk: prefork cannot listen: %w", err)
	}
	return s, nil
}

func (s *sockets) add(ln net.Listener, err error) error {
	if err == nil {
		s.list = append(s.list, ln.(socket))
	}
	return err
}

// of returns a worker's socket, or nil.
func (s *sockets) of(index int) syscall.Conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.openLate != nil {
		if s.openLate() != nil {
			s.closeAll()
			return nil // the worker tries by itself, and reports why that fails
		}
		s.openLate = nil
	}
	if len(s.list) == 0 {
		return nil
	}
	return s.list[index%len(s.list)]
}

// extraAt returns one of extra, or nil.
func (s *sockets) extraAt(n int) syscall.Conn {
	if n < 0 || n >= len(s.extra) {
		return nil
	}
	return s.extra[n]
}

func (s *sockets) close() {
	for _, socket := range s.extra {
		socket.Close()
	}
	_ = s.route(nil) // another program may go on with the port
	s.mu.Lock()
	defer s.mu.Unlock()
	s.openLate = nil
	s.closeAll()
}

func (s *sockets) closeAll() {
	for _, socket := range s.list {
		socket.Close()
	}
	s.list = nil
}
