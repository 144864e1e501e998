package serve

import (
	"slices"
	"time"

	"github.com/brisk/brisk/internal/serve/socket"
)

// Close closes the listeners and then the connections. It waits for no handler.
func (s *Server) Close() error {
	d := shutdown{server: s}
	err := d.begin()
	defer d.end()
	for s.isStillAccepting() {
		time.Sleep(firstShutdownPoll)
	}
	s.CloseConns()
	return err
}

func (s *Server) isStillAccepting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.listeners, func(l *listener) bool { return l.lifetime.Draining() })
}

// CloseConns closes every connection but the hijacked ones.
func (s *Server) CloseConns() {
	for _, c := range s.connsIn(socket.New, socket.Idle, socket.Evicted, socket.Waiting, socket.Active) {
		c.Cut()
	}
}

// CloseIdleConns closes the connections that are between requests.
func (s *Server) CloseIdleConns() {
	for _, c := range s.connsIn(socket.Idle) {
		if running := c.multiplexer(); running != nil {
			running.Drain()
		} else {
			c.Evict(socket.Idle)
		}
	}
}

// connsIn returns the connections that are in one of the phases. They will not be reused.
func (s *Server) connsIn(phases ...uint32) (conns []*conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := s.conns; c != nil; c = c.next {
		if slices.Contains(phases, c.Phase.Load()) {
			c.Shared.Store(true)
			conns = append(conns, c)
		}
	}
	return conns
}
