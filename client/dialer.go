package client

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"
)

const (
	// DefaultDialTimeout is how long a dial may take, lookup included, when no timeout is given.
	DefaultDialTimeout = 3 * time.Second

	// DefaultDNSCacheDuration is how long a TCPDialer remembers the addresses of a name.
	DefaultDNSCacheDuration = time.Minute
)

// A DialFunc connects to addr. The client adds TLS where it is due, unless the connection has a Handshake method.
// A Client always passes host:port; the other clients pass their Addr as it is.
type DialFunc func(addr string) (net.Conn, error)

// A DialFuncWithTimeout is a DialFunc that is told how long the call has left. Zero means that it has no deadline.
type DialFuncWithTimeout func(addr string, timeout time.Duration) (net.Conn, error)

// A Resolver finds the addresses of a host name. A *net.Resolver is one.
type Resolver interface {
	LookupIPAddr(context.Context, string) (names []net.IPAddr, err error)
}

// A TCPDialer connects to host:port addresses, and caches lookups.
//
// Successive dials start from successive addresses of a name. When one fails, or is silent for
// 250 ms, the next is tried alongside, IPv4 and IPv6 in turn (RFC 8305).
// It is safe for concurrent use, and its fields must not change after the first dial.
type TCPDialer struct {
	// Resolver looks up names. Nil means net.DefaultResolver.
	Resolver Resolver

	// LocalAddr is the address to connect from. Nil lets the system choose.
	LocalAddr *net.TCPAddr

	// Concurrency is the most dials that run at once; others wait their turn. Zero means no limit.
	Concurrency int

	// DNSCacheDuration is how long a lookup is remembered. Zero means DefaultDNSCacheDuration,
	// and a negative value that none is.
	DNSCacheDuration time.Duration

	// KeepAlive is the period of TCP keep-alive probes, as in net.Dialer. A negative value turns them off.
	KeepAlive time.Duration

	// DisableDNSResolution hands addresses to package net as they are, past Resolver and the cache.
	DisableDNSResolution bool

	once  sync.Once
	turns chan struct{}
	cache dnsCache
}

// Dial connects over IPv4 within DefaultDialTimeout.
func (d *TCPDialer) Dial(addr string) (net.Conn, error) {
	return d.DialTimeout(addr, DefaultDialTimeout)
}

// DialTimeout connects over IPv4, or returns ErrDialTimeout after timeout.
func (d *TCPDialer) DialTimeout(addr string, timeout time.Duration) (net.Conn, error) {
	return d.dial(context.Background(), addr, ipv4Only, timeout, &noTrace)
}

// DialDualStack connects over IPv4 or IPv6 within DefaultDialTimeout.
func (d *TCPDialer) DialDualStack(addr string) (net.Conn, error) {
	return d.DialDualStackTimeout(addr, DefaultDialTimeout)
}

// DialDualStackTimeout connects over IPv4 or IPv6, or returns ErrDialTimeout after timeout.
func (d *TCPDialer) DialDualStackTimeout(addr string, timeout time.Duration) (net.Conn, error) {
	return d.dial(context.Background(), addr, dualStack, timeout, &noTrace)
}

// FlushDNSCache forgets every lookup.
func (d *TCPDialer) FlushDNSCache() { d.cache.flush() }

func (d *TCPDialer) dial(ctx context.Context, addr string, use families, timeout time.Duration, trace *Trace) (net.Conn, error) {
	deadline := now().add(timeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := d.resolveAndConnect(ctx, addr, use, trace)
	switch {
	case err == nil:
		return conn, nil
	case now() >= deadline:
		return nil, ErrDialTimeout
	}
	return nil, dialError(addr, err)
}

func (d *TCPDialer) resolveAndConnect(ctx context.Context, addr string, use families, trace *Trace) (net.Conn, error) {
	targets, err := d.resolve(ctx, addr, use, trace)
	if err != nil {
		return nil, err
	}
	start := now()
	conn, err := d.connect(ctx, targets, use)
	if trace.ConnectDone != nil {
		trace.ConnectDone(addr, now().since(start), err)
	}
	return conn, err
}

var errNoIPv4 = errors.New("the host has no IPv4 address; dial it dual-stack")

// resolve returns the host:port addresses to try, in order.
func (d *TCPDialer) resolve(ctx context.Context, addr string, use families, trace *Trace) ([]string, error) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, err
	}
	if ip, err := netip.ParseAddr(host); err == nil && use == ipv4Only && !ip.Unmap().Is4() {
		return nil, errNoIPv4
	} else if err == nil || host == "" || d.DisableDNSResolution {
		return []string{addr}, nil
	}

	resolver, keep := d.Resolver, d.DNSCacheDuration
	if resolver == nil {
		resolver = net.DefaultResolver
	}
	if keep == 0 {
		keep = DefaultDNSCacheDuration
	}
	start := now()
	ips, turn, err := d.cache.lookup(ctx, resolver, host, keep)
	if trace.DNSDone != nil {
		trace.DNSDone(host, now().since(start), err)
	}
	if err != nil {
		return nil, err
	}
	if targets := dialOrder(ips, turn, port, use); len(targets) > 0 {
		return targets, nil
	}
	return nil, errNoIPv4
}

func (d *TCPDialer) connect(ctx context.Context, targets []string, use families) (net.Conn, error) {
	d.once.Do(func() {
		if d.Concurrency > 0 {
			d.turns = make(chan struct{}, d.Concurrency)
		}
	})
	if d.turns != nil {
		select {
		case d.turns <- struct{}{}:
			defer func() { <-d.turns }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}

	dialer, network := net.Dialer{KeepAlive: d.KeepAlive}, "tcp4"
	if d.LocalAddr != nil {
		dialer.LocalAddr = d.LocalAddr
	}
	if use != ipv4Only {
		network = "tcp"
	}
	return dialFirst(ctx, targets, func(ctx context.Context, target string) (net.Conn, error) {
		return dialer.DialContext(ctx, network, target)
	})
}

var defaultDialer = TCPDialer{Concurrency: 1000}

// Dial is TCPDialer.Dial on the dialer that clients use by default.
func Dial(addr string) (net.Conn, error) { return defaultDialer.Dial(addr) }

// DialTimeout is TCPDialer.DialTimeout on the dialer that clients use by default.
func DialTimeout(addr string, timeout time.Duration) (net.Conn, error) {
	return defaultDialer.DialTimeout(addr, timeout)
}

// DialDualStack is TCPDialer.DialDualStack on the dialer that clients use by default.
func DialDualStack(addr string) (net.Conn, error) { return defaultDialer.DialDualStack(addr) }

// DialDualStackTimeout is TCPDialer.DialDualStackTimeout on the dialer that clients use by default.
func DialDualStackTimeout(addr string, timeout time.Duration) (net.Conn, error) {
	return defaultDialer.DialDualStackTimeout(addr, timeout)
}

// FlushDNSCache empties the cache of the dialer that clients use by default.
func FlushDNSCache() { defaultDialer.FlushDNSCache() }

// AddMissingPort returns addr with port 80, or 443 for TLS, if it has none.
// An IPv6 address must be in brackets. An empty addr stays empty.
func AddMissingPort(addr string, isTLS bool) string {
	hasPort := strings.LastIndexByte(addr, ':') > strings.LastIndexByte(addr, ']') && !strings.HasSuffix(addr, ":")
	if addr == "" || hasPort {
		return addr
	}
	addr = strings.TrimSuffix(addr, ":")
	if isTLS {
		return addr + ":443"
	}
	return addr + ":80"
}
