// Package serve listens, admits and counts connections, gives each to the driver for its protocol, and shuts down.
// What happens to a request is decided in package exchange.
//
// It imports h1, h2, socket, exchange, engine and the packages below them.
package serve

import (
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/serve/h1"
	"github.com/brisk/brisk/internal/serve/h2"
)

// A Server holds what the connections of one server share. The zero value is ready, and safe for concurrent use.
// Its lock is taken before that of any connection.
type Server struct {
	shared     exchange.Shared
	workspaces h1.Pool
	streams    h2.Pool
	lastConfig atomic.Pointer[exchange.Config] // of the latest ServeConn

	mu        sync.Mutex // guards what follows
	lifetime  *exchange.Lifetime
	ticker    *time.Timer // advances the clock; nil while there is no connection
	conns     *conn       // a linked list
	open      int         // those in conns that were within the Concurrency limit
	refusing  int         // the others
	accepted  int64
	answered  int64 // requests on connections that have gone
	perIP     map[netip.Addr]int
	listeners []*listener
	engines   []<-chan struct{} // each is closed when a listener's engine has stopped
	shutdowns int               // calls of Shutdown that are under way
	final     bool              // it does not start again after a shutdown
}

// currentLifetime starts a new one after a shutdown. It needs s.mu.
func (s *Server) currentLifetime() *exchange.Lifetime {
	if s.lifetime == nil || s.lifetime.Draining() && s.shutdowns == 0 && !s.final {
		s.lifetime = exchange.NewLifetime()
	}
	return s.lifetime
}

// NeverRestart makes the next shutdown the last, even if nothing has been served: later listeners are closed at once.
func (s *Server) NeverRestart() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.final = true
	s.currentLifetime()
}

// ServeConn serves nc on the calling goroutine and closes it, unless it is hijacked. It does not keep cfg.
func (s *Server) ServeConn(nc net.Conn, cfg *exchange.Config) error {
	s.complete(cfg)
	kept := s.lastConfig.Load()
	if kept == nil || *kept != *cfg {
		kept = new(*cfg)
		s.shared.Budget.Configure(kept)
		s.lastConfig.Store(kept)
	}
	c := portableConns.Get().(*conn)
	if !s.admit(c, nc, kept, nil) {
		nc.Close()
		return exchange.ErrConcurrencyLimit
	}
	err := c.run()
	if running := c.http2.Load(); running != nil {
		return <-running.result
	}
	c.recycle()
	return err
}

// complete ties cfg to the server, and makes its Name fit for a field value.
func (s *Server) complete(cfg *exchange.Config) {
	cfg.Shared = &s.shared
	for i := range len(cfg.Name) {
		if cfg.Name[i] < ' ' {
			cfg.Name = strings.Map(func(r rune) rune { return max(r, ' ') }, cfg.Name)
			return
		}
	}
}

// runClock makes sure that the clock shows now, and ticks at the start of each second
// for as long as there are connections. It needs s.mu.
func (s *Server) runClock(now time.Time) {
	if s.ticker != nil && now.Unix() == s.shared.Clock.Load().At.Unix() {
		return
	}
	tick := exchange.NewTick(now)
	s.shared.Clock.Store(tick)
	s.ticker = time.AfterFunc(time.Second-time.Duration(now.Nanosecond()), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.shared.Clock.Load() != tick { // a new connection has advanced it already
			return
		}
		if s.ticker = nil; s.conns != nil {
			s.runClock(time.Now())
		}
	})
}
