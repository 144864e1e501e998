package client

import (
	"crypto/tls"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// fallbackPeriod is how long a host that has declined HTTP/2 is not offered it again.
const fallbackPeriod = 5 * time.Minute

// errUseHTTP1 sends a call on its way over HTTP/1.1.
var errUseHTTP1 = errors.New("brisk: the server wants HTTP/1.1")

// muxPool is the part of a pool that holds HTTP/2 connections, each in a slot. One is dialed at a time,
// since it may have room for every call that waits. The pool's lock guards all changes.
type muxPool struct {
	all      atomic.Pointer[[]*mux] // oldest first; replaced, never changed
	declined atomic.Int64           // the instant until which calls use HTTP/1.1

	dialing  bool // until the new connection has the server's settings
	newcomer *mux // that connection

	waiters queue[muxWaiter]
	waiting atomic.Int32 // waiters.len

	spareCalls sync.Pool // one for each host, because a channel must not leave its synctest bubble
}

// A muxWaiter is a call in the queue for a stream.
type muxWaiter struct {
	link      link[muxWaiter]
	grant     chan grant
	impatient bool // it waits for a dial, but no longer for other calls to end
}

// A grant is a reserved stream, an error, or else a slot to dial in.
type grant struct {
	mux     *mux
	err     error
	evicted *conn // had the slot, and is to be closed
}

func (p *muxPool) list() []*mux {
	if all := p.all.Load(); all != nil {
		return *all
	}
	return nil
}

// reserve prefers old connections, which lets spare ones expire.
func (p *muxPool) reserve() *mux {
	for _, m := range p.list() {
		if m.reserve() {
			return m
		}
	}
	return nil
}

func (p *muxPool) decline() { p.declined.Store(int64(after(fallbackPeriod))) }

func (p *muxPool) isDeclined() bool {
	until := instant(p.declined.Load())
	return until != 0 && now() < until
}

// acquireStream returns a connection with a stream reserved. With errUseHTTP1 it may return a new one of that protocol.
func (h *HostClient) acquireStream(call *call) (*mux, *conn, error) {
	p := &h.pool.muxes
	if p.isDeclined() {
		return nil, nil, errUseHTTP1
	}
	var g grant
	if p.waiting.Load() == 0 {
		g.mux = p.reserve()
	}
	if g.mux == nil {
		g = h.awaitGrant(call)
	}
	call.reused = g.mux != nil
	if g.mux != nil || g.err != nil {
		return g.mux, nil, g.err
	}
	if g.evicted != nil {
		g.evicted.close()
	}
	return h.dialMux(call)
}

func (h *HostClient) awaitGrant(call *call) grant {
	p := &h.pool
	w := &muxWaiter{grant: make(chan grant, 1), impatient: h.MaxConnWaitTimeout <= 0}
	var patience <-chan time.Time
	if !w.impatient {
		patience = time.After(h.MaxConnWaitTimeout)
	}
	p.mu.Lock()
	p.muxes.waiters.push(&w.link, w)
	p.muxes.waiting.Add(1)
	h.admitStreams()
	if w.link.member != nil && !p.muxes.dialing {
		p.stats.Waits++
	}
	p.mu.Unlock()

	for expiry := call.expiry(); ; {
		select {
		case g := <-w.grant:
			return g
		case <-patience:
			p.mu.Lock()
			w.impatient = true
			h.admitStreams()
			p.mu.Unlock()
		case <-expiry:
			h.withdraw(w)
			return grant{err: ErrTimeout}
		case <-call.done:
			h.withdraw(w)
			return grant{err: call.ctx.Err()}
		}
	}
}

// withdraw takes w out of the queue, or gives back what it has been granted.
func (h *HostClient) withdraw(w *muxWaiter) {
	p := &h.pool
	p.mu.Lock()
	if w.link.member != nil {
		p.muxes.answer(w, grant{err: ErrTimeout})
	}
	p.mu.Unlock()
	switch g := <-w.grant; {
	case g.mux != nil:
		g.mux.unreserve()
	case g.err == nil:
		if g.evicted != nil {
			g.evicted.close()
		}
		h.freeSlot()
		h.endDial(nil, nil)
	}
}

func (p *muxPool) answer(w *muxWaiter, g grant) {
	p.waiters.remove(&w.link)
	p.waiting.Add(-1)
	w.grant <- g
}

// admitStreams serves the waiting calls in order, as far as it can. It needs the pool's lock.
func (h *HostClient) admitStreams() {
	for p := &h.pool.muxes; p.waiters.len > 0; {
		w := p.waiters.first.member
		g, ok := h.nextGrant(w.impatient)
		if !ok {
			return
		}
		p.answer(w, g)
	}
}

func (h *HostClient) nextGrant(impatient bool) (g grant, ok bool) {
	p := &h.pool
	if p.muxes.isDeclined() {
		return grant{err: errUseHTTP1}, true
	}
	g.mux = p.muxes.reserve()
	if g.mux != nil || p.muxes.dialing {
		return g, g.mux != nil
	}
	switch census := p.muxes.census(); {
	case census.barred:
		return grant{err: ErrNoFreeConns}, impatient
	case p.stats.Open-census.draining < h.maxConns():
		p.stats.Open++
	case p.idle.len > 0:
		g.evicted = p.idle.pop()
	case p.muxes.declined.Load() != 0 && len(p.muxes.list()) == 0:
		return grant{err: errUseHTTP1}, true // HTTP/1.1 has every slot, so the new offer has to wait
	default:
		return grant{err: ErrNoFreeConns}, impatient
	}
	p.muxes.dialing = true
	return g, true
}

// dialMux fills the slot that the caller holds.
func (h *HostClient) dialMux(call *call) (m *mux, c *conn, err error) {
	var shared error
	defer func() { h.endDial(m, shared) }()
	call.offersHTTP2 = true
	c, err = h.connect(call)
	call.offersHTTP2 = false
	switch {
	case err != nil:
		if call.ended() == nil {
			shared = err
		}
		return nil, nil, err
	case h.IsTLS && !choseHTTP2(c):
		h.pool.muxes.decline()
		return nil, c, errUseHTTP1
	}
	return newMux(c), nil, nil
}

func choseHTTP2(c *conn) bool {
	secure, ok := c.net.(interface{ ConnectionState() tls.ConnectionState })
	return ok && secure.ConnectionState().NegotiatedProtocol == "h2"
}

// endDial adds m to the pool and starts it. Without one, the waiting calls fail with err, or else the next may dial.
func (h *HostClient) endDial(m *mux, err error) {
	p := &h.pool
	p.mu.Lock()
	if m == nil {
		p.muxes.settleDial(err)
		h.admitStreams()
		p.mu.Unlock()
		return
	}
	all := append(slices.Clone(p.muxes.list()), m)
	p.muxes.all.Store(&all)
	p.muxes.newcomer = m
	p.mu.Unlock()
	go m.readLoop()
	go m.writeLoop()
}

func (p *muxPool) settleDial(err error) {
	p.dialing, p.newcomer = false, nil
	for err != nil && p.waiters.len > 0 {
		p.answer(p.waiters.first.member, grant{err: err})
	}
}

// A census is the state of a pool's HTTP/2 connections.
type census struct {
	idle, draining int
	reuses         uint64
	barred         bool // a server allows no streams for now, and would allow none on another connection
}

func (p *muxPool) census() (c census) {
	for _, m := range p.list() {
		m.mu.Lock()
		if m.draining {
			c.draining++
		} else if m.load() == 0 {
			c.idle++
		}
		c.reuses += m.reuses
		c.barred = c.barred || !m.draining && m.wire.Peer.MaxStreams == 0
		m.mu.Unlock()
	}
	return c
}
