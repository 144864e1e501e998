package brisk

import (
	"net"
	"reflect"
	"runtime"
	"slices"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/positive"
)

const (
	defaultServerName      = "brisk"
	defaultReadBufferSize  = 4 << 10
	maxReadBufferSize      = 16 << 10
	defaultWriteBufferSize = 32 << 10
	defaultWorkerIdle      = 10 * time.Second
)

// configure translates the Server's fields for the packages that serve.
func (s *Server) configure(c *exchange.Config) {
	c.Hooks = s.hooks()
	c.Name = s.Name
	if c.Name == "" && !s.NoDefaultServerHeader {
		c.Name = defaultServerName
	}

	c.ReadTimeout, c.WriteTimeout, c.IdleTimeout = s.ReadTimeout, s.WriteTimeout, s.IdleTimeout
	c.MaxBodyBytes = positive.Or(s.MaxRequestBodySize, DefaultMaxRequestBodySize)
	c.MaxHeaderBytes = positive.Or(s.MaxHeaderBytes, positive.Or(s.ReadBufferSize, DefaultMaxHeaderBytes))
	c.Concurrency = positive.Or(s.Concurrency, DefaultConcurrency)
	c.MaxBufferedBytes, c.MaxQueueWait = s.MaxBufferedBytes, max(s.MaxQueueWait, 0)
	c.PauseWhenFull = s.SleepWhenConcurrencyLimitsExceeded
	c.MaxConnsPerIP = s.MaxConnsPerIP
	c.MaxRequestsPerConn = s.MaxRequestsPerConn
	if s.DisableKeepalive {
		c.MaxRequestsPerConn = 1
	}
	c.GetOnly = s.GetOnly
	c.H2C, c.HTTP2WebSockets = s.H2C, s.HTTP2WebSockets

	c.StreamBodies = s.StreamRequestBody
	c.NoSpooling = s.DisablePreParseMultipartForm
	c.CancelOnDisconnect = s.CancelOnDisconnect
	c.KeepHijacked = &s.KeepHijackedConns
	c.NoHijackOnShutdown = s.CloseOnShutdown
	c.NoDate = s.NoDefaultDate
	c.NoContentType = s.NoDefaultContentType
	c.KeepNameCase = s.DisableHeaderNamesNormalizing
	c.LazyTime = s.LazyRequestTime
	c.LogAllErrors = s.LogAllErrors
	c.SecureErrors = s.SecureErrorLogMessage

	c.TCPKeepAlive, c.KeepAlivePeriod = s.TCPKeepalive, s.TCPKeepalivePeriod
	c.ReadBufferSize = positive.Or(s.ReadBufferSize, defaultReadBufferSize)
	if c.ReadBufferSize > maxReadBufferSize { // it is set to allow large headers, for which the buffer grows anyway
		c.ReadBufferSize = defaultReadBufferSize
	}
	c.WriteBufferSize = positive.Or(s.WriteBufferSize, defaultWriteBufferSize)
	c.ReduceMemory = s.ReduceMemoryUsage
	c.WorkerIdle = positive.Or(s.MaxIdleWorkerDuration, defaultWorkerIdle)
}

// serverHooks is a Server's functions as package exchange calls them. Each reads its field at
// the time of the call. They are kept between calls of ServeConn, which then allocates nothing.
type serverHooks struct {
	exchange.Hooks
	has [5]bool // which of the optional ones are set
}

func ctxOf(x *exchange.Exchange) *RequestCtx { return x.Owner.(*RequestCtx) }

func (s *Server) hooks() *exchange.Hooks {
	has := [...]bool{s.ErrorHandler != nil, s.ErrorWriter != nil, s.HeaderReceived != nil, s.ConnState != nil, s.onReject != nil}
	if kept := s.keptHooks.Load(); kept != nil && kept.has == has {
		return &kept.Hooks
	}
	h := &serverHooks{has: has, Hooks: exchange.Hooks{
		NewExchange: s.newExchange,
		Handle:      func(x *exchange.Exchange) { s.Handler(ctxOf(x)) },
		HandlerName: func() string { return runtime.FuncForPC(reflect.ValueOf(s.Handler).Pointer()).Name() },
		Log:         s.log,
		IsProbe:     func(x *exchange.Exchange) bool { return x.HasPath(s.ProbePaths) },
		Expect:      s.expect,
		Protocol:    func(_ *exchange.Conn, name string) func(net.Conn) error { return s.protocol(name) },
	}}
	if s.ErrorHandler != nil {
		h.HandleError = func(x *exchange.Exchange, err error) { s.ErrorHandler(ctxOf(x), err) }
	}
	if s.ErrorWriter != nil {
		h.WriteError = func(x *exchange.Exchange, why exchange.Refusal) { s.ErrorWriter(ctxOf(x), (*StatusError)(&why)) }
	}
	if s.HeaderReceived != nil {
		h.RequestLimits = func(x *exchange.Exchange) exchange.Limits {
			own := s.HeaderReceived(&x.Request.Header)
			return exchange.Limits{ReadTimeout: own.ReadTimeout, WriteTimeout: own.WriteTimeout, MaxBodyBytes: own.MaxRequestBodySize}
		}
	}
	if s.ConnState != nil {
		h.StateChanged = func(c net.Conn, state exchange.State) { s.ConnState(c, ConnState(state)) }
	}
	if s.onReject != nil {
		h.Rejected = func(outcome *Outcome) {
			for _, f := range slices.Backward(s.onReject) {
				f(outcome)
			}
		}
	}
	s.keptHooks.Store(h)
	return &h.Hooks
}

func (s *Server) newExchange() *exchange.Exchange {
	ctx := &RequestCtx{server: s}
	ctx.exchange.Bind(ctx, &ctx.Request, &ctx.Response)
	return &ctx.exchange
}

func (s *Server) expect(x *exchange.Exchange) int {
	if s.ExpectHandler != nil {
		return s.ExpectHandler(ctxOf(x))
	}
	if s.ContinueHandler != nil && !s.ContinueHandler(&x.Request.Header) {
		return StatusExpectationFailed
	}
	return StatusContinue
}

func (s *Server) protocol(name string) func(net.Conn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.protocols[name]
}
