package h2

import "time"

var healthPing = [8]byte([]byte("anybody?"))

// A health finds a peer that has gone without a word: it pings one that is silent, and closes
// the connection if the silence lasts. Any input counts as the answer. The connection's lock guards it.
type health struct {
	timer  *time.Timer
	heard  time.Time // when input last came
	pinged time.Time
}

func (c *Conn) startHealthCheck() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.health = &health{heard: time.Now(), timer: time.AfterFunc(c.config.HTTP2.PingAfter, c.checkHealth)}
}

func (c *Conn) checkHealth() {
	c.mu.Lock()
	defer c.mu.Unlock()
	h, settings := c.health, &c.config.HTTP2
	switch silence := time.Since(h.heard); {
	case c.stage == closing:
	case silence < settings.PingAfter:
		h.timer.Reset(settings.PingAfter - silence)
	case !h.pinged.After(h.heard):
		h.pinged = time.Now()
		c.wire.Ping(healthPing)
		c.flushAsync()
		h.timer.Reset(min(settings.PingAfter, settings.PingTimeout))
	case time.Since(h.pinged) < settings.PingTimeout:
		h.timer.Reset(min(settings.PingAfter, settings.PingTimeout-time.Since(h.pinged)))
	default:
		c.socket.Cut()
	}
}
