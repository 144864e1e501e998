package client

import (
	"sync"
	"time"

	"github.com/brisk/brisk/internal/positive"
)

const (
	// DefaultMaxConnsPerHost is the most connections to one host, unless a client says otherwise.
	DefaultMaxConnsPerHost = 512

	// DefaultMaxIdleConnDuration is how long an unused connection is kept, unless a client says otherwise.
	DefaultMaxIdleConnDuration = 10 * time.Second
)

// ConnPoolStrategyType says which idle connection a call takes.
type ConnPoolStrategyType int

const (
	// FIFO takes the connection that has been idle longest, which spreads calls over all of them.
	FIFO ConnPoolStrategyType = iota
	// LIFO takes the connection that was used last, which lets spare ones expire.
	LIFO
)

// PoolStats describes a client's connections at one moment.
type PoolStats struct {
	Open    int // connections in use, idle or being dialed
	Idle    int // connections ready for a call
	Waiting int // calls that wait for a connection

	// Totals since the client was made.
	Dials      uint64 // connections made
	DialErrors uint64 // dials and handshakes that failed
	Reuses     uint64 // times that a call was given an existing connection
	Stale      uint64 // of those, connections that turned out to be closed before anything was sent
	Waits      uint64 // times that a call had to wait
}

func (s *PoolStats) add(other PoolStats) {
	s.Open += other.Open
	s.Idle += other.Idle
	s.Waiting += other.Waiting
	s.Dials += other.Dials
	s.DialErrors += other.DialErrors
	s.Reuses += other.Reuses
	s.Stale += other.Stale
	s.Waits += other.Waits
}

// A pool has a slot for each connection that a host may have. A call that holds a slot either has
// its connection or may dial one. Slots go to waiting calls in the order in which they came.
//
// Any goroutine may use it. mu is taken before the lock of an http2Conn, and no connection is dialed or closed under it.
type pool struct {
	mu      sync.Mutex  // guards all but spareWaiters, and HostClient.MaxConns
	idle    queue[conn] // longest idle first
	waiters queue[waiter]
	stats   PoolStats // Open counts the slots that are taken

	http2 http2Pool

	sweeper  *time.Timer // closes idle connections
	sweeping bool        // sweeper is set

	spareWaiters sync.Pool
}

// A waiter is a call in the queue for a slot.
type waiter struct {
	link  link[waiter]
	slot  chan *conn // nil is an empty slot
	timer *time.Timer
}

// takeSlot returns an idle connection, or nil and the right to dial.
func (h *HostClient) takeSlot(call *call) (*conn, error) {
	p := &h.pool
	next := &p.idle.first
	if h.ConnPoolStrategy == LIFO {
		next = &p.idle.last
	} else if h.ConnPoolStrategy != FIFO {
		return nil, ErrConnPoolStrategyNotImpl
	}

	p.mu.Lock()
	c := p.idle.remove(*next)
	switch {
	case c != nil:
		p.stats.Reuses++
	case p.stats.Open < h.maxConns():
		p.stats.Open++
	case h.MaxConnWaitTimeout > 0:
		return h.waitAndUnlock(call)
	default:
		p.mu.Unlock()
		return nil, ErrNoFreeConns
	}
	p.mu.Unlock()
	return c, nil
}

// maxConns needs the pool's lock.
func (h *HostClient) maxConns() int { return positive.Or(h.MaxConns, DefaultMaxConnsPerHost) }

// waitAndUnlock queues the call for a slot. It is entered with the pool's lock.
func (h *HostClient) waitAndUnlock(call *call) (*conn, error) {
	p := &h.pool
	w, ok := p.spareWaiters.Get().(*waiter)
	if !ok {
		w = &waiter{slot: make(chan *conn, 1), timer: time.NewTimer(time.Hour)}
	}
	defer p.spareWaiters.Put(w)
	p.waiters.push(&w.link, w)
	p.stats.Waits++
	p.mu.Unlock()

	timeout, err := h.MaxConnWaitTimeout, ErrNoFreeConns
	if left := call.deadline.left(); left > 0 && left < timeout {
		timeout, err = left, ErrTimeout
	}
	w.timer.Reset(timeout)
	defer w.timer.Stop()
	select {
	case c := <-w.slot:
		return c, nil
	case <-w.timer.C:
	case <-call.done:
		err = call.ctx.Err()
	}

	p.mu.Lock()
	served := w.link.member == nil
	if !served {
		p.waiters.remove(&w.link)
	}
	p.mu.Unlock()
	if !served {
		return nil, err
	}
	if c := <-w.slot; c != nil { // the slot came as the wait ended, so pass it on
		h.keep(c)
	} else {
		h.freeSlot()
	}
	return nil, err
}

