package nethttp

import (
	"cmp"
	"context"
	"math"
	"net"
	"net/http"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/positive"
	"github.com/brisk/brisk/internal/stdhttp"
)

const (
	// headerSlack is what net/http allows beyond MaxHeaderBytes.
	headerSlack    = 4 << 10
	readBufferSize = 4 << 10
	workerIdle     = 10 * time.Second
)

func init() {
	stdhttp.CoreOf = func(server interface{ SetKeepAlivesEnabled(bool) }) stdhttp.Core {
		s := server.(*Server)
		return stdhttp.Core{Server: &s.core, Standard: s.standardServer, Config: func() *exchange.Config { return s.config(context.Background()) }}
	}
}

// A service is a Server on one listener. Its methods are the hooks of package exchange.
type service struct {
	server    *Server
	standard  *http.Server
	base      context.Context
	protocols http.Protocols
}

// config translates the Server's fields for the packages that serve.
func (s *Server) config(base context.Context) *exchange.Config {
	v := &service{server: s, standard: s.standardServer(), protocols: s.protocols()}
	v.base = context.WithValue(base, http.ServerContextKey, v.standard)
	c := &exchange.Config{
		Hooks: &exchange.Hooks{
			NewExchange: newExchange,
			Handle:      v.handle,
			HandlerName: func() string { return "of a nethttp.Server" },
			HandleError: v.refuse,
			Log:         v.log,
			Fault:       v.fault,
			Protocol:    v.nextProtocol,
			IsProbe:     func(x *exchange.Exchange) bool { return x.HasPath(s.ProbePaths) },
			Admitted:    v.admitted,
		},
		// A positive WriteTimeout runs from the header, not from the first write, so each request sets it as a deadline.
		Limits:           exchange.Limits{ReadTimeout: s.ReadTimeout, WriteTimeout: min(s.WriteTimeout, 0)},
		HeaderTimeout:    s.ReadHeaderTimeout,
		HandshakeTimeout: shortest(s.ReadHeaderTimeout, s.ReadTimeout, s.WriteTimeout),
		IdleTimeout:      cmp.Or(s.IdleTimeout, s.ReadTimeout),
		MaxHeaderBytes:   min(positive.Or(s.MaxHeaderBytes, http.DefaultMaxHeaderBytes), math.MaxInt-headerSlack) + headerSlack,
		Concurrency:      math.MaxInt,
		MaxBufferedBytes: s.MaxBufferedBytes,
		MaxQueueWait:     max(s.MaxQueueWait, 0),
		ReadBufferSize:   readBufferSize,
		WriteBufferSize:  1, // a response does not wait for the handler of a pipelined request
		WorkerIdle:       workerIdle,
		HTTP2:            http2Settings(cmp.Or(s.HTTP2, new(http.HTTP2Config))),
		H2C:              v.protocols.UnencryptedHTTP2(),
		Portable:         s.ConnState != nil || s.ConnContext != nil,

		StreamBodies: true, NoContentType: true, LazyTime: true, LazyContinue: true, PatientContext: true, PassPreface: true,
		Unvetted: true, GoWire: true,
	}
	if s.ConnState != nil {
		c.StateChanged = v.stateChanged
	}
	return c
}

// shortest returns the least of the timeouts that are positive, or zero.
func shortest(timeouts ...time.Duration) (least time.Duration) {
	for _, timeout := range timeouts {
		if timeout > 0 && (least == 0 || timeout < least) {
			least = timeout
		}
	}
	return least
}

// admitted calls the user's code where net/http does: on the goroutine that accepts, one connection at a time.
func (s *service) admitted(c *exchange.Conn) {
	ctx := s.base
	if derive := s.server.ConnContext; derive != nil {
		if ctx = derive(ctx, c.Net); ctx == nil {
			panic("ConnContext returned nil")
		}
	}
	c.Scope = newScope(ctx, c.Net)
	if changed := s.server.ConnState; changed != nil {
		changed(c.Net, http.StateNew)
	}
}

func (s *service) stateChanged(nc net.Conn, state exchange.State) {
	if state != exchange.StateNew { // admitted has reported that
		s.server.ConnState(nc, http.ConnState(state))
	}
}
