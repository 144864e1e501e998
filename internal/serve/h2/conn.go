// Package h2 is the server's driver for HTTP/2: it turns frames into exchanges and back, and decides no policy.
// It imports socket, exchange, engine and the packages below them.
package h2

import (
	"cmp"
	"crypto/tls"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/serve/socket"
	"github.com/brisk/brisk/internal/wire/http2"
)

// The default limits of a connection.
const (
	maxStreams = 128
	// A stream starts with firstWindow, and gets streamWindow once its body is being read and the memory budget allows.
	firstWindow  = 64 << 10
	streamWindow = 512 << 10
)

func (c *Conn) maxStreams() int { return cmp.Or(c.config.HTTP2.MaxStreams, maxStreams) }

// maxHandlers also counts the handlers whose streams have been reset, which the peer no longer does.
func (c *Conn) maxHandlers() int { return 2 * c.maxStreams() }

// A Pool holds the streams of one server between requests. The zero value is ready.
type Pool struct{ streams sync.Pool }

// A Conn is an HTTP/2 connection. No goroutine owns it. There are two roles, each held by one
// goroutine at a time or by none: the reader (see Read) and the writer (see flush).
//
// Its methods may be called from any goroutine. Locks are taken in this order: reporting, mu, a Runner's own.
type Conn struct {
	socket *socket.Conn
	config *exchange.Config
	pool   *Pool
	closed func(error)

	// The reader's.
	in        []byte
	consumed  int
	filled    bool // the last read filled in
	event     http2.Event
	opened    uint64    // how many streams have been accepted
	received  int64     // bytes of input so far
	arrivals  []arrival // of the input at hand, if the server has a MaxQueueWait
	resets    []uint32  // the streams that frames further on in the input reset, sorted
	hungUp    bool      // the peer is known to have closed its side after that input
	unstarted []*stream // their bodies may be in the input that is at hand

	calls      atomic.Uint64 // counts the reader's entries into handlers and its returns, so it is odd inside one
	hasStandby atomic.Bool   // a standby is on its way
	standby    func()        // c.standBy, bound once so that starting it allocates nothing

	writes exchange.Timer // the writer's

	mu       sync.Mutex // guards what follows, and the streams. The user's code never runs under it
	changed  sync.Cond  // a write or a stream has ended
	wire     http2.Conn
	counted  int       // see countBuffers
	active   int       // streams that are accepted and not retired
	retired  int64     // when the last one was, in Unix seconds
	queue    []*stream // those that wait to send, the longest first
	sent     uint64    // counts the pieces of bodies
	writing  bool
	inHeader bool
	wait     readWait
	stage    stage
	resetter *time.Timer // set while resets are owed
	pong     *time.Timer // stands in for the answer to the ping that follows the first GOAWAY
	health   *health     // nil unless the peer is pinged
	failure  error       // why nothing more can be written

	reporting sync.Mutex // orders the calls of Hooks.StateChanged; guards reported
	reported  exchange.State
}

