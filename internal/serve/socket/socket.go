// Package socket is an accepted connection as both drivers use it: its deadlines, reads, writes and close.
// It imports exchange, engine and the packages below them.
package socket

import (
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/brisk/brisk/internal/engine"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/exchange"
)

// The ways in which a driver stops that are no fault of the connection.
var (
	ErrParked = errors.New("the connection waits on the engine")
	ErrDone   = errors.New("the connection has served its last request")
)

// The values of Conn.Phase.
const (
	New      uint32 = iota // no byte of a request yet
	Idle                   // between requests
	Evicted                // new or idle, and a shutdown has interrupted its wait
	Waiting                // for the rest of a header or of an unwanted body, or speaking another protocol
	Active                 // reading a body, in a handler or writing
	Hijacked               // by a handler that has not returned yet
)

const (
	// maxEmptyReads is how often a connection may return neither bytes nor an error.
	maxEmptyReads = 100
	// wrappedWrite is the most that one write gives a connection whose progress cannot be checked.
	wrappedWrite = 96 << 10
	// progressCheck is how long a write to a plain socket waits before the server checks its progress. The kernel
	// reports room only when there is a lot, so a slow reader shows only to a new try. TLS cannot try again after a timeout.
	progressCheck = 3 * time.Second
)

// A Conn is a connection and what is known of its state. One goroutine at a time reads, and one writes.
// The deadlines may be set, and the atomic fields used, from any goroutine.
type Conn struct {
	exchange.Conn
	Engine engine.Conn // nil on the portable path

	Phase  atomic.Uint32 // what Shutdown and Stats need to know
	Shared atomic.Bool   // another goroutine may hold on to the Conn, so it is never reused
	Plain  bool          // Net is a socket with nothing on top
	Unread bool          // the peer may still be sending, so a plain close could reset the connection
	Failed bool          // nothing more can be written

	backlog uint16 // see NoteBacklog; in milliseconds

	mu              sync.Mutex   // makes each change of a deadline one step; guards writing
	writing         bool         // a Write is under way; kept only under TLS
	readBy, writeBy atomic.Int64 // the deadlines that are set, from keyOf
}

// unknown is the key of a deadline that someone else may have changed.
const unknown = -1

func keyOf(deadline time.Time) int64 {
	if deadline.IsZero() {
		return 0
	}
	return deadline.UnixMicro()
}

// OnEngine reports whether the connection can wait without a goroutine.
func (c *Conn) OnEngine() bool { return c.Engine != nil && !c.Engine.Detached() }

// Buffers reports whether the connection is known to take a small write while the peer is not reading. A net.Pipe does not.
func (c *Conn) Buffers() bool {
	if c.Engine != nil || c.Plain {
		return true
	}
	_, isSocket := exchange.Bare(c.Net).(syscall.Conn)
	return isSocket
}

