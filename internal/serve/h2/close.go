package h2

import (
	"io"
	"slices"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/serve/socket"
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

var goAwayPing = [8]byte([]byte("farewell"))

// A stage is how far a connection is on its way to a graceful end (RFC 9113, 6.8).
type stage uint8

const (
	accepting stage = iota
	announced       // the peer has been told to open no more streams
	finishing       // no more are accepted, and the connection ends with the last
	closing
)

// announce begins a graceful end. It needs c.mu.
func (c *Conn) announce() {
	if c.stage != accepting {
		return
	}
	c.stage = announced
	c.wire.AnnounceGoAway()
	c.wire.Ping(goAwayPing)
	c.pong = time.AfterFunc(pongGrace, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.goAway()
		c.flushAsync()
	})
}

// goAway accepts no more streams. It needs c.mu.
func (c *Conn) goAway() {
	if c.stage < finishing {
		c.stage = finishing
		c.wire.GoAway(http2.NoError, "")
		c.armRead()
	}
}

// abortStreams is for a connection that is lost. It needs c.mu.
func (c *Conn) abortStreams() {
	for _, open := range slices.Clone(c.wire.Streams()) {
		c.wire.Forget(open)
		open.Owner.(*stream).abort(exchange.ErrPeerLeft)
	}
}

// close ends the connection for the reason err. It is the reader's last act, and waits for the handlers.
func (c *Conn) close(err error) {
	c.mu.Lock()
	_, fault := err.(*http2.ConnError)
	graceful := err == socket.ErrDone || errs.IsTimeout(err) && c.wait != waitHeader
	if !graceful {
		defer time.AfterFunc(socket.LingerTime, c.socket.Cut).Stop() // the peer may not be reading
	}
	if fault {
		c.config.Count.RejectedMalformed.Add(1)
	} else if graceful || errs.IsTimeout(err) {
		c.goAway()
	}
	c.stage = closing
	c.countBuffers(0)
	if c.pong != nil {
		c.pong.Stop()
	}
	if c.health != nil {
		c.health.timer.Stop()
	}
	c.abortStreams()
	c.startStreams()
	for c.flush(); c.writing; {
		c.changed.Wait()
	}
	lingers := c.failure == nil && (fault || graceful)
	silence, total := socket.LingerSilence, socket.LingerTime
	if graceful && time.Since(time.Unix(c.retired, 0)) < recentResponse {
		silence, total = readerSilence, readerTime
	}
	if c.failure == nil || fault || err == io.EOF {
		c.failure = socket.ErrDone
	} else {
		graceful, err = false, c.failure
	}
	c.mu.Unlock()

	if lingers { // a peer grants windows for as long as it reads, and input that is unread would reset the connection
		c.socket.Linger(silence, total)
	}
	c.awaitHandlers()
	c.dropInput()
	c.report(exchange.StateClosed)
	if graceful || err == io.EOF {
		err = socket.ErrDone
	}
	c.closed(err)
}

func (c *Conn) awaitHandlers() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.active > 0 {
		c.socket.Cut()
	}
	for c.active > 0 {
		c.changed.Wait()
	}
}

// Drain begins a graceful end, and reports whether nothing is left but to close.
func (c *Conn) Drain() (finished bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.announce()
	c.dropHijacked()
	c.flushAsync()
	return c.stage == finishing && c.active == 0 && !c.writing
}

// CutOff accepts no more streams, and closes the connection unless one is open.
func (c *Conn) CutOff() {
	c.mu.Lock()
	c.goAway()
	c.dropHijacked()
	c.flushAsync()
	unused := len(c.wire.Streams()) == 0
	c.mu.Unlock()
	if unused {
		c.socket.Cut()
	}
}
