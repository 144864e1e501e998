package client

import (
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/positive"
)

// defaultHandshakeTimeout bounds a TLS handshake when WriteTimeout does not.
const defaultHandshakeTimeout = 10 * time.Second

// upstreams is HostClient.Addr taken apart, on first use.
type upstreams struct {
	once sync.Once
	all  []upstream
	next atomic.Uint32
}

type upstream struct {
	addr string
	tls  *tls.Config // nil for cleartext
	h2   *tls.Config // the same, with an offer of HTTP/2
}

func (h *HostClient) parseAddr() {
	sessions := h.sessions
	if h.IsTLS && sessions == nil {
		sessions = tls.NewLRUClientSessionCache(0)
	}
	for addr := range strings.SplitSeq(h.Addr, ",") {
		u := upstream{addr: strings.TrimSpace(addr)}
		if h.IsTLS {
			u.tls = tlsConfigFor(u.addr, h.TLSConfig, sessions)
		}
		if h.IsTLS && h.HTTP2 {
			u.h2 = u.tls.Clone()
			u.h2.NextProtos = []string{"h2", "http/1.1"}
		}
		h.upstreams.all = append(h.upstreams.all, u)
	}
}

// tlsConfigFor completes a copy of the user's configuration.
func tlsConfigFor(addr string, given *tls.Config, sessions tls.ClientSessionCache) *tls.Config {
	config := given.Clone()
	if config == nil {
		config = new(tls.Config)
	}
	if config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(AddMissingPort(addr, true))
	}
	if config.ClientSessionCache == nil {
		config.ClientSessionCache = sessions
	}
	// net/http adds h2 to a configuration that is shared with it, and a server would take the offer.
	config.NextProtos = slices.DeleteFunc(slices.Clone(config.NextProtos), func(p string) bool { return p == "h2" })
	return config
}

// connect fills the empty slot that the caller holds, or gives it up.
// It starts at the next of the client's addresses, and tries the others if that fails.
func (h *HostClient) connect(call *call) (c *conn, err error) {
	h.upstreams.once.Do(h.parseAddr)
	all := h.upstreams.all
	first := int(h.upstreams.next.Add(1) - 1)
	slot := heldSlot{host: h}
	defer slot.free()
	for i := range all {
		if c, err = h.connectTo(&all[(first+i)%len(all)], len(all)-i, call, &slot); err == nil {
			h.pool.count(&h.pool.stats.Dials)
			slot.host = nil
			return c, nil
		}
		h.pool.count(&h.pool.stats.DialErrors)
		if ended := call.ended(); ended != nil {
			return nil, ended
		}
	}
	return nil, err
}

// A heldSlot is freed at the end of a failed connect, unless someone else has taken it over.
type heldSlot struct{ host *HostClient }

func (s *heldSlot) free() {
	if s.host != nil {
		s.host.freeSlot()
	}
}

// connectTo dials u, which is one of the given number of addresses that are left to try.
func (h *HostClient) connectTo(u *upstream, untried int, call *call, slot *heldSlot) (*conn, error) {
	var wire net.Conn
	var err error
	if h.Dial == nil && h.DialTimeout == nil {
		timeout := positive.Or(call.remaining(), DefaultDialTimeout)
		if untried > 1 && call.remaining() > 0 { // a silent address must not take the others' time
			timeout = min(timeout/time.Duration(untried), DefaultDialTimeout)
		}
		use := ipv4First
		if h.DialDualStack {
			use = dualStack
		}
		wire, err = defaultDialer.dial(call.context(), AddMissingPort(u.addr, h.IsTLS), use, timeout, call.trace)
	} else {
		start := now()
		wire, err = h.awaitDial(u.addr, call, slot)
		if done := call.trace.ConnectDone; done != nil {
			done(u.addr, now().since(start), err)
		}
	}
	if err != nil {
		return nil, dialError(u.addr, err)
	}

	c := newConn(h, u.addr, wire)
	if err := c.secure(u, call); err != nil {
		c.watchdog.abort(err)
		return nil, err
	}
	setDeadlines(wire, time.Time{}) // a dial function may have left one
	return c, nil
}

// awaitDial runs the user's dial function, which cannot be interrupted, and waits only as long as the call lasts.
// A dial that is left behind keeps the slot until it ends, so that MaxConns bounds those too.
func (h *HostClient) awaitDial(addr string, call *call, slot *heldSlot) (net.Conn, error) {
	timeout := call.remaining()
	if timeout == 0 && call.done == nil {
		r := h.callDial(addr, 0)
		return r.conn, r.err
	}
	results, gone := make(chan dialResult), make(chan struct{})
	go func() {
		if !h.callDial(addr, timeout).deliver(results, gone) {
			h.freeSlot()
		}
	}()
	select {
	case r := <-results:
		return r.conn, r.err
	case <-call.expiry():
	case <-call.done:
	}
	slot.host = nil
	close(gone)
	return nil, call.ended()
}

func (h *HostClient) callDial(addr string, timeout time.Duration) (r dialResult) {
	if h.DialTimeout != nil {
		r.conn, r.err = h.DialTimeout(addr, timeout)
	} else {
		r.conn, r.err = h.Dial(addr)
	}
	if r.conn == nil && r.err == nil {
		r.err = errors.New("the dial function returned neither a connection nor an error")
	}
	return r
}

// A handshaker is a connection that has TLS.
type handshaker interface{ Handshake() error }

// secure adds TLS to a new connection that needs it, and has none from its dial function.
func (c *conn) secure(u *upstream, call *call) error {
	config := u.tls
	if call.offersHTTP2 {
		config = u.h2
	}
	if config == nil {
		return nil
	}
	if _, secured := c.net.(handshaker); secured {
		if own, ok := c.net.(*tls.Conn); ok && call.offersHTTP2 {
			return c.handshake(own, call) // to learn the protocol
		}
		return nil
	}
	c.gate = &gate{Conn: c.net}
	secure := tls.Client(c.gate, config)
	c.net = secure
	if call.lent && c.host.WriteTimeout <= 0 {
		return nil // the borrower ends a handshake that stalls by closing the connection
	}
	return c.handshake(secure, call)
}

func (c *conn) handshake(secure *tls.Conn, call *call) error {
	start := now()
	timeout := positive.Or(c.host.WriteTimeout, defaultHandshakeTimeout)
	c.watchdog.set(callLimit, min(call.deadline, start.add(timeout)))
	err := secure.HandshakeContext(call.context())
	if !c.watchdog.clear() || errs.IsTimeout(err) {
		err = ErrTLSHandshakeTimeout
	} else if err != nil {
		err = &phaseError{phaseTLS, c.addr, err}
	}
	if done := call.trace.TLSDone; done != nil {
		done(secure.ConnectionState(), now().since(start), err)
	}
	return err
}