// ReadBy sets the read deadline, and reports whether that changed it.
//
// A TLS read may have to write, to answer a KeyUpdate, and a write that times out breaks the
// connection. So between writes the write deadline of a TLS connection is its read deadline.
func (c *Conn) ReadBy(deadline time.Time) bool {
	if keyOf(deadline) == c.readBy.Load() {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.readBy.Store(keyOf(deadline))
	c.Net.SetReadDeadline(deadline)
	if c.Secure && !c.writing {
		c.setWriteDeadline(deadline)
	}
	return true
}

// ArmIdle sets the read deadline of a connection that has become idle.
func (c *Conn) ArmIdle() {
	if cfg := c.Config; cfg.IdleTimeout != 0 || cfg.ReadTimeout > 0 || !c.isDefault(&c.readBy, exchange.TickLength+exchange.DefaultIdleTimeout) {
		c.ReadBy(cfg.IdleDeadline())
	}
}

// isDefault reports whether a deadline is set to the given time after the current tick, as it is for
// most requests. That costs less than to work out the deadline. BenchmarkRequest pays for it.
func (c *Conn) isDefault(key *atomic.Int64, after time.Duration) bool {
	return key.Load() == c.Config.Clock.Load().Micros+int64(after/time.Microsecond)
}

func (c *Conn) defaultWriteTime() time.Duration {
	if c.Plain {
		return progressCheck
	}
	return exchange.TickLength + exchange.DefaultStallTimeout
}

// WriteBy sets the write deadline, and reports whether that changed it.
func (c *Conn) WriteBy(deadline time.Time) bool {
	if keyOf(deadline) == c.writeBy.Load() {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.setWriteDeadline(deadline)
	return true
}

// setWriteDeadline needs c.mu.
func (c *Conn) setWriteDeadline(deadline time.Time) {
	c.writeBy.Store(keyOf(deadline))
	c.Net.SetWriteDeadline(deadline)
}

// ForgetDeadlines is for when other code may have set the deadlines of Net.
func (c *Conn) ForgetDeadlines() {
	c.readBy.Store(unknown)
	c.writeBy.Store(unknown)
}

// Read returns either bytes or an error.
func (c *Conn) Read(p []byte) (int, error) {
	for range maxEmptyReads {
		if n, err := c.Net.Read(p); n > 0 {
			return n, nil
		} else if err != nil {
			return 0, err
		}
	}
	return 0, io.ErrNoProgress
}

// Write writes all of p within the time that timer allows, or sets Failed.
func (c *Conn) Write(p []byte, timer *exchange.Timer) (err error) {
	if c.Secure {
		c.setWriting(true)
	}
	var stall Stall
	for len(p) > 0 && err == nil {
		piece, n := p, 0
		if !c.Plain {
			piece = p[:min(len(p), wrappedWrite)]
		}
		if !timer.IsDefault() || !c.isDefault(&c.writeBy, c.defaultWriteTime()) {
			c.ArmWrite(timer)
		}
		n, err = c.Net.Write(piece)
		p = p[n:]
		if err == nil && n == 0 {
			err = io.ErrShortWrite
		} else if err != nil && c.MayRetry(n, err, timer, &stall) {
			err = nil
		}
	}
	if c.Secure {
		c.setWriting(false)
	}
	if err != nil {
		c.Failed = true
	}
	return err
}

func (c *Conn) setWriting(writing bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.writing = writing; !writing {
		var deadline time.Time
		if key := c.readBy.Load(); key > 0 {
			deadline = time.UnixMicro(key)
		}
		c.setWriteDeadline(deadline)
	}
}

// ArmWrite sets the deadline for the next write. It asks timer until the answer stands,
// since a handler may set the deadline meanwhile.
func (c *Conn) ArmWrite(timer *exchange.Timer) {
	for changed := true; changed; {
		deadline, renewable := timer.Deadline()
		if renewable && c.Plain {
			deadline = c.Config.Clock.Now().At.Add(progressCheck)
		}
		changed = c.WriteBy(deadline)
	}
}

// A Stall remembers since when a write has made no progress. The zero value means that it has just made some.
type Stall struct{ since time.Time }

// MayRetry reports whether a write that failed after n bytes was only stopped to have its progress checked.
func (c *Conn) MayRetry(n int, err error, timer *exchange.Timer, stall *Stall) bool {
	if _, renewable := timer.Deadline(); !renewable || !errs.IsTimeout(err) || c.Secure {
		return false
	}
	if n > 0 || stall.since.IsZero() {
		stall.since = time.Now()
	}
	return n > 0 || c.Plain && time.Since(stall.since) < exchange.DefaultStallTimeout-progressCheck
}

// IsTestConn recognises the connection of a test helper such as Fiber's App.Test, which claims to be TCP
// and has no port. Its input ends with the request, and that is no disconnect.
func (c *Conn) IsTestConn() bool {
	local, ok := c.Net.LocalAddr().(*net.TCPAddr)
	return ok && local.Port == 0 && !c.HasPeer()
}
