package socket

import (
	"net"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
)

// Closing a socket with unread input resets it, which can destroy the last response before the peer
// has read it. So the server half-closes, and drops input until the peer stops or these bounds are met.
const (
	lingerBytes   = 16 << 20
	LingerTime    = 2 * time.Second
	LingerSilence = 500 * time.Millisecond
)

// Linger half-closes the connection, and drops input until the peer is silent for a while or the total time is over.
func (c *Conn) Linger(silence, total time.Duration) {
	canHalfClose := CloseWrite(c.Net)
	if c.Secure {
		canHalfClose = CloseWrite(exchange.Bare(c.Net))
	}
	if !canHalfClose && !c.Accepted {
		return // no socket, and perhaps no deadlines
	}
	scratch := mem.Get(16 << 10)
	defer mem.Put(scratch)
	end := time.Now().Add(total)
	for dropped := 0; dropped < lingerBytes; {
		left := min(silence, time.Until(end))
		if left <= 0 {
			return
		}
		c.ReadBy(time.Now().Add(left))
		n, err := c.Read(scratch[:cap(scratch)])
		if err != nil {
			return
		}
		dropped += n
	}
	time.Sleep(LingerSilence) // a peer whose writes now stall gets the time to read
}

// CloseWrite half-closes nc, and reports whether it could.
func CloseWrite(nc net.Conn) bool {
	half, ok := nc.(interface{ CloseWrite() error })
	return ok && half.CloseWrite() == nil
}

// Cut closes the connection from any goroutine, without waiting to send the closing alert of TLS.
func (c *Conn) Cut() { exchange.Bare(c.Net).Close() }

// ResetOnClose chooses whether closing the socket resets it, which the peer can tell from an orderly end.
func (c *Conn) ResetOnClose(reset bool) {
	seconds := -1
	if reset {
		seconds = 0
	}
	// Twice, for TLS over a Filter.
	if socket, ok := exchange.Bare(exchange.Bare(c.Net)).(interface{ SetLinger(int) error }); ok {
		_ = socket.SetLinger(seconds) // fails only if the connection is closed already
	}
}