// New returns the driver for s, of which in, a buffer from package mem, has been read. The caller must call Read.
// When the connection has ended and its handlers have returned, closed is called with the reason.
func New(s *socket.Conn, in []byte, pool *Pool, closed func(error)) *Conn {
	c := &Conn{socket: s, config: s.Config, pool: pool, closed: closed, in: in, inHeader: true, wait: waitHeader}
	c.standby, c.changed.L, c.wire.Unvetted = c.standBy, &c.mu, s.Config.Unvetted
	c.writes.Clock = &s.Config.Clock
	own := &s.Config.HTTP2
	c.wire.Bounds = own.Bounds
	c.wire.StartServer(http2.Settings{
		MaxStreams: c.maxStreams(), StreamWindow: cmp.Or(own.StreamWindow, firstWindow), MaxHeaderBytes: s.Config.MaxHeaderBytes,
		WebSockets: s.Config.HTTP2WebSockets,
	})
	if !s.Secure {
		c.reported = exchange.StateActive // by the first bytes
	} else if state := s.Net.(exchange.TLSConn).ConnectionState(); state.Version < tls.VersionTLS12 { // RFC 9113, 9.2
		_ = c.wire.Abort(&http2.ConnError{Code: http2.InadequateSecurity, Reason: "HTTP/2 needs TLS 1.2 or later"})
	} else if own.StrictCiphers && state.Version == tls.VersionTLS12 && isProhibited(tls.CipherSuiteName(state.CipherSuite)) {
		_ = c.wire.Abort(&http2.ConnError{Code: http2.InadequateSecurity, Reason: "HTTP/2 prohibits this cipher suite"})
	}
	if own.PingAfter > 0 {
		c.startHealthCheck()
	}
	c.noteInput(len(in))
	s.Shared.Store(true)
	s.ReadBy(s.Config.HeaderDeadline(s.Since))
	return c
}

// isProhibited reports whether a suite of TLS 1.2 lacks an ephemeral key exchange or authenticated encryption (RFC 9113, appendix A).
func isProhibited(suite string) bool {
	return !strings.Contains(suite, "_ECDHE_") || !strings.Contains(suite, "_GCM_") && !strings.Contains(suite, "_CHACHA20_")
}

// Refuse tells a peer that has chosen HTTP/2 that none of its streams will be served.
func Refuse(s *socket.Conn, why error) {
	var wire http2.Conn
	wire.StartServer(http2.Settings{})
	wire.GoAway(http2.EnhanceYourCalm, why.Error())
	var timer exchange.Timer
	timer.Reset(socket.LingerTime)
	if s.Write(wire.Out, &timer) == nil {
		s.Linger(socket.LingerSilence, socket.LingerTime)
	}
}

// A readWait is what the connection's read deadline stands for.
type readWait uint8

const (
	waitUnknown readWait = iota // a stream has begun since the deadline was set
	waitHeader
	waitStreams // which have deadlines of their own
	waitIdle
	waitOver
)

// armRead sets the read deadline if the connection waits for something else than before.
// So frames that open no stream do not keep it alive. It needs c.mu.
func (c *Conn) armRead() {
	wait := waitIdle
	switch {
	case c.stage == closing:
		return
	case c.failure != nil || c.stage == finishing && c.active == 0:
		wait = waitOver
	case c.inHeader:
		wait = waitHeader
	case c.active > 0:
		wait = waitStreams
	}
	if wait == c.wait {
		return
	}
	switch c.wait = wait; wait {
	case waitOver:
		c.socket.ReadBy(exchange.LongAgo) // which wakes the reader, wherever it waits
	case waitHeader:
		c.socket.ReadBy(c.config.HeaderDeadline(time.Now()))
	case waitStreams:
		c.socket.ReadBy(time.Time{})
	default:
		c.socket.ReadBy(c.config.IdleDeadline())
	}
	if c.active == 0 {
		c.socket.Phase.Store(socket.Idle)
	}
}

// report tells Hooks.StateChanged, if any, that the connection has a stream, or that it has none and all is written.
// StateClosed only ends the reports: the owner of the socket reports that.
func (c *Conn) report(state exchange.State) {
	if c.config.StateChanged == nil {
		return
	}
	c.reporting.Lock()
	defer c.reporting.Unlock()
	c.mu.Lock()
	idle := c.active == 0 && !c.writing && len(c.wire.Out) == 0
	c.mu.Unlock()
	if state == c.reported || c.reported == exchange.StateClosed {
		return
	}
	if state == exchange.StateIdle && (!idle || c.reported == exchange.StateNew) {
		return // only a connection that has been active can be idle
	}
	c.reported = state
	if state != exchange.StateClosed && !c.socket.Guard(func() { c.socket.Report(state) }) {
		c.socket.Cut()
	}
}
