package h3

import (
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/quicvarint"
)

// A stage is how far a connection is on its way to a graceful end (5.2).
type stage uint8

const (
	accepting stage = iota
	announced       // the peer has been told to open no more streams
	finishing       // no more are accepted, and the connection ends with the last
	closing
)

// Requests that are on their way are accepted for a few round trips after the first GOAWAY, within these bounds.
const (
	minGrace = 100 * time.Millisecond
	maxGrace = time.Second
)

// Closing a QUIC connection drops what is not yet acknowledged, and some clients also drop what their program has yet to
// read. So a graceful end waits until the peer closes or no packet has passed for a while: for longer after a recent response.
const (
	recentResponse = 5 * time.Second
	readerSilence  = 3 * time.Second
	readerTime     = 30 * time.Second
)

// Drain implements serve.DriverConn.
func (c *conn) Drain() (finished bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stage == accepting && c.control != nil {
		c.stage = announced
		c.sendGoAway(quicvarint.Max &^ 3)
		time.AfterFunc(c.grace(), func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.goAway()
		})
	}
	return c.stage == closing && c.active == 0
}

// CutOff implements serve.DriverConn.
func (c *conn) CutOff() {
	c.mu.Lock()
	unused := c.active == 0
	if !unused {
		c.goAway()
	}
	c.mu.Unlock()
	if unused {
		c.Close()
	}
}

func (c *conn) grace() time.Duration {
	return min(max(4*c.quic.ConnectionStats().SmoothedRTT, minGrace), maxGrace)
}

// goAway accepts no more requests. It needs c.mu.
func (c *conn) goAway() {
	if c.stage < finishing {
		c.stage = finishing
		c.sendGoAway(4 * c.opened) // the ID of the next stream (RFC 9000, 2.1)
		c.closeIfFinished()
	}
}

// sendGoAway needs c.mu.
func (c *conn) sendGoAway(firstRefused uint64) {
	c.writeControl(appendFrame(nil, frameGoAway, quicvarint.Append(nil, firstRefused)))
}

// closeIfFinished needs c.mu.
func (c *conn) closeIfFinished() {
	if c.stage != finishing || c.active > 0 {
		return
	}
	c.stage = closing
	silence := c.grace()
	if time.Since(c.retired) < recentResponse {
		silence = readerSilence
	}
	go c.linger(silence)
}

func (c *conn) linger(silence time.Duration) {
	defer c.Close()
	packets := func() uint64 {
		stats := c.quic.ConnectionStats()
		return stats.PacketsSent + stats.PacketsReceived
	}
	began := time.Now()
	for seen, since := packets(), began; time.Since(since) < silence && time.Since(began) < readerTime; {
		select {
		case <-c.quic.Context().Done():
			return
		case <-time.After(minGrace):
		}
		if now := packets(); now != seen {
			seen, since = now, time.Now()
		}
	}
}

// fail ends the connection for the peer's fault.
func (c *conn) fail(fault *connError) {
	if c.fault.CompareAndSwap(nil, fault) {
		c.config.Count.RejectedMalformed.Add(1)
		c.closeWith(fault.code, fault.reason)
	}
}

// closeWith waits for quic-go's goroutine, but not for the peer. The caller must not hold c.mu.
func (c *conn) closeWith(code quic.ApplicationErrorCode, reason string) {
	c.closed.Do(func() {
		_ = c.quic.CloseWithError(code, reason) // it is closed either way
		c.window.close()
		c.listener.leave()
	})
}