// keep returns a connection, which is ready for another request, to the pool.
func (h *HostClient) keep(c *conn) {
	p := &h.pool
	c.lastUse, c.reused = h.clock.now(true), true
	p.mu.Lock()
	switch {
	case p.stats.Open > h.maxConns():
		p.mu.Unlock()
		h.discard(c)
		return
	case p.waiters.len > 0:
		p.stats.Reuses++
		p.waiters.pop().slot <- c
	default:
		p.idle.push(&c.link, c)
		if !p.sweeping {
			h.sweepAfter(h.maxIdle())
		}
	}
	p.mu.Unlock()
}

// discard closes a connection and gives up its slot.
func (h *HostClient) discard(c *conn) {
	c.close()
	h.freeSlot()
}

func (h *HostClient) freeSlot() {
	p := &h.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stats.Open--
	h.admitWaiters()
}

// admitWaiters gives free slots to waiting calls. It needs the pool's lock.
func (h *HostClient) admitWaiters() {
	for p := &h.pool; p.waiters.len > 0 && p.stats.Open < h.maxConns(); p.stats.Open++ {
		p.waiters.pop().slot <- nil
	}
	h.admitStreams()
}

// count adds one to a total in p.stats.
func (p *pool) count(total *uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*total++
}

func (h *HostClient) maxIdle() time.Duration {
	return positive.Or(h.MaxIdleConnDuration, DefaultMaxIdleConnDuration)
}

// sweepAfter needs the pool's lock.
func (h *HostClient) sweepAfter(d time.Duration) {
	p := &h.pool
	p.sweeping = true
	if p.sweeper == nil {
		p.sweeper = time.AfterFunc(d, func() { h.closeIdle(h.maxIdle()) })
	} else {
		p.sweeper.Reset(d)
	}
}

// closeIdle closes the connections that have been idle for at least age, and plans the next sweep if any are left.
func (h *HostClient) closeIdle(age time.Duration) {
	p := &h.pool
	var expired []*conn
	p.mu.Lock()
	t := now()
	for p.idle.len > 0 && t.since(p.idle.first.member.lastUse) >= age {
		expired = append(expired, p.idle.pop())
	}
	p.stats.Open -= len(expired)
	h.admitStreams()
	if p.idle.len > 0 {
		h.sweepAfter(max(h.maxIdle()-t.since(p.idle.first.member.lastUse), h.maxIdle()/16))
	} else if p.sweeping {
		p.sweeping = false
		p.sweeper.Stop()
	}
	p.mu.Unlock()
	for _, c := range expired {
		c.close()
	}
}

// CloseIdleConnections closes the connections that no call is using.
func (h *HostClient) CloseIdleConnections() {
	h.closeIdle(0)
	h.closeIdleHTTP2()
}

// SetMaxConns changes MaxConns while the client is in use. Connections over the limit close as their calls end.
func (h *HostClient) SetMaxConns(newMaxConns int) {
	h.pool.mu.Lock()
	h.MaxConns = newMaxConns
	h.admitWaiters()
	limit := h.maxConns()
	h.pool.mu.Unlock()
	h.drainHTTP2Over(limit)
}

// PoolStats describes the client's connections.
func (h *HostClient) PoolStats() PoolStats {
	p := &h.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	stats, shared := p.stats, p.http2.summary()
	stats.Idle, stats.Waiting = p.idle.len+shared.idle, p.waiters.len+p.http2.waiters.len
	stats.Reuses += shared.reuses
	return stats
}

// ConnsCount returns how many connections are in use, idle or being dialed.
func (h *HostClient) ConnsCount() int { return h.PoolStats().Open }

// IdleConnsCount returns how many connections are idle.
func (h *HostClient) IdleConnsCount() int { return h.PoolStats().Idle }
