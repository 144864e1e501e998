package client

import (
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// fallbackPeriod is how long a host that has declined HTTP/2 is not offered it again.
const fallbackPeriod = 5 * time.Minute

// errUseHTTP1 sends a call on its way over HTTP/1.1.
var errUseHTTP1 = errors.New("brisk: the server wants HTTP/1.1")

// http2Pool is the part of a pool that holds HTTP/2 connections, each in a slot. One is dialed at a time,
// since it may have room for every call that waits. pool.mu guards all changes, and the atomic fields may be read
// without it. Of its methods, answer and finishDial need that lock; reserve and summary take those of the connections.
type http2Pool struct {
	all      atomic.Pointer[[]*http2Conn] // oldest first; replaced, never changed
	declined atomic.Int64                 // the instant until which calls use HTTP/1.1

	dialing bool       // until the new connection has the server's settings
	pending *http2Conn // that connection

	waiters queue[streamWaiter]
	waiting atomic.Int32 // waiters.len

	spareCalls sync.Pool // one for each host, because a channel must not leave its synctest bubble
}

// A streamWaiter is a call in the queue for a stream.
type streamWaiter struct {
	link     link[streamWaiter]
	grant    chan grant
	timedOut bool // MaxConnWaitTimeout is over: it still waits for a dial, but not for other calls to end
}

// A grant is what a waiter gets: a reserved stream, an error, or else a slot in which to dial.
type grant struct {
	h2      *http2Conn
	err     error
	evicted *conn // an idle HTTP/1 connection that had the slot, for the waiter to close
}

func (p *http2Pool) list() []*http2Conn {
	if all := p.all.Load(); all != nil {
		return *all
	}
	return nil
}

// reserve prefers old connections, which lets spare ones expire.
func (p *http2Pool) reserve() *http2Conn {
	for _, h2 := range p.list() {
		if h2.reserve() {
			return h2
		}
	}
	return nil
}

func (p *http2Pool) decline() { p.declined.Store(int64(after(fallbackPeriod))) }

func (p *http2Pool) isDeclined() bool {
	until := instant(p.declined.Load())
	return until != 0 && now() < until
}

// acquireStream returns a connection with a stream reserved. With errUseHTTP1 it may return a new one of that protocol.
func (h *HostClient) acquireStream(call *call) (*http2Conn, *conn, error) {
	p := &h.pool.http2
	if p.isDeclined() {
		return nil, nil, errUseHTTP1
	}
	var g grant
	if p.waiting.Load() == 0 {
		g.h2 = p.reserve()
	}
	if g.h2 == nil {
		g = h.awaitGrant(call)
	}
	call.reused = g.h2 != nil
	if g.h2 != nil || g.err != nil {
		return g.h2, nil, g.err
	}
	if g.evicted != nil {
		g.evicted.close()
	}
	return h.dialHTTP2(call)
}

func (h *HostClient) awaitGrant(call *call) grant {
	p := &h.pool
	w := &streamWaiter{grant: make(chan grant, 1), timedOut: h.MaxConnWaitTimeout <= 0}
	var timeout <-chan time.Time
	if !w.timedOut {
		timeout = time.After(h.MaxConnWaitTimeout)
	}
	p.mu.Lock()
	p.http2.waiters.push(&w.link, w)
	p.http2.waiting.Add(1)
	h.admitStreams()
	if w.link.member != nil && !p.http2.dialing {
		p.stats.Waits++
	}
	p.mu.Unlock()

	for expiry := call.expiry(); ; {
		select {
		case g := <-w.grant:
			return g
		case <-timeout:
			p.mu.Lock()
			w.timedOut = true
			h.admitStreams()
			p.mu.Unlock()
		case <-expiry:
			h.cancelWait(w)
			return grant{err: ErrTimeout}
		case <-call.done:
			h.cancelWait(w)
			return grant{err: call.ctx.Err()}
		}
	}
}

// cancelWait takes w out of the queue, or gives back what it has been granted.
func (h *HostClient) cancelWait(w *streamWaiter) {
	p := &h.pool
	p.mu.Lock()
	if w.link.member != nil {
		p.http2.answer(w, grant{err: ErrTimeout})
	}
	p.mu.Unlock()
	switch g := <-w.grant; {
	case g.h2 != nil:
		g.h2.unreserve()
	case g.err == nil:
		if g.evicted != nil {
			g.evicted.close()
		}
		h.freeSlot()
		h.endDial(nil, nil)
	}
}

func (p *http2Pool) answer(w *streamWaiter, g grant) {
	p.waiters.remove(&w.link)
	p.waiting.Add(-1)
	w.grant <- g
}

// admitStreams serves the waiting calls in order, as far as it can. It needs the pool's lock.
func (h *HostClient) admitStreams() {
	for p := &h.pool.http2; p.waiters.len > 0; {
		w := p.waiters.first.member
		g, ok := h.nextGrant(w.timedOut)
		if !ok {
			return
		}
		p.answer(w, g)
	}
}

// nextGrant returns what the first waiter gets, or false if it has to wait on. It needs the pool's lock.
func (h *HostClient) nextGrant(timedOut bool) (g grant, ok bool) {
	p := &h.pool
	if p.http2.isDeclined() {
		return grant{err: errUseHTTP1}, true
	}
	g.h2 = p.http2.reserve()
	if g.h2 != nil || p.http2.dialing {
		return g, g.h2 != nil
	}
	switch summary := p.http2.summary(); {
	case summary.noStreams:
		return grant{err: ErrNoFreeConns}, timedOut
	case p.stats.Open-summary.draining < h.maxConns():
		p.stats.Open++
	case p.idle.len > 0:
		g.evicted = p.idle.pop()
	case p.http2.declined.Load() != 0 && len(p.http2.list()) == 0:
		return grant{err: errUseHTTP1}, true // HTTP/1.1 has every slot, so the new offer of HTTP/2 has to wait
	default:
		return grant{err: ErrNoFreeConns}, timedOut
	}
	p.http2.dialing = true
	return g, true
}

// dialHTTP2 fills the slot that the caller holds.
func (h *HostClient) dialHTTP2(call *call) (h2 *http2Conn, c *conn, err error) {
	var shared error // for the waiting calls, unless the dial failed only because this call ended
	defer func() { h.endDial(h2, shared) }()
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
		h.pool.http2.decline()
		return nil, c, errUseHTTP1
	}
	return newHTTP2Conn(c), nil, nil
}

