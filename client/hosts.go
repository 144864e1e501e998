package client

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/positive"
	"github.com/brisk/brisk/message"
)

const (
	// retired is the count of pending calls of a HostClient that its Client has dropped.
	retired = math.MinInt64 / 2

	// maxSessions is for how many servers a Client keeps a TLS session.
	maxSessions = 256
)

// hosts is a Client's table of HostClients.
type hosts struct {
	newest atomic.Pointer[hostEntry] // spares a client of one host the lock and the map

	mu       sync.RWMutex
	all      map[origin]*hostEntry
	dropped  PoolStats // the totals of hosts that are gone
	sweeper  *time.Timer
	sessions tls.ClientSessionCache
}

type origin struct {
	host  string
	isTLS bool
}

type hostEntry struct {
	origin
	client *HostClient
}

// enter returns the HostClient for uri, with the call counted in its pending.
func (c *Client) enter(uri *message.URI) (*HostClient, error) {
	key := origin{host: mem.String(uri.Host())}
	switch scheme := uri.Scheme(); string(scheme) {
	case "http":
	case "https":
		key.isTLS = true
	default:
		return nil, fmt.Errorf("brisk: unsupported protocol %.32q: want http or https", scheme)
	}

	t := &c.hosts
	if e := t.newest.Load(); e != nil && e.origin == key {
		if e.client.pending.Add(1) > 0 {
			return e.client, nil
		}
	}
	if h := t.enter(key); h != nil {
		return h, nil
	}
	return c.addHost(uri.Host(), key.isTLS)
}

func (t *hosts) enter(key origin) *HostClient {
	t.mu.RLock()
	defer t.mu.RUnlock()
	e := t.all[key]
	if e == nil {
		return nil
	}
	e.client.pending.Add(1)
	return e.client
}

func (c *Client) addHost(host []byte, isTLS bool) (*HostClient, error) {
	if len(host) == 0 {
		return nil, msgstate.ErrMissingHost
	}
	if bytes.ContainsAny(host, ", ") {
		return nil, fmt.Errorf("brisk: invalid host %.256q", host)
	}
	t, key := &c.hosts, origin{string(host), isTLS}
	t.mu.Lock()
	defer t.mu.Unlock()
	e := t.all[key]
	if e == nil {
		e = &hostEntry{key, c.newHostClient(AddMissingPort(key.host, isTLS), isTLS)}
		if c.ConfigureClient != nil {
			if err := c.ConfigureClient(e.client); err != nil {
				return nil, err
			}
		}
		c.shareSessions(e.client)
		if t.all == nil {
			t.all = make(map[origin]*hostEntry)
			t.sweeper = time.AfterFunc(c.sweepPeriod(), c.sweep)
		}
		t.all[key] = e
		t.newest.Store(e)
	}
	e.client.pending.Add(1)
	return e.client, nil
}

// shareSessions lets h resume the TLS sessions of the HostClients that went before it.
// A session stands for a configuration's certificates, so a host with one of its own shares none.
func (c *Client) shareSessions(h *HostClient) {
	if !h.IsTLS || h.TLSConfig != c.TLSConfig {
		return
	}
	if c.hosts.sessions == nil {
		c.hosts.sessions = tls.NewLRUClientSessionCache(maxSessions)
	}
	h.sessions = sessionsAt{h.Addr, c.hosts.sessions}
}

// sessionsAt is one address's part of a cache. crypto/tls files sessions by name alone, and ports may differ.
type sessionsAt struct {
	addr  string
	cache tls.ClientSessionCache
}

func (s sessionsAt) Get(name string) (*tls.ClientSessionState, bool) {
	return s.cache.Get(s.addr + " " + name)
}

func (s sessionsAt) Put(name string, session *tls.ClientSessionState) {
	s.cache.Put(s.addr+" "+name, session)
}

func (c *Client) sweepPeriod() time.Duration {
	return max(positive.Or(c.MaxIdleConnDuration, DefaultMaxIdleConnDuration), 10*time.Millisecond)
}

// sweep drops the hosts that have no calls and no connections. It runs again only while some are left.
func (c *Client) sweep() {
	t := &c.hosts
	t.mu.Lock()
	defer t.mu.Unlock()
	kept := make(map[origin]*hostEntry) // a new map, because an old one never shrinks
	for key, e := range t.all {
		if e.client.retire() {
			t.dropped.add(e.client.PoolStats())
		} else {
			kept[key] = e
		}
	}
	t.newest.Store(nil)
	if len(kept) == 0 {
		t.all, t.sweeper = nil, nil
		return
	}
	for _, e := range kept {
		t.newest.Store(e)
		break
	}
	t.all = kept
	t.sweeper.Reset(c.sweepPeriod())
}

// retire bars further calls through a Client, if h has none and no connections.
func (h *HostClient) retire() bool {
	h.pool.mu.Lock()
	defer h.pool.mu.Unlock()
	return h.pool.stats.Open == 0 && h.pending.CompareAndSwap(0, retired)
}

// CloseIdleConnections closes the connections that no call is using.
func (c *Client) CloseIdleConnections() {
	c.hosts.mu.RLock()
	entries := slices.Collect(maps.Values(c.hosts.all))
	c.hosts.mu.RUnlock()
	for _, e := range entries {
		e.client.CloseIdleConnections()
	}
}

// PoolStats describes the connections to all hosts together.
func (c *Client) PoolStats() PoolStats {
	c.hosts.mu.RLock()
	defer c.hosts.mu.RUnlock()
	total := c.hosts.dropped
	for _, e := range c.hosts.all {
		total.add(e.client.PoolStats())
	}
	return total
}

// ConnsCount returns how many connections, to all hosts, are in use, idle or being dialed.
func (c *Client) ConnsCount() int { return c.PoolStats().Open }

// IdleConnsCount returns how many connections, to all hosts, are idle.
func (c *Client) IdleConnsCount() int { return c.PoolStats().Idle }
