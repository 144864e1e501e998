package socket

import (
	"math"
	"runtime"
	"time"

	"github.com/brisk/brisk/internal/engine"
	"github.com/brisk/brisk/internal/exchange"
)

// Waited returns how long the input that has just been read had waited for the server.
func (c *Conn) Waited() time.Duration {
	before := time.Duration(c.backlog) * time.Millisecond
	c.backlog = 0
	return before + c.inputAge()
}

// NoteBacklog is called before a TLS handshake, since the time that its first bytes have waited is the first request's too.
func (c *Conn) NoteBacklog() { c.backlog = uint16(min(c.inputAge().Milliseconds(), math.MaxUint16)) }

func (c *Conn) inputAge() time.Duration {
	if c.OnEngine() {
		return c.Engine.Waited()
	}
	if age, known := engine.InputAge(exchange.Bare(c.Net)); known {
		return age
	}
	// This goroutine has waited in the scheduler's queue, about as long as it takes to pass through that again.
	start := time.Now()
	runtime.Gosched()
	return 2 * time.Since(start)
}

// HasHungUp reports whether the peer is known to have stopped sending, whatever input is still unread.
func (c *Conn) HasHungUp() bool {
	if c.OnEngine() {
		return c.Engine.HasHungUp()
	}
	return engine.HasHungUp(exchange.Bare(c.Net))
}
