// Package h3 is the server's driver for HTTP/3: it turns QUIC streams into exchanges and back, and decides no policy.
// Bare section numbers are those of RFC 9114. It imports quic-go, and serve and the packages below it.
package h3

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"

	"github.com/brisk/brisk/internal/exchange"
)

const (
	// maxStreams counts a request until its handler has returned, even if the peer has cancelled it.
	maxStreams = 128
	// maxUniStreams is three for the protocol, and room for those that a peer opens to see them ignored (6.2.3).
	maxUniStreams = 16

	// With retryHandshakes under way a client must first prove its address, and with maxHandshakes it is refused.
	retryHandshakes = 256
	maxHandshakes   = 4096

	// QUIC drops a connection after a silence that is the idle timeout, kept within these bounds.
	// The lower one leaves room for a few heartbeats to be lost.
	minSilence = 3 * heartbeat
	maxSilence = 24 * time.Hour

	// altSvcSeconds is how long a client may remember that the server speaks HTTP/3.
	altSvcSeconds = 24 * 60 * 60
)

// A Listener is a serve.DriverListener on a UDP socket. Its methods may be called from any goroutine, once it has started.
type Listener struct {
	transport quic.Transport
	tls       *tls.Config
	early     bool // 0-RTT is allowed
	config    *exchange.Config
	altSvc    string
	streams   sync.Pool
	workers   workers
	quic      interface {
		Accept(context.Context) (*quic.Conn, error)
		Close() error
	}

	accepting     chan struct{}
	noteAccepting func()
	handshakes    atomic.Int64
	users         atomic.Int64 // of the socket: the connections, and the listener until Release
	released      sync.Once
}

// NewListener returns a listener that owns conn. The caller must call Release.
func NewListener(conn net.PacketConn, config *tls.Config, allow0RTT bool) *Listener {
	l := &Listener{tls: http3.ConfigureTLSConfig(config), early: allow0RTT, accepting: make(chan struct{})}
	l.noteAccepting = sync.OnceFunc(func() { close(l.accepting) })
	l.transport.Conn, l.transport.ConnContext, l.transport.VerifySourceAddress = conn, l.beginHandshake, l.wantsProof
	l.users.Store(1)
	return l
}

// Start implements serve.DriverListener.
func (l *Listener) Start(cfg *exchange.Config) (err error) {
	cfg.QUIC, cfg.Portable, l.config = true, true, cfg
	settings := &quic.Config{
		HandshakeIdleTimeout: l.handshakeTimeout() / 2, // the whole of it may take twice that
		MaxIdleTimeout:       max(within(cfg.IdleDeadline(), maxSilence), minSilence),
		Allow0RTT:            l.early,

		EnableStreamResetPartialDelivery: true,

		MaxIncomingStreams: maxStreams, MaxIncomingUniStreams: maxUniStreams, RequireStreamCreditRelease: true,

		InitialStreamReceiveWindow: firstStreamWindow, MaxStreamReceiveWindow: maxStreamWindow,
		InitialConnectionReceiveWindow: firstConnWindow, MaxConnectionReceiveWindow: maxConnWindow,
		AllowConnectionWindowIncrease: func(c *quic.Conn, more uint64) bool { return arrivalOf(c).window.grow(int64(more)) },
	}
	withBufferAdvice(l.transport.Conn, cfg.Log, func() { err = l.listen(settings) })
	if err != nil {
		return fmt.Errorf("brisk: cannot listen for HTTP/3: %w", err)
	}
	if addr, ok := l.Addr().(*net.UDPAddr); ok {
		l.altSvc = fmt.Sprintf(`h3=":%d"; ma=%d`, addr.Port, altSvcSeconds)
		cfg.AltSvc.Store(&l.altSvc)
	}
	return nil
}

func (l *Listener) listen(settings *quic.Config) error {
	if l.early {
		ln, err := l.transport.ListenEarly(l.tls, settings)
		if err == nil {
			l.quic = ln
		}
		return err
	}
	ln, err := l.transport.Listen(l.tls, settings)
	if err == nil {
		l.quic = ln
	}
	return err
}

