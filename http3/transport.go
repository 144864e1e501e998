package http3

import (
	"crypto/tls"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/client"
	"github.com/brisk/brisk/internal/positive"
)

const (
	defaultHandshakeTimeout = 2 * time.Second
	// brokenTime is how long calls go over TCP after QUIC has failed to reach a server.
	brokenTime = 5 * time.Minute
	// maxOrigins is how many servers a Transport remembers.
	maxOrigins = 4096
	// maxRefusals is how often one attempt moves to a new connection because the server did not take its request.
	maxRefusals = 3
)

// overTCP is the client's own transport, even if the program has since put a Transport in its place.
var overTCP = client.DefaultTransport

// A Transport lets a brisk client call over HTTP/3: set it as the Transport of a Client or a HostClient.
// The zero value is ready. It is safe for concurrent use, and its fields must not change after the first call.
//
// Calls go over TCP until a server names HTTP/3 in Alt-Svc and a QUIC connection to it is open, and for five minutes
// after QUIC has failed to reach it. They always do without TLS, for an upgrade or CONNECT, and if the client has
// several addresses or a dial function, which QUIC would bypass.
//
// Each server gets one connection, which follows the client's MaxIdleConnDuration and MaxConnDuration. A request that the
// server rejected unprocessed is sent again, unless its body is a stream. Calls allocate, and the client's Trace is not told of them.
type Transport struct {
	// Direct tries HTTP/3 first, on the URL's own port, without waiting for Alt-Svc.
	Direct bool
	// HandshakeTimeout is how long a server has to complete a QUIC handshake. Zero means 2 s.
	HandshakeTimeout time.Duration

	mu      sync.Mutex // guards origins and what they hold
	origins map[originKey]*origin
}

// An originKey tells apart the calls that cannot share a connection.
type originKey struct {
	addr       string
	tls        *tls.Config
	headerSize int
}

// An origin is what is known of a server.
type origin struct {
	port        string // from Alt-Svc
	expires     time.Time
	brokenUntil time.Time
	conn        *clientConn // the one for new calls, or nil
}

// RoundTrip implements [brisk.RoundTripper].
func (t *Transport) RoundTrip(hc *brisk.HostClient, req *brisk.Request, resp *brisk.Response) (retry bool, err error) {
	if !hc.IsTLS || hc.Dial != nil || hc.DialTimeout != nil || strings.Contains(hc.Addr, ",") || req.Header.IsConnect() || req.Header.ConnectionUpgrade() {
		return overTCP.RoundTrip(hc, req, resp)
	}
	key, timeout, began := originKey{hc.Addr, hc.TLSConfig, hc.ReadBufferSize}, req.GetTimeOut(), time.Now()
	if timeout != 0 {
		defer req.SetTimeout(timeout)
	}
	for range maxRefusals {
		conn := t.acquire(key, hc)
		if conn == nil {
			break
		}
		retry, err = newCall(conn, hc, req).do(resp)
		if _, unserved := err.(unservedError); !unserved {
			if err == nil {
				t.learn(key, resp)
			}
			return retry, err
		}
		if left := timeout - time.Since(began); timeout != 0 && left <= 0 {
			return false, brisk.ErrTimeout
		} else if timeout != 0 {
			req.SetTimeout(left)
		}
	}
	if retry, err = overTCP.RoundTrip(hc, req, resp); err == nil {
		t.learn(key, resp)
	}
	return retry, err
}

// acquire returns the connection for a call, which must release it, or nil if the call goes over TCP.
// With Direct its handshake may still be under way.
func (t *Transport) acquire(key originKey, hc *brisk.HostClient) *clientConn {
	t.mu.Lock()
	defer t.mu.Unlock()
	o, now := t.originOf(key, t.Direct), time.Now()
	if o == nil || now.Before(o.brokenUntil) || !t.Direct && !now.Before(o.expires) {
		return nil
	}
	if o.conn != nil && hc.MaxConnDuration > 0 && now.Sub(o.conn.since) >= hc.MaxConnDuration {
		o.conn.retire()
	}
	if o.conn == nil {
		host, port := splitAddr(hc.Addr)
		if now.Before(o.expires) {
			port = o.port
		}
		o.conn = &clientConn{
			transport: t, origin: o, ready: make(chan struct{}), since: now,
			idleTime: positive.Or(hc.MaxIdleConnDuration, brisk.DefaultMaxIdleConnDuration),
		}
		go o.conn.dial(host, port, key)
	}
	if o.conn.http == nil && !t.Direct {
		return nil
	}
	o.conn.calls++
	return o.conn
}

func splitAddr(addr string) (host, port string) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return strings.Trim(addr, "[]"), "443"
	}
	return host, port
}

// originOf returns nil for a server that is not known, unless it is to be added. It needs t.mu.
func (t *Transport) originOf(key originKey, add bool) *origin {
	if o := t.origins[key]; o != nil || !add {
		return o
	}
	if t.origins == nil {
		t.origins = map[originKey]*origin{}
	}
	for other := range t.origins { // any will do: its connection closes when it is idle
		if len(t.origins) < maxOrigins {
			break
		}
		delete(t.origins, other)
	}
	t.origins[key] = new(origin)
	return t.origins[key]
}

// learn acts on the Alt-Svc fields of a response, which replace what was known (RFC 7838, 3.1).
func (t *Transport) learn(key originKey, resp *brisk.Response) {
	values := resp.Header.PeekAll(brisk.HeaderAltSvc)
	if len(values) == 0 {
		values = resp.Header.PeekAll("alt-svc") // if the client keeps names as they came
	}
	if len(values) == 0 {
		return
	}
	host, _ := splitAddr(key.addr)
	port, age := findHTTP3(values, host)
	t.mu.Lock()
	defer t.mu.Unlock()
	if o := t.originOf(key, port != ""); o != nil {
		o.port, o.expires = port, time.Now().Add(age)
	}
}

// CloseIdleConnections closes the QUIC connections that no call is using. The client's own method closes those over TCP.
func (t *Transport) CloseIdleConnections() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, o := range t.origins {
		if o.conn != nil && o.conn.calls == 0 {
			o.conn.retire()
		}
	}
}
