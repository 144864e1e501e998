package serve

import (
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
)

// A Server holds what the connections of one server share. The zero value is ready to use.
type Server struct {
	clock      clock
	counters   counters
	workspaces sync.Pool
	streams    sync.Pool
	crowded    atomic.Bool            // more than fewConns are open
	shared     atomic.Pointer[Config] // of the latest ServeConn

	mu        sync.Mutex
	epoch     *epoch
	conns     *conn // a linked list
	open      int   // those in conns that were within the Concurrency limit
	refusing  int   // the others
	accepted  int64
	answered  int64 // requests on connections that have gone
	perIP     map[netip.Addr]int
	listeners []*listener
	upgrades  map[*upgrade]struct{}
	engines   []<-chan struct{} // each is closed when a listener's engine has stopped
	shutdowns int               // calls of Shutdown that are under way
}

// An epoch lasts from a server's start to its shutdown, after which it may start again.
type epoch struct {
	done     chan struct{}
	draining atomic.Bool
	overdue  atomic.Bool // Shutdown has given up, so nobody is left to end an event stream

	// bodiesLate is set when a Shutdown with no deadline has waited bodyGrace. A body under the default
	// timeout then gets no more time for its progress, or a trickle could hold that Shutdown for ever.
	bodiesLate atomic.Bool
}

// currentEpoch needs s.mu.
func (s *Server) currentEpoch() *epoch {
	if s.epoch == nil || s.epoch.draining.Load() && s.shutdowns == 0 {
		s.epoch = &epoch{done: make(chan struct{})}
	}
	return s.epoch
}

// portableConns holds conns that had a goroutine to themselves, which is done with them.
var portableConns = sync.Pool{New: func() any { return new(conn) }}

// ServeConn serves nc on the calling goroutine and closes it, unless it is hijacked. It does not keep cfg.
func (s *Server) ServeConn(nc net.Conn, cfg *Config) error {
	c := portableConns.Get().(*conn)
	if !s.admit(c, nc, s.share(cfg), nil) {
		nc.Close()
		return ErrConcurrencyLimit
	}
	c.Run()
	if c.mux != nil {
		return c.mux.result()
	}
	err := c.outcome
	c.recycle()
	return err
}

// share returns a lasting copy of cfg, the same one for as long as the settings don't change.
func (s *Server) share(cfg *Config) *Config {
	cfg.cleanName()
	shared := s.shared.Load()
	if shared == nil || *shared != *cfg {
		shared = new(*cfg)
		s.shared.Store(shared)
	}
	return shared
}

func (c *conn) recycle() {
	if !c.escaped.Load() {
		*c = conn{}
		portableConns.Put(c)
	}
}

// cleanName makes cfg.Name fit for a field value.
func (cfg *Config) cleanName() {
	for i := range len(cfg.Name) {
		if cfg.Name[i] < ' ' {
			cfg.Name = strings.Map(func(r rune) rune { return max(r, ' ') }, cfg.Name)
			return
		}
	}
}
