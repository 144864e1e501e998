package serve

import (
	"net"
	"net/netip"

	"github.com/brisk/brisk/internal/exchange"
)

// maxRefusals is how many connections over a limit are being told so at a time. Further ones are just closed.
const maxRefusals = 1024

// fewConns is how many connections can each keep a workspace without crowding the cache.
const fewConns = 32

// admit enters c in the server's list, as part of the given lifetime or else of the current one.
// If it reports false there is no room even to refuse c, and the caller must close it.
func (s *Server) admit(c *conn, nc net.Conn, cfg *exchange.Config, lifetime *exchange.Lifetime) bool {
	c.server, c.Pool = s, &s.workspaces
	c.Open(nc, cfg, lifetime)
	switch nc.(type) {
	case *net.TCPConn, *net.UnixConn:
		c.Plain = true
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.accepted++
	c.overLimit = s.open >= cfg.Concurrency
	if c.overLimit {
		s.shared.Count.RejectedConcurrency.Add(1)
		if s.refusing >= maxRefusals {
			return false
		}
		s.refusing++
	} else {
		s.addOpen(1)
	}
	if lifetime == nil {
		c.Lifetime = s.currentLifetime()
	}
	c.next = s.conns
	if c.next != nil {
		c.next.previous = c
	}
	s.conns = c
	s.runClock(c.Since)
	return true
}

// addOpen needs s.mu.
func (s *Server) addOpen(n int) {
	s.open += n
	if crowded := s.open > fewConns; crowded != s.workspaces.Crowded.Load() {
		s.workspaces.Crowded.Store(crowded)
	}
}

// admitAddress counts c against its address. It runs on c's goroutine, because RemoteAddr may block.
func (s *Server) admitAddress(c *conn) error {
	tcp, ok := c.Net.RemoteAddr().(*net.TCPAddr)
	if !ok {
		return nil
	}
	address := tcp.AddrPort().Addr().Unmap()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.perIP[address] >= c.Config.MaxConnsPerIP {
		s.shared.Count.RejectedPerIP.Add(1)
		if !c.overLimit {
			c.overLimit, s.refusing = true, s.refusing+1
			s.addOpen(-1)
		}
		c.Failed = s.refusing > maxRefusals // which closes it without an answer
		return exchange.ErrPerIPConnLimit
	}
	if s.perIP == nil {
		s.perIP = map[netip.Addr]int{}
	}
	c.address = address
	if address.IsValid() {
		s.perIP[address]++
	}
	return nil
}

// dismiss undoes admit.
func (s *Server) dismiss(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.overLimit {
		s.refusing--
	} else {
		s.addOpen(-1)
	}
	if c.address.IsValid() {
		s.perIP[c.address]--
		if s.perIP[c.address] == 0 {
			delete(s.perIP, c.address)
		}
	}
	if c.previous != nil {
		c.previous.next = c.next
	} else {
		s.conns = c.next
	}
	if c.next != nil {
		c.next.previous = c.previous
	}
	c.previous, c.next = nil, nil
	s.answered += int64(c.Requests.Load())
}
