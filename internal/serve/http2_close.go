package serve

import (
	"io"
	"slices"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/wire/http2"
)

// pongGrace is how long requests that are on their way are accepted, if the peer does not answer the ping after GOAWAY.
const pongGrace = time.Second

// A response that has just ended may still be in the socket's buffer, and its reader grants windows until
// it has it all. So a graceful end within recentResponse of one lingers longer. The peer normally closes at once.
const (
	recentResponse = 5 * time.Second
	readerSilence  = 3 * time.Second
	readerTime     = 30 * time.Second
)

var partingPing = [8]byte([]byte("farewell"))

// A stage is how far a connection is on its way to a graceful end (RFC 9113, 6.8).
type stage uint8

const (
	accepting stage = iota
	announced       // the peer has been told to open no more streams
	finishing       // no more are accepted, and the connection ends with the last
	closing
)

// announce begins a graceful end. It needs m.mu.
func (m *mux) announce() {
	if m.stage != accepting {
		return
	}
	m.stage = announced
	m.wire.AnnounceGoAway()
	m.wire.Ping(partingPing)
	m.pong = time.AfterFunc(pongGrace, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.goAway()
		m.flushAside()
	})
}

// goAway accepts no more streams. It needs m.mu.
func (m *mux) goAway() {
	if m.stage < finishing {
		m.stage = finishing
		m.wire.GoAway(http2.NoError, "")
		m.arm()
	}
}

// abortStreams is for a connection that is lost. It needs m.mu.
func (m *mux) abortStreams() {
	for _, open := range slices.Clone(m.wire.Streams()) {
		m.wire.Forget(open)
		open.Owner.(*stream).abort(ErrPeerLeft)
	}
}

// close ends the connection for the reason err. It is the reader's last act, and waits for the handlers.
func (m *mux) close(err error) {
	c := m.conn
	m.mu.Lock()
	_, fault := err.(*http2.ConnError)
	graceful := err == errDone || errs.IsTimeout(err) && m.wait != waitHeader
	if !graceful {
		defer time.AfterFunc(lingerTime, func() { bareConn(c.nc).Close() }).Stop() // the peer may not be reading
	}
	if fault {
		c.server.counters.rejectedMalformed.Add(1)
	} else if graceful || errs.IsTimeout(err) {
		m.goAway()
	}
	m.stage = closing
	if m.pong != nil {
		m.pong.Stop()
	}
	m.abortStreams()
	m.startStreams()
	for m.flush(); m.writing; {
		m.changed.Wait()
	}
	lingers := m.failure == nil && (fault || graceful)
	silence, total := lingerSilence, lingerTime
	if graceful && time.Since(time.Unix(m.retired, 0)) < recentResponse {
		silence, total = readerSilence, readerTime
	}
	if m.failure == nil || fault || err == io.EOF {
		m.failure = errDone
	} else {
		graceful, err = false, m.failure
	}
	m.mu.Unlock()

	if lingers { // a peer grants windows for as long as it reads, and input that is unread would reset the connection
		c.linger(silence, total)
	}
	m.awaitHandlers()
	m.dropInput()
	m.report(StateClosed)
	if graceful || err == io.EOF {
		err = errDone
	}
	c.outcome = c.finish(err)
	close(m.done)
}

func (m *mux) awaitHandlers() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.active > 0 {
		bareConn(m.conn.nc).Close()
	}
	for m.active > 0 {
		m.changed.Wait()
	}
}

// visitHTTP2 is drain.visit for an HTTP/2 connection.
func (d *drain) visitHTTP2(m *mux) {
	c := m.conn
	if seen := d.seen[c.id]; seen.at.IsZero() {
		d.seen[c.id] = sighting{at: time.Now()}
	}
	waited := time.Since(d.seen[c.id].at)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.announce()
	m.flushAside()
	for _, open := range m.wire.Streams() {
		s := open.Owner.(*stream)
		if s.cancel != nil && (s.events || c.config.CancelOnDisconnect) {
			s.cancel(ErrShuttingDown)
		}
		if s.events && !d.hasDeadline && waited >= eventsGrace {
			s.interrupt(ErrShuttingDown)
		}
	}
	if m.stage == finishing && m.active == 0 && !m.writing && waited >= headerGrace {
		bareConn(c.nc).Close() // its deadlines do nothing
	}
}

// cutOff is conn.cutOff for an HTTP/2 connection, which stays open only for the responses that will end by themselves.
func (m *mux) cutOff() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.goAway()
	for _, open := range slices.Clone(m.wire.Streams()) {
		if s := open.Owner.(*stream); s.source != nil {
			s.reset(ErrShuttingDown)
		}
	}
	m.flushAside()
	if len(m.wire.Streams()) == 0 {
		bareConn(m.conn.nc).Close()
	}
}