func (l *Listener) handshakeTimeout() time.Duration {
	if timeout := l.config.HandshakeTimeout; timeout > 0 {
		return timeout
	}
	return within(l.config.HeaderDeadline(time.Now()), exchange.DefaultHeaderTimeout)
}

// within returns the time until deadline, but at most limit.
func within(deadline time.Time, limit time.Duration) time.Duration {
	if deadline.IsZero() {
		return limit
	}
	return max(min(time.Until(deadline), limit), time.Millisecond)
}

// wantsProof reports whether a client must show that it has the address that it claims, which costs a round trip.
// With 0-RTT a connection is admitted before its handshake shows that, and could use up another's MaxConnsPerIP.
func (l *Listener) wantsProof(net.Addr) bool {
	return l.handshakes.Load() >= retryHandshakes || l.early && l.config.MaxConnsPerIP > 0
}

// An arrival is what is known of a connection from its first packet on. It is a value of the connection's context.
type arrival struct {
	window window
	// stop keeps the connection's end from counting as a failed handshake. It reports false if that has happened.
	stop func() bool
}

type arrivalKey struct{}

func arrivalOf(c *quic.Conn) *arrival { return c.Context().Value(arrivalKey{}).(*arrival) }

var errTooManyHandshakes = errors.New("too many handshakes")

func (l *Listener) beginHandshake(ctx context.Context, client *quic.ClientInfo) (context.Context, error) {
	if l.handshakes.Load() >= maxHandshakes {
		l.config.Count.RejectedHandshake.Add(1)
		return nil, errTooManyHandshakes
	}
	l.handshakes.Add(1)
	a := &arrival{window: window{budget: &l.config.Budget, size: firstConnWindow}}
	a.stop = context.AfterFunc(ctx, func() {
		l.handshakes.Add(-1)
		l.config.Count.RejectedHandshake.Add(1)
		if failed, ok := errors.AsType[*quic.TransportError](context.Cause(ctx)); ok && failed.ErrorCode.IsCryptoError() {
			l.config.Log(slog.LevelWarn, "QUIC handshake failed", "remote", exchange.AddressText(client.RemoteAddr), "error", failed)
		}
	})
	return context.WithValue(ctx, arrivalKey{}, a), nil
}

// endHandshake returns when the handshake of c has ended, either way.
func (l *Listener) endHandshake(c *quic.Conn) {
	select {
	case <-c.HandshakeComplete():
		if arrivalOf(c).stop() {
			l.handshakes.Add(-1)
		}
	case <-c.Context().Done():
	}
}

// Accepting returns a channel that is closed once the server accepts connections.
func (l *Listener) Accepting() <-chan struct{} { return l.accepting }

// Accept implements net.Listener. The connections are serve.DriverConns.
func (l *Listener) Accept() (net.Conn, error) {
	l.noteAccepting()
	c, err := l.quic.Accept(context.Background())
	if err != nil {
		l.Release() // here, so that the port is free when a shutdown returns
		return nil, err
	}
	if l.early {
		go l.endHandshake(c)
	} else {
		l.endHandshake(c)
	}
	l.users.Add(1)
	return newConn(l, c), nil
}

// Addr implements net.Listener.
func (l *Listener) Addr() net.Addr { return l.transport.Conn.LocalAddr() }

// Close refuses new connections. The others go on.
func (l *Listener) Close() error {
	if l.quic == nil {
		return nil
	}
	l.config.AltSvc.CompareAndSwap(&l.altSvc, nil)
	return l.quic.Close()
}

// Release is Close that also closes the socket, as soon as no connection needs it. It must not overlap Accept.
func (l *Listener) Release() {
	l.released.Do(func() {
		l.Close()
		l.leave()
	})
}

func (l *Listener) leave() {
	if l.users.Add(-1) == 0 {
		l.transport.Conn.Close()
		if l.quic != nil {
			l.transport.Close()
		}
	}
}
