package serve

import (
	"bytes"
	"crypto/tls"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/wire/http1"
	"github.com/brisk/brisk/internal/wire/http2"
)

// The limits of an HTTP/2 connection.
const (
	maxStreams   = 128
	streamWindow = 512 << 10
	// maxHandlers also counts the handlers whose streams have been reset, which the peer no longer does.
	maxHandlers = 2 * maxStreams
)

var errHTTP2 = errors.New("the connection goes on with HTTP/2")

// A mux is the HTTP/2 side of a conn. No goroutine owns it. There are two roles, each held by one
// goroutine at a time or by none: the reader (see read) and the writer (see flush).
type mux struct {
	conn *conn

	// The reader's.
	in        []byte
	consumed  int
	filled    bool // the last read filled in
	event     http2.Event
	opened    uint64    // how many streams have been accepted
	unstarted []*stream // their bodies may be in the input that is at hand

	turn    atomic.Uint64 // odd while the reader is inside a handler
	armed   atomic.Bool   // a standby is on its way
	standby func()        // m.standBy, bound once so that starting it allocates nothing

	mu       sync.Mutex // guards what follows, and the streams. The user's code never runs under it
	changed  sync.Cond  // a write or a stream has ended
	wire     http2.Conn
	active   int       // streams that are accepted and not retired
	retired  int64     // when the last one was, in Unix seconds
	queue    []*stream // those that wait to send, the longest first
	sent     uint64    // counts the pieces of bodies
	writing  bool
	inHeader bool
	wait     readWait
	stage    stage
	pong     *time.Timer // stands in for the answer to the ping that follows the first GOAWAY
	failure  error       // why nothing more can be written

	reporting sync.Mutex // orders the calls of App.StateChanged
	reported  State

	done chan struct{} // closed once conn.outcome is set
}

// speaksHTTP2 reports whether a first request that HTTP/1 refused with err is a client's preface. What
// names no HTTP/1 at all is taken for a faulty one, whose sender could not read a 400 (RFC 9113, 3.4).
func (c *conn) speaksHTTP2(err error) bool {
	if _, syntax := err.(*http1.Error); !syntax || !c.config.H2C || c.secure || c.requests.Load() > 0 {
		return false
	}
	line, _, _ := bytes.Cut(c.work.buffered(), []byte("\n"))
	return !bytes.Contains(line, []byte("HTTP/1"))
}

// startHTTP2 gives the connection, with the input that it has buffered, to a new mux.
func (c *conn) startHTTP2() *mux {
	m := &mux{conn: c, inHeader: true, wait: waitHeader, done: make(chan struct{})}
	m.standby, m.changed.L = m.standBy, &m.mu
	if w := c.work; w != nil {
		m.in, m.consumed, w.in = w.in, w.consumed, nil
		if w.x.begun {
			c.endExchange()
		}
		c.returnWorkspace()
	}
	m.wire.StartServer(http2.Settings{MaxStreams: maxStreams, StreamWindow: streamWindow, MaxHeaderBytes: c.config.MaxHeaderBytes})
	if !c.secure {
		m.reported = StateActive // by the first bytes
	} else if c.nc.(tlsConn).ConnectionState().Version < tls.VersionTLS12 { // RFC 9113, 9.2
		_ = m.wire.Abort(&http2.ConnError{Code: http2.InadequateSecurity, Reason: "HTTP/2 needs TLS 1.2 or later"})
	}
	c.escaped.Store(true)
	c.wake(phaseActive)
	c.armHeader()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.mux = m
	return m
}

// turnAwayHTTP2 tells a peer that chooses HTTP/2 by ALPN that none of its streams will be served, and reports whether it did.
func (c *conn) turnAwayHTTP2(limit error) bool {
	secure := c.nc.(tlsConn)
	c.nc.SetWriteDeadline(c.since.Add(lingerTime))
	if secure.Handshake() != nil || secure.ConnectionState().NegotiatedProtocol != "h2" {
		return false
	}
	var wire http2.Conn
	wire.StartServer(http2.Settings{})
	wire.GoAway(http2.EnhanceYourCalm, limit.Error())
	c.work.out, c.unread = append(c.work.out, wire.Out...), true
	return true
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

// arm sets the read deadline if the connection waits for something else than before.
// So frames that open no stream do not keep it alive. It needs m.mu.
func (m *mux) arm() {
	c, wait, t := m.conn, waitIdle, m.conn.config.idleTimeout()
	switch {
	case m.stage == closing:
		return
	case m.failure != nil || m.stage == finishing && m.active == 0:
		wait = waitOver
	case m.inHeader:
		wait, t = waitHeader, timeout{c.config.ReadTimeout, defaults.header}
	case m.active > 0:
		wait, t = waitStreams, timeout{set: -1}
	}
	if wait == m.wait {
		return
	}
	m.wait = wait
	if wait == waitOver {
		c.nc.SetReadDeadline(longAgo) // which calls the reader, wherever it waits
	} else {
		c.armRead(t)
	}
	if m.active == 0 {
		c.phase.Store(phaseIdle)
	}
}

// report tells App.StateChanged that the connection has a stream, or that it has none and all is written.
func (m *mux) report(state State) {
	c := m.conn
	m.reporting.Lock()
	defer m.reporting.Unlock()
	m.mu.Lock()
	idle := m.active == 0 && !m.writing && len(m.wire.Out) == 0
	m.mu.Unlock()
	if state == m.reported || m.reported == StateClosed {
		return
	}
	if state == StateIdle && (!idle || m.reported == StateNew) {
		return // only a connection that has been active can be idle
	}
	m.reported = state
	if state == StateClosed {
		return // finish reports it
	}
	returned := false
	c.guard(func() {
		c.report(state)
		returned = true
	})
	if !returned {
		bareConn(c.nc).Close()
	}
}

// result waits for the end of the connection, and returns what ServeConn does.
func (m *mux) result() error {
	<-m.done
	return m.conn.outcome
}
