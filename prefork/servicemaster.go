package prefork

import (
	"cmp"
	"errors"
	"net"
	"os/signal"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"github.com/brisk/brisk/internal/preforkipc"
)

// A serviceMaster holds a Service's settings and sockets for its workers.
// Any goroutine may call its methods, but one at a time may call reload.
type serviceMaster struct {
	service Service
	size    int

	mu      sync.Mutex // guards the fields below; the lock of a sockets is taken under it
	current preforkipc.Settings
	bound   map[string]*sockets // by network and address; nil once the service has stopped
	routed  []int
	workers []*preforkipc.Worker
}

func (p *Prefork) runServiceMaster(service Service) error {
	signals := catchSignals()
	defer signal.Stop(signals)
	s := &serviceMaster{service: service, size: p.size(), bound: map[string]*sockets{}}
	defer s.close()
	if err := s.reload(); err != nil {
		return err
	}
	m := &master{Prefork: p, sockets: new(sockets), service: s}
	return m.supervise(s.size, system{route: m.router(s.route), stopListening: s.close, reloadInPlace: s.reload, signals: signals})
}

// reload keeps the old sockets beside the new until every worker has answered, so that it can go back.
func (s *serviceMaster) reload() error {
	old, wanted := s.settings().Data, map[string]bool{}
	var added []string
	data, err := s.service.Load(old, func(network, addr string) (net.Addr, error) {
		key := network + " " + addr
		local, isNew, err := s.bind(key, network, addr)
		if wanted[key] = true; isNew {
			added = append(added, key)
		}
		return local, err
	})
	if err == nil {
		if err = s.publish(data); err != nil {
			err = errors.Join(err, s.publish(old))
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, group := range s.bound {
		if err == nil && !wanted[key] || err != nil && slices.Contains(added, key) {
			group.close()
			delete(s.bound, key)
		}
	}
	return err
}

func (s *serviceMaster) bind(key, network, addr string) (local net.Addr, isNew bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bound == nil {
		return nil, false, net.ErrClosed
	}
	if group := s.bound[key]; group != nil {
		return group.list[0].Addr(), false, nil
	}
	group := new(sockets)
	if runtime.GOOS == "linux" {
		err = group.openGroup(network, addr, s.size, false)
	} else {
		err = group.add(net.Listen(network, addr))
	}
	if err != nil {
		group.close()
		return nil, false, err
	}
	_ = group.route(s.routed) // without it some connections wait for a worker's replacement
	s.bound[key] = group
	return group.list[0].Addr(), true, nil
}

// publish returns when every worker has applied data, or has failed to.
func (s *serviceMaster) publish(data []byte) (err error) {
	s.mu.Lock()
	s.current = preforkipc.Settings{Version: s.current.Version + 1, Data: data}
	version, workers := s.current.Version, slices.Clone(s.workers)
	s.mu.Unlock()
	results := make(chan error, len(workers))
	for _, w := range workers {
		go func() { results <- w.Apply(version) }()
	}
	for range workers {
		err = cmp.Or(err, <-results)
	}
	return err
}

// add must be called before the worker starts, or it could fetch settings that are replaced without its being told.
func (s *serviceMaster) add(w *preforkipc.Worker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.workers = append(slices.DeleteFunc(s.workers, (*preforkipc.Worker).Exited), w)
}

func (s *serviceMaster) settings() preforkipc.Settings {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

// socket returns a worker's socket, or nil.
func (s *serviceMaster) socket(key string, index int) syscall.Conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if group := s.bound[key]; group != nil {
		return group.of(index)
	}
	return nil
}

func (s *serviceMaster) route(indexes []int) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routed = indexes
	for _, group := range s.bound {
		err = cmp.Or(err, group.route(indexes))
	}
	return err
}

func (s *serviceMaster) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, group := range s.bound {
		group.close()
	}
	s.bound = nil
}
