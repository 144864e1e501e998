package serve

import "sync/atomic"

// Stats is a snapshot of a server's counts. The root's Stats, to which it converts, documents them.
type Stats struct {
	NewConns, ActiveConns, IdleConns int64
	EngineConns, PortableConns       int64

	AcceptedConns, HijackedConns, Requests, HandOffs, Panics int64

	RejectedConcurrency, RejectedPerIP, RejectedHandshake                 int64
	RejectedMalformed, RejectedHeaderSize, RejectedBodySize               int64
	RejectedMethod, RejectedTimeout, RejectedExpectation, RejectedStorage int64
}

// counters counts what is rare enough to share a cache line. Each connection counts its own requests.
type counters struct {
	hijacked, handOffs, panics                                            atomic.Int64
	rejectedConcurrency, rejectedPerIP, rejectedHandshake                 atomic.Int64
	rejectedMalformed, rejectedHeaderSize, rejectedBodySize               atomic.Int64
	rejectedMethod, rejectedTimeout, rejectedExpectation, rejectedStorage atomic.Int64
}

// Stats takes time in proportion to the number of open connections.
func (s *Server) Stats() Stats {
	count := &s.counters
	stats := Stats{
		HijackedConns:       count.hijacked.Load(),
		HandOffs:            count.handOffs.Load(),
		Panics:              count.panics.Load(),
		RejectedConcurrency: count.rejectedConcurrency.Load(),
		RejectedPerIP:       count.rejectedPerIP.Load(),
		RejectedHandshake:   count.rejectedHandshake.Load(),
		RejectedMalformed:   count.rejectedMalformed.Load(),
		RejectedHeaderSize:  count.rejectedHeaderSize.Load(),
		RejectedBodySize:    count.rejectedBodySize.Load(),
		RejectedMethod:      count.rejectedMethod.Load(),
		RejectedTimeout:     count.rejectedTimeout.Load(),
		RejectedExpectation: count.rejectedExpectation.Load(),
		RejectedStorage:     count.rejectedStorage.Load(),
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
	stats.Requests += int64(c.requests.Load())
	switch c.phase.Load() {
	case phaseNew:
		stats.NewConns++
	case phaseIdle, phaseEvicted:
		stats.IdleConns++
	default:
		stats.ActiveConns++
	}
	if c.onEngine() {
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
func (s *Server) RefusedConns() int64 { return s.counters.rejectedConcurrency.Load() }
