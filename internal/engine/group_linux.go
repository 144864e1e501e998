package engine

import (
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// clockStep is how often a group's coarse clock is set, which spares most writes a look at the real one.
const clockStep = 500 * time.Millisecond

// exitTime is how long a group that stops waits for its goroutines.
const exitTime = 100 * time.Millisecond

// A group is the loops that serve one listener. It stops when the listener and all its sockets have gone.
// Only its atomic fields change.
type group struct {
	options    Options
	addr       net.Addr
	loops      []*loop
	alarm      monitorAlarm
	sweeps     sweepTicker
	clock      atomic.Int64 // coarse: a recent result of now
	users      atomic.Int64 // the listener and each socket
	goroutines sync.WaitGroup
	unused     chan struct{} // closed when there are no users left
	stopped    chan struct{} // closed when every descriptor and goroutine is gone
}

func newGroup(addr net.Addr, options Options) (*group, error) {
	g := &group{options: options, addr: addr, unused: make(chan struct{}), stopped: make(chan struct{})}
	g.users.Store(1)
	g.alarm.init()
	g.clock.Store(now())
	for range runtime.GOMAXPROCS(0) {
		l, err := newLoop(g)
		if err != nil {
			g.stop()
			return nil, err
		}
		g.loops = append(g.loops, l)
		g.goroutines.Go(l.poll)
	}
	g.sweeps.init(min(options.Sweep, options.WorkerIdle))
	go g.supervise()
	return g, nil
}

func (g *group) release() {
	if g.users.Add(-1) == 0 {
		close(g.unused)
	}
}

func (g *group) supervise() {
	clock, sweeps := time.NewTicker(clockStep), g.sweeps.Ticker
	defer clock.Stop()
	defer sweeps.Stop()
	for {
		select {
		case <-clock.C:
			g.clock.Store(now())
		case <-sweeps.C:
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
	// A session that has detached its connection may keep its goroutine for good.
	stopped := sync.OnceFunc(func() { close(g.stopped) })
	defer time.AfterFunc(exitTime, stopped).Stop()
	g.goroutines.Wait()
	stopped()
}