func choseHTTP2(c *conn) bool {
	secure, ok := c.net.(interface{ ConnectionState() tls.ConnectionState })
	return ok && secure.ConnectionState().NegotiatedProtocol == "h2"
}

// endDial adds h2 to the pool and starts it. Without one, the waiting calls fail with err, or else the next may dial.
func (h *HostClient) endDial(h2 *http2Conn, err error) {
	p := &h.pool
	p.mu.Lock()
	if h2 == nil {
		p.http2.finishDial(err)
		h.admitStreams()
		p.mu.Unlock()
		return
	}
	all := append(slices.Clone(p.http2.list()), h2)
	p.http2.all.Store(&all)
	p.http2.pending = h2
	p.mu.Unlock()
	go h2.readLoop()
	go h2.writeLoop()
}

// finishDial allows the next dial, and fails the waiting calls with err unless that is nil.
func (p *http2Pool) finishDial(err error) {
	p.dialing, p.pending = false, nil
	for err != nil && p.waiters.len > 0 {
		p.answer(p.waiters.first.member, grant{err: err})
	}
}

// A summary is the state of a pool's HTTP/2 connections.
type summary struct {
	idle, draining int
	reuses         uint64
	noStreams      bool // a server allows no streams for now, and would allow none on another connection
}

func (p *http2Pool) summary() (c summary) {
	for _, h2 := range p.list() {
		h2.mu.Lock()
		if h2.draining {
			c.draining++
		} else if h2.load() == 0 {
			c.idle++
		}
		c.reuses += h2.reuses
		c.noStreams = c.noStreams || !h2.draining && h2.wire.Peer.MaxStreams == 0
		h2.mu.Unlock()
	}
	return c
}

// updateHTTP2Pool frees the slots of connections that have closed, and serves the calls that wait.
func (h *HostClient) updateHTTP2Pool() {
	p := &h.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, h2 := range p.http2.list() {
		h2.mu.Lock()
		greeted, err, reuses := h2.wire.Greeted(), h2.err, h2.reuses
		h2.mu.Unlock()
		if h2 == p.http2.pending && (greeted || err == net.ErrClosed) {
			p.http2.finishDial(nil)
		} else if h2 == p.http2.pending && err != nil {
			p.http2.finishDial(dialError(h2.conn.addr, err))
		}
		if err != nil {
			rest := slices.DeleteFunc(slices.Clone(p.http2.list()), func(other *http2Conn) bool { return other == h2 })
			p.http2.all.Store(&rest)
			p.stats.Open--
			p.stats.Reuses += reuses
		}
	}
	h.admitWaiters()
}

// closeIdleHTTP2 closes the HTTP/2 connections that no call is using.
func (h *HostClient) closeIdleHTTP2() {
	for _, h2 := range h.pool.http2.list() {
		h2.mu.Lock()
		if h2.load() == 0 {
			h2.drain()
		}
		h2.unlock()
	}
}

// drainHTTP2Over lets the HTTP/2 connections beyond the first n close as their calls end.
func (h *HostClient) drainHTTP2Over(n int) {
	for _, h2 := range h.pool.http2.list() {
		h2.mu.Lock()
		if !h2.draining {
			n--
			if n < 0 {
				h2.drain()
			}
		}
		h2.unlock()
	}
}

// makeRoomForHTTP1 keeps idle HTTP/2 connections from holding every slot.
func (h *HostClient) makeRoomForHTTP1() {
	p := &h.pool
	if len(p.http2.list()) == 0 {
		return
	}
	p.mu.Lock()
	full := p.idle.len == 0 && p.stats.Open >= h.maxConns()
	p.mu.Unlock()
	if full {
		h.closeIdleHTTP2()
	}
}
