package client

import (
	"net"
	"slices"
)

// reviewMuxes frees the slots of connections that have closed, and serves the calls that wait.
func (h *HostClient) reviewMuxes() {
	p := &h.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, m := range p.muxes.list() {
		m.mu.Lock()
		greeted, err, reuses := m.wire.Greeted(), m.err, m.reuses
		m.mu.Unlock()
		if m == p.muxes.newcomer && (greeted || err == net.ErrClosed) {
			p.muxes.settleDial(nil)
		} else if m == p.muxes.newcomer && err != nil {
			p.muxes.settleDial(dialError(m.conn.addr, err))
		}
		if err != nil {
			rest := slices.DeleteFunc(slices.Clone(p.muxes.list()), func(other *mux) bool { return other == m })
			p.muxes.all.Store(&rest)
			p.stats.Open--
			p.stats.Reuses += reuses
		}
	}
	h.admitWaiters()
}

// closeIdleMuxes closes the HTTP/2 connections that no call is using.
func (h *HostClient) closeIdleMuxes() {
	for _, m := range h.pool.muxes.list() {
		m.mu.Lock()
		if m.load() == 0 {
			m.drain()
		}
		m.unlock()
	}
}

// drainMuxesOver lets the HTTP/2 connections beyond the first n close as their calls end.
func (h *HostClient) drainMuxesOver(n int) {
	for _, m := range h.pool.muxes.list() {
		m.mu.Lock()
		if !m.draining {
			n--
			if n < 0 {
				m.drain()
			}
		}
		m.unlock()
	}
}

// makeRoomForHTTP1 keeps idle HTTP/2 connections from holding every slot.
func (h *HostClient) makeRoomForHTTP1() {
	p := &h.pool
	if len(p.muxes.list()) == 0 {
		return
	}
	p.mu.Lock()
	full := p.idle.len == 0 && p.stats.Open >= h.maxConns()
	p.mu.Unlock()
	if full {
		h.closeIdleMuxes()
	}
}
