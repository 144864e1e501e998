package brisk

import (
	"time"

	"github.com/brisk/brisk/internal/positive"
	"github.com/brisk/brisk/internal/serve"
)

const (
	defaultServerName      = "brisk"
	defaultReadBufferSize  = 4 << 10
	defaultWriteBufferSize = 32 << 10
	defaultWorkerIdle      = 10 * time.Second
)

// configure translates the Server's fields for package serve.
func (s *Server) configure(c *serve.Config) {
	c.App = (*app)(s)
	c.Name = s.Name
	if c.Name == "" && !s.NoDefaultServerHeader {
		c.Name = defaultServerName
	}

	c.ReadTimeout, c.WriteTimeout, c.IdleTimeout = s.ReadTimeout, s.WriteTimeout, s.IdleTimeout
	c.MaxBodyBytes = positive.Or(s.MaxRequestBodySize, DefaultMaxRequestBodySize)
	c.MaxHeaderBytes = positive.Or(s.MaxHeaderBytes, positive.Or(s.ReadBufferSize, DefaultMaxHeaderBytes))
	c.Concurrency = positive.Or(s.Concurrency, DefaultConcurrency)
	c.PauseWhenFull = s.SleepWhenConcurrencyLimitsExceeded
	c.MaxConnsPerIP = s.MaxConnsPerIP
	c.MaxRequestsPerConn = s.MaxRequestsPerConn
	c.OneRequestPerConn = s.DisableKeepalive
	c.GetOnly = s.GetOnly
	c.HTTP2, c.H2C = s.HTTP2, s.H2C

	c.ReportStates = s.ConnState != nil
	c.PerRequestLimits = s.HeaderReceived != nil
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
	c.WriteBufferSize = positive.Or(s.WriteBufferSize, defaultWriteBufferSize)
	c.ReduceMemory = s.ReduceMemoryUsage
	c.WorkerIdle = positive.Or(s.MaxIdleWorkerDuration, defaultWorkerIdle)
}
