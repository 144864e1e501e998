package engine

import (
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A group is the loops that serve one listener. It stops when the listener and all its sockets have gone.
type group struct {
	options    Options
	addr       net.Addr
	loops      []*loop
	alarm      monitorAlarm
	users      atomic.Int64 // the listener and each socket
	goroutines sync.WaitGroup
	unused     chan struct{} // closed when there are no users left
	stopped    chan struct{} // closed when every descriptor and goroutine is gone
}

func newGroup(addr net.Addr, options Options) (*group, error) {
	g := &group{options: options, addr: addr, unused: make(chan struct{}), stopped: make(chan struct{})}
	g.users.Store(1)
	g.alarm.init()
	for range runtime.GOMAXPROCS(0) {
		epoll, err := newEpoll()
		if err != nil {
			g.stop()
			return nil, err
		}
		l := &loop{group: g, epoll: epoll}
		g.loops = append(g.loops, l)
		g.goroutines.Go(l.poll)
	}
	go g.supervise()
	return g, nil
}

func (g *group) release() {
	if g.users.Add(-1) == 0 {
		close(g.unused)
	}
}

func (g *group) supervise() {
	ticker := time.NewTicker(min(g.options.Sweep, g.options.WorkerIdle))
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			for _, l := range g.loops {
				l.sweep()
				l.dismissWorkers(now() - int64(g.options.WorkerIdle))
			}
		case <-g.unused:
			g.stop()
			return
		}
	}
}

func (g *group) stop() {
	for _, l := range g.loops {
		l.stop()
	}
	g.goroutines.Wait()
	close(g.stopped)
}
