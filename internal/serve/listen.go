package serve

import (
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/brisk/brisk/internal/engine"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/exchange"
)

const (
	firstAcceptPause = 5 * time.Millisecond
	maxAcceptPause   = 250 * time.Millisecond
	// repeatedLogInterval is the least time between two log lines about the same lasting trouble.
	repeatedLogInterval = time.Minute
)

// A listener is one call of Serve.
type listener struct {
	net.Listener
	server   *Server
	config   *exchange.Config
	lifetime *exchange.Lifetime
	engine   engine.Listener // nil on the portable path
	layers   layers          // what the engine's connections are wrapped in

	lastLogged map[string]time.Time
}

// Serve accepts connections until ln is closed, for which it returns nil, or fails for good.
// The connections outlive it. It keeps cfg.
func (s *Server) Serve(ln net.Listener, cfg *exchange.Config) error {
	if err := s.Accept(ln, cfg); err != ErrShutDown && !isClosed(err) {
		return err
	}
	return nil
}

// ErrShutDown is what Accept returns when a shutdown has closed its listener.
var ErrShutDown = errors.New("the server has been shut down")

// Accept is Serve that always returns why it stopped.
func (s *Server) Accept(ln net.Listener, cfg *exchange.Config) error {
	s.complete(cfg)
	s.shared.Budget.Configure(cfg)
	if own, ok := ln.(DriverListener); ok {
		if err := own.Start(cfg); err != nil {
			return err
		}
	}
	l := &listener{Listener: ln, server: s, config: cfg, lastLogged: map[string]time.Time{}}
	if !l.register() {
		ln.Close()
		return ErrShutDown
	}
	defer l.unregister()
	if !cfg.Portable {
		l.startEngine()
	}

	for pause := firstAcceptPause; ; {
		err := l.acceptOne()
		switch {
		case err == nil:
			pause = firstAcceptPause
		case l.lifetime.Draining():
			return ErrShutDown
		case !isClosed(err) && isTemporary(err):
			l.logSeldom("cannot accept connections; trying again", err)
			l.sleep(pause)
			pause = min(2*pause, maxAcceptPause)
		default:
			return err
		}
	}
}

func (l *listener) register() bool {
	s := l.server
	s.mu.Lock()
	defer s.mu.Unlock()
	l.lifetime = s.currentLifetime()
	if l.lifetime.Draining() {
		return false
	}
	s.listeners = append(s.listeners, l)
	serving.Store(l, nil)
	return true
}

func (l *listener) unregister() {
	serving.Delete(l)
	var stopped <-chan struct{}
	if l.engine != nil {
		stopped = l.engine.Release()
	}
	s := l.server
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners = slices.DeleteFunc(s.listeners, func(other *listener) bool { return other == l })
	s.engines = slices.DeleteFunc(s.engines, isDone)
	if stopped != nil {
		s.engines = append(s.engines, stopped)
	}
}

func isDone(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

func (l *listener) startEngine() {
	var err error
	l.layers = layersOf(l.Listener, l.config.TLS)
	l.engine, err = engine.Listen(l.layers.base, engine.Options{
		Sweep:      l.sweepInterval(),
		WorkerIdle: max(l.config.WorkerIdle, time.Millisecond),
		KeepAlive:  l.keepAlive(),
		HandedOff:  func() { l.config.Count.HandOffs.Add(1) },
	})
	if err != nil && err != engine.ErrUnsupported && !isClosed(err) {
		l.logSeldom("cannot start the engine; using a goroutine per connection", err)
	}
}

// sweepInterval keeps the engine's lateness in noticing a deadline to a small part of the timeout.
func (l *listener) sweepInterval() time.Duration {
	shortest := exchange.DefaultHeaderTimeout
	for _, d := range []time.Duration{l.config.ReadTimeout, l.config.HeaderTimeout, l.config.IdleTimeout} {
		if d > 0 {
			shortest = min(shortest, d)
		}
	}
	return max(shortest/16, time.Millisecond)
}

func (l *listener) keepAlive() net.KeepAliveConfig {
	cfg := l.config
	period := cmp.Or(cfg.KeepAlivePeriod, -1) // negative leaves the socket's own
	return net.KeepAliveConfig{Enable: cfg.TCPKeepAlive, Idle: period, Interval: -1, Count: -1}
}

func (l *listener) acceptOne() error {
	if l.engine != nil {
		return l.acceptOnEngine()
	}
	nc, err := l.Accept()
	if err != nil {
		return err
	}
	// Twice, for TLS over a Filter.
	if tcp, ok := exchange.Bare(exchange.Bare(nc)).(*net.TCPConn); ok && l.config.TCPKeepAlive {
		_ = tcp.SetKeepAliveConfig(l.keepAlive()) // fails only if the connection is dead already
	}
	if l.config.TLS != nil {
		nc = tls.Server(nc, l.config.TLS)
	}
	c := portableConns.Get().(*conn)
	l.start(c, nc, func() {
		go func() {
			c.Run()
			c.recycle()
		}()
	})
	return nil
}

func (l *listener) acceptOnEngine() error {
	socket, err := l.engine.Accept()
	if err != nil {
		return err
	}
	nc, handle := l.layers.wrap(socket)
	if nc == nil {
		socket.Close()
		return nil
	}
	c := new(conn)
	c.Engine, c.Plain = handle, nc == net.Conn(socket)
	l.start(c, nc, func() { socket.Start(c) })
	return nil
}

func (l *listener) start(c *conn, nc net.Conn, run func()) {
	c.Accepted = true
	admitted := l.server.admit(c, nc, l.config, l.lifetime)
	overLimit := c.overLimit
	if admitted && l.config.Admitted != nil {
		l.config.Admitted(&c.Conn.Conn.Conn)
	}
	if admitted {
		run()
	} else {
		exchange.Bare(nc).Close()
	}
	if overLimit {
		l.logSeldom("refusing connections", exchange.ErrConcurrencyLimit)
		l.sleep(l.config.PauseWhenFull)
	}
}

func (l *listener) sleep(d time.Duration) {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-l.lifetime.Announced():
		}
	}
}

// logSeldom logs each message at most once in repeatedLogInterval.
func (l *listener) logSeldom(message string, err error) {
	if last, ok := l.lastLogged[message]; !ok || time.Since(last) > repeatedLogInterval {
		l.lastLogged[message] = time.Now()
		l.config.Log(slog.LevelError, message, "listener", exchange.AddressText(l.Addr()), "error", err)
	}
}

// isClosed matches the text too, because that is all that some wrappers pass on.
func isClosed(err error) bool {
	return errors.Is(err, net.ErrClosed) || err == io.EOF || strings.Contains(err.Error(), net.ErrClosed.Error())
}

// isTemporary reports whether accepting may work again: after a lack of resources, or after
// an error that belongs to the one connection, which Linux reports from accept (see accept(2)).
func isTemporary(err error) bool {
	var temporary interface{ Temporary() bool }
	if errors.As(err, &temporary) && temporary.Temporary() || errs.IsTimeout(err) {
		return true
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	return slices.Contains([]syscall.Errno{
		syscall.ENOBUFS, syscall.ENOMEM, syscall.ECONNABORTED, syscall.ECONNRESET, syscall.EPERM, syscall.EPROTO, syscall.ENOPROTOOPT,
		syscall.ENETDOWN, syscall.ENETUNREACH, syscall.EHOSTDOWN, syscall.EHOSTUNREACH, syscall.EOPNOTSUPP,
	}, errno) || errno == 64 && runtime.GOOS == "linux" // ENONET, which other systems lack
}
