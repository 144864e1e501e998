package proxy

import (
	"sync"

	"github.com/brisk/brisk/internal/balance"
)

// A Balance is a way to choose the backend for a request. Each respects Config.Weights, and leaves out backends that are down.
type Balance int

const (
	// RoundRobin gives requests to the backends in turn.
	RoundRobin Balance = iota

	// LeastConns chooses the backend with the fewest requests, streams and tunnels under way.
	LeastConns

	// Hash gives all requests with the same key to the same backend. The key is the client's IP address, unless
	// Config.HashKey is set. When a backend is down, added or removed, only its own keys move.
	// Proxies that have the same backends and weights choose alike, in whatever order those are listed.
	Hash
)

// pick returns the backend to try next, or nil if all have been tried.
func (f *flight) pick(tried []*backend) *backend {
	p := f.proxy
	if p.config.Balance == Hash {
		if tried == nil {
			f.key, f.hasKey = f.hashKey()
		}
		if f.hasKey {
			return balance.PickByKey(p.backends, tried, f.key)
		}
	}
	return balance.Pick(p.backends, tried, func(b *backend) int { return int(b.load.Load()) })
}

func (f *flight) hashKey() (key uint64, ok bool) {
	if keyOf := f.proxy.config.HashKey; keyOf != nil {
		text := keyOf(f.ctx)
		return balance.Hash(text), len(text) > 0
	}
	ip, _ := f.ipOf(f.ctx.RemoteAddr())
	bytes := ip.As16()
	return balance.Hash(bytes[:]), ip.IsValid()
}

// addLoad counts what is under way at the backend. Only LeastConns does: equal loads make a rotation.
func (b *backend) addLoad(n int64) {
	if b.config.Balance == LeastConns {
		b.load.Add(n)
	}
}

// moveLoad makes the flight count towards the load of b, which may be nil, and of no other backend.
func (f *flight) moveLoad(b *backend) {
	if f.loaded != nil {
		f.loaded.addLoad(-1)
	}
	if f.loaded = b; b != nil {
		b.addLoad(1)
	}
}

// A countedConn is a tunnel's connection, which counts towards the backend's load until it is closed.
type countedConn struct {
	backendConn
	backend *backend
	closed  sync.Once
}

func (b *backend) count(conn backendConn) *countedConn {
	b.addLoad(1)
	return &countedConn{backendConn: conn, backend: b}
}

func (c *countedConn) Close() error {
	c.closed.Do(func() { c.backend.addLoad(-1) })
	return c.backendConn.Close()
}
