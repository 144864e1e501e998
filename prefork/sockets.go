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

// sockets outlive the workers, so that no queued connection is reset when one of those goes.
// There is one for each worker, or one for all, or none if the workers must bind their own.
type sockets struct {
	mu      sync.Mutex
	list    []socket
	steered bool
	// displaced means that another program listened on the port first. Steering goes by a socket's
	// place on the port, which is then unknown, and changes when that program leaves.
	displaced bool
	// openLate, if set, opens them when the first worker asks.
	openLate func() error
}

func (p *Prefork) openSockets(addr string, workers int) (*sockets, error) {
	s := new(sockets)
	activated, err := activatedSocket(addr)
	switch {
	case err != nil:
	case activated != nil:
		p.logf("serving %v, from the service manager", activated.Addr())
		s.list = []socket{activated}
	case runtime.GOOS == "linux" && p.Reuseport && p.CommandProducer != nil:
		// Such children may bind their own, and then nobody would accept what the kernel gave to ours.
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

func (s *sockets) close() {
	_ = s.steer(nil) // another program may go on with the port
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
