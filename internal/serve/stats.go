package serve

import "github.com/brisk/brisk/internal/serve/socket"

// Stats is a snapshot of a server's counts. The root's Stats, to which it converts, documents them.
type Stats struct {
	NewConns, ActiveConns, IdleConns int64
	EngineConns, PortableConns       int64
	BufferedBytes                    int64

	AcceptedConns, HijackedConns, Requests, HandOffs, Panics int64

	RejectedConcurrency, RejectedPerIP, RejectedHandshake                 int64
	RejectedMalformed, RejectedHeaderSize, RejectedBodySize               int64
	RejectedMethod, RejectedTimeout, RejectedExpectation, RejectedStorage int64
	RejectedMemory, RejectedQueueWait, RejectedInFlight                   int64
}

// Stats takes time in proportion to the number of open connections.
func (s *Server) Stats() Stats {
	count := &s.shared.Count
	stats := Stats{
		BufferedBytes:       s.shared.Budget.Used(),
		RejectedMemory:      count.RejectedMemory.Load(),
		RejectedQueueWait:   count.RejectedQueueWait.Load(),
		RejectedInFlight:    count.RejectedInFlight.Load(),
		HijackedConns:       count.Hijacked.Load(),
		HandOffs:            count.HandOffs.Load(),
		Panics:              count.Panics.Load(),
		RejectedConcurrency: count.RejectedConcurrency.Load(),
		RejectedPerIP:       count.RejectedPerIP.Load(),
		RejectedHandshake:   count.RejectedHandshake.Load(),
		RejectedMalformed:   count.RejectedMalformed.Load(),
		RejectedHeaderSize:  count.RejectedHeaderSize.Load(),
		RejectedBodySize:    count.RejectedBodySize.Load(),
		RejectedMethod:      count.RejectedMethod.Load(),
		RejectedTimeout:     count.RejectedTimeout.Load(),
		RejectedExpectation: count.RejectedExpectation.Load(),
		RejectedStorage:     count.RejectedStorage.Load(),
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	stats.AcceptedConns, stats.Requests = s.accepted, s.answered
	for c := s.conns; c != nil; c = c.next {
		if !c.overLimit {
			stats.add(c)
		}
	}
	return stats
}

func (stats *Stats) add(c *conn) {
	stats.Requests += int64(c.Requests.Load())
	switch c.Phase.Load() {
	case socket.Hijacked:
		return
	case socket.New:
		stats.NewConns++
	case socket.Idle, socket.Evicted:
		stats.IdleConns++
	default:
		stats.ActiveConns++
	}
	if c.OnEngine() {
		stats.EngineConns++
	} else {
		stats.PortableConns++
	}
}

// OpenConns returns the number of connections being served.
func (s *Server) OpenConns() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.open
}

// RefusedConns returns the number of connections that were over the Concurrency limit.
func (s *Server) RefusedConns() int64 { return s.shared.Count.RejectedConcurrency.Load() }
