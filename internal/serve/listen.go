package serve

import (
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/brisk/brisk/internal/engine"
	"github.com/brisk/brisk/internal/errs"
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
	server *Server
	config *Config
	epoch  *epoch
	engine engine.Listener // nil on the portable path

	lastLogged map[string]time.Time
}

// Serve accepts connections until ln is closed, for which it returns nil, or fails for good.
// The connections outlive it. It keeps cfg.
func (s *Server) Serve(ln net.Listener, cfg *Config) error {
	cfg.cleanName()
	l := &listener{Listener: ln, server: s, config: cfg, lastLogged: map[string]time.Time{}}
	if !l.register() {
		ln.Close()
		return nil
	}
	defer l.unregister()
	l.startEngine()

	for pause := firstAcceptPause; ; {
		err := l.acceptOne()
		switch {
		case err == nil:
			pause = firstAcceptPause
		case l.epoch.draining.Load() || isClosed(err):
			return nil
		case isTemporary(err):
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
	l.epoch = s.currentEpoch()
	if l.epoch.draining.Load() {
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
	l.engine, err = engine.Listen(l.Listener, engine.Options{
		Sweep:      l.config.sweepInterval(),
		WorkerIdle: max(l.config.WorkerIdle, time.Millisecond),
		KeepAlive:  l.config.keepAlive(),
		HandedOff:  func() { l.server.counters.handOffs.Add(1) },
	})
	if err != nil && err != engine.ErrUnsupported && !isClosed(err) {
		l.logSeldom("cannot start the engine; using a goroutine per connection", err)
	}
}

func (cfg *Config) keepAlive() net.KeepAliveConfig {
	period := cmp.Or(cfg.KeepAlivePeriod, -1) // negative leaves the socket's own
	return net.KeepAliveConfig{Enable: cfg.TCPKeepAlive, Idle: period, Interval: -1, Count: -1}
}

func (l *listener) acceptOne() error {
	if l.engine != nil {
		socket, err := l.engine.Accept()
		if err != nil {
			return err
		}
		c := &conn{socket: socket, plain: l.config.TLS == nil}
		l.start(c, socket, func() { socket.Start(c) })
		return nil
	}

	nc, err := l.Accept()
	if err != nil {
		return err
	}
	if tcp, ok := bareConn(nc).(*net.TCPConn); ok && l.config.TCPKeepAlive {
		_ = tcp.SetKeepAliveConfig(l.config.keepAlive()) // fails only if the connection is dead already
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

func (l *listener) start(c *conn, nc net.Conn, run func()) {
	c.accepted = true
	if l.config.TLS != nil {
		nc = tls.Server(nc, l.config.TLS)
	}
	admitted := l.server.admit(c, nc, l.config, l.epoch)
	overLimit := c.overLimit
	if admitted {
		run()
	} else {
		bareConn(nc).Close()
	}
	if overLimit {
		l.logSeldom("refusing connections", ErrConcurrencyLimit)
		l.sleep(l.config.PauseWhenFull)
	}
}

func (l *listener) sleep(d time.Duration) {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-l.epoch.done:
		}
	}
}

// logSeldom logs each message at most once in repeatedLogInterval.
func (l *listener) logSeldom(message string, err error) {
	if last, ok := l.lastLogged[message]; !ok || time.Since(last) > repeatedLogInterval {
		l.lastLogged[message] = time.Now()
		l.config.App.Log(slog.LevelError, message, "listener", addressText(l.Addr()), "error", err)
	}
}

// isClosed matches the text too, because that is all that some wrappers pass on.
func isClosed(err error) bool {
	return errors.Is(err, net.ErrClosed) || err == io.EOF || strings.Contains(err.Error(), net.ErrClosed.Error())
}

func isTemporary(err error) bool {
	var temporary interface{ Temporary() bool }
	if errors.As(err, &temporary) && temporary.Temporary() {
		return true
	}
	return errs.IsTimeout(err) || errors.Is(err, syscall.ENOBUFS) || errors.Is(err, syscall.ENOMEM)
}
