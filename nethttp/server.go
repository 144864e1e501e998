package nethttp

import (
	"context"
	"crypto/tls"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/serve"
)

// A Server stands in for an [http.Server]: it has all its fields and methods, with their meanings.
// The zero value is ready. Set the fields before it serves, and do not copy it.
type Server struct {
	// Addr is where ListenAndServe and ListenAndServeTLS listen. Empty means port 80 or 443.
	Addr string
	// Handler answers the requests. Nil means http.DefaultServeMux.
	Handler http.Handler
	// DisableGeneralOptionsHandler gives "OPTIONS *" to Handler. Otherwise the server answers it with an empty 200.
	DisableGeneralOptionsHandler bool
	// TLSConfig is the base for ServeTLS and ListenAndServeTLS, which use a copy of it.
	TLSConfig *tls.Config

	// ReadTimeout is the time allowed for a whole request. Zero allows 60 s for each step of
	// progress in the body. Negative allows any time.
	ReadTimeout time.Duration
	// ReadHeaderTimeout is the time allowed for a request's header. Zero means ReadTimeout,
	// or 30 s if that is zero too. Negative allows any time.
	ReadHeaderTimeout time.Duration
	// WriteTimeout is the time from the end of a request's header to the end of its response.
	// Zero allows 60 s for each step of progress in a write. Negative allows any time.
	WriteTimeout time.Duration
	// IdleTimeout is the time allowed between requests. Zero means ReadTimeout,
	// or 620 s if that is zero too. Negative allows any time.
	IdleTimeout time.Duration
	// MaxHeaderBytes bounds a request's line and header. Unless it is positive, http.DefaultMaxHeaderBytes holds.
	MaxHeaderBytes int

	// TLSNextProto holds the functions that serve a connection whose handshake chose their protocol by ALPN.
	// The connection is closed when one returns. Unless Protocols is set, a map without "h2" turns HTTP/2 off.
	// Their http.Server, which is also the value of http.ServerContextKey, has a copy of the fields here.
	TLSNextProto map[string]func(*http.Server, *tls.Conn, http.Handler)
	// ConnState, if set, is told of each change in a connection's state. It gets the listener's
	// own connections, so each of those then keeps a goroutine while it is idle.
	ConnState func(net.Conn, http.ConnState)
	// ErrorLog gets panics, failed handshakes and the like. Nil means the standard logger.
	ErrorLog *log.Logger
	// BaseContext, if set, returns the context from which those of a listener's requests descend.
	BaseContext func(net.Listener) context.Context
	// ConnContext, if set, derives the context of a new connection. It costs what ConnState does.
	ConnContext func(ctx context.Context, c net.Conn) context.Context
	// HTTP2, if set, tunes HTTP/2. Its sizes of frames and header tables are upper limits: the server asks for at most
	// 16 KB and 4 KB. Windows are at least 64 KB. CountError gets names such as "conn_protocol_error".
	HTTP2 *http.HTTP2Config
	// Protocols, if set, says which protocols are served. The default is HTTP/1, and HTTP/2 over TLS.
	Protocols *http.Protocols

	// The rest is brisk's own, and means what it does in a brisk.Server.

	// MaxBufferedBytes bounds the memory that all peers together can make the server hold: partial headers, bodies
	// that wait for their handler, and unread responses. The default is half of GOMEMLIMIT, or 1 GB without that.
	// Negative means no bound.
	MaxBufferedBytes int
	// MaxQueueWait, if positive, sheds load: while requests keep waiting longer than this for their handler, they get 503.
	MaxQueueWait time.Duration
	// ProbePaths are the paths of health probes, such as "/livez", which MaxQueueWait never refuses.
	ProbePaths []string

	core         serve.Server
	closed       atomic.Bool
	noKeepAlives atomic.Bool

	mu         sync.Mutex
	standard   *http.Server // see standardServer
	onShutdown []func()
}

// Stats returns the server's counts. It looks at each open connection, so call it per scrape, not per request.
func (s *Server) Stats() brisk.Stats { return brisk.Stats(s.core.Stats()) }

// newConnGrace is how long a shutdown leaves a new connection to begin its first request.
const newConnGrace = 5 * time.Second

// Shutdown closes the listeners and the idle connections, and waits for the others to finish their
// requests, but not for hijacked ones. If ctx ends first it returns ctx.Err(), and running handlers go on.
// The Server cannot serve again.
func (s *Server) Shutdown(ctx context.Context) error {
	s.markClosed()
	return s.core.Shutdown(ctx, serve.Drain{NewGrace: newConnGrace, Begun: func() { s.announceShutdown() }})
}

// Close closes the listeners and all connections but the hijacked ones, and waits for no handler.
// It returns any error from closing a listener. The Server cannot serve again.
func (s *Server) Close() error {
	s.markClosed()
	return s.core.Close()
}

// markClosed reports whether it is the first call.
func (s *Server) markClosed() bool {
	s.core.NeverRestart()
	return !s.closed.Swap(true)
}

// RegisterOnShutdown has f called, on a goroutine of its own, when Shutdown begins. It is the way to tell hijacked
// connections and endless responses to finish. A prefork worker that is stopping calls it too, and waits for it.
func (s *Server) RegisterOnShutdown(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onShutdown = append(s.onShutdown, f)
}

// announceShutdown starts the functions from RegisterOnShutdown.
func (s *Server) announceShutdown() *sync.WaitGroup {
	s.mu.Lock()
	defer s.mu.Unlock()
	var running sync.WaitGroup
	for _, f := range s.onShutdown {
		running.Go(f)
	}
	return &running
}

// SetKeepAlivesEnabled says whether a connection may serve more than one request, as it may by default.
// False also closes the connections that are idle.
func (s *Server) SetKeepAlivesEnabled(v bool) {
	if s.noKeepAlives.Store(!v); !v {
		s.core.CloseIdleConns()
	}
}

// standardServer returns the http.Server for code that expects one. It never serves.
func (s *Server) standardServer() *http.Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.standard == nil {
		s.standard = &http.Server{
			Addr: s.Addr, Handler: s.Handler, DisableGeneralOptionsHandler: s.DisableGeneralOptionsHandler, TLSConfig: s.TLSConfig,
			ReadTimeout: s.ReadTimeout, ReadHeaderTimeout: s.ReadHeaderTimeout, WriteTimeout: s.WriteTimeout, IdleTimeout: s.IdleTimeout,
			MaxHeaderBytes: s.MaxHeaderBytes, TLSNextProto: s.TLSNextProto, ConnState: s.ConnState, ErrorLog: s.ErrorLog,
			BaseContext: s.BaseContext, ConnContext: s.ConnContext, HTTP2: s.HTTP2, Protocols: s.Protocols,
		}
		s.standard.RegisterOnShutdown(func() { _ = s.Shutdown(context.Background()) }) // its caller has gone on
	}
	return s.standard
}
