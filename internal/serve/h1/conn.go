// Package h1 is the server's driver for HTTP/1: it turns bytes into exchanges and back, and decides no policy.
// It is blocking code, the same on the engine and on the portable path. On the engine it returns between requests.
//
// It imports socket, exchange, engine and the packages below them.
package h1

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/engine"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/serve/socket"
	"github.com/brisk/brisk/internal/wire/http1"
)

// lastRead is how long a connection that a shutdown has evicted still waits for a request.
const lastRead = 20 * time.Millisecond

// ErrHTTP2 is what Serve returns if the connection begins with the preface of HTTP/2. See TakeInput.
var ErrHTTP2 = errors.New("the connection goes on with HTTP/2")

// A Pool is what the connections of one server share.
type Pool struct {
	// Crowded means that so many connections are open that idle ones should not keep a workspace.
	Crowded    atomic.Bool
	workspaces sync.Pool
}

// A Conn is all that the server keeps for a connection that is idle on the engine.
// It belongs to the goroutine that is in Serve. Evict and HungUp may be called from any goroutine.
type Conn struct {
	socket.Conn
	Pool *Pool

	work      *workspace // nil while the connection is parked
	reused    bool       // a request has been answered
	afterBody bool       // the last request had a body, and nothing has come since
	firstByte [1]byte    // the buffer of an idle connection, with ReduceMemory

	mu      sync.Mutex                // makes an eviction, and each change of the watch for a disconnect, one step
	watched atomic.Pointer[workspace] // set, under mu, while its request wants to know of a disconnect
	watcher atomic.Pointer[watcher]
}

// Serve serves requests until the connection parks or ends, and returns why. Unless that is
// socket.ErrParked or ErrHTTP2, the caller must call Finish, as it must after a panic.
func (c *Conn) Serve() error {
	c.borrowWorkspace()
	for {
		if w := c.work; c.readsEngine() {
			w.in, w.consumed = mem.Grow(w.in[:0], c.Config.ReadBufferSize), 0
			w.in = w.in[:c.Engine.Receive(w.in[:cap(w.in)])]
			w.filled = len(w.in) == cap(w.in)
		}
		if err := c.awaitRequest(); err != nil {
			return err
		}
		w := c.work
		if c.Config.MaxQueueWait > 0 {
			waited := c.Waited()
			w.arrived, w.waitedForBody = time.Now().Add(-waited), false
		}
		for more, pipelined := true, false; more; pipelined = true {
			if err := c.serveRequest(w, pipelined && !c.afterBody); err != nil {
				return err
			}
			more = w.consumed < len(w.in)
			var err error
			if out := w.out; !more && len(out) <= exchange.FreeSize { // Flush, with one call less above the system call
				w.out, err = out[:0], c.Write(out, &w.Writes)
			} else if !more || len(out) >= c.Config.WriteBufferSize {
				err = w.Flush()
			}
			if err != nil {
				return err
			}
			c.Report(exchange.StateIdle)
		}
		w.trim()
		c.ArmIdle()
		c.Phase.Store(socket.Idle)
		if c.isDrained() && c.park() {
			return socket.ErrParked
		}
	}
}

// readsEngine reports whether input comes straight from the engine, with no buffer in between.
func (c *Conn) readsEngine() bool { return c.Engine != nil && c.Plain }

// isDrained reports whether the connection is on the engine, and no layer above the socket can be holding input.
// A read that came up short has emptied TLS, which gets one record at a time. A body may have been read past the buffer.
func (c *Conn) isDrained() bool {
	return c.Engine != nil && (c.Plain || !c.work.filled && !c.afterBody)
}

// park leaves the connection to the engine. After it has reported true, c is another goroutine's.
func (c *Conn) park() bool {
	c.returnWorkspace()
	if c.Engine.Park() {
		return true
	}
	c.borrowWorkspace()
	return false
}

// awaitRequest returns nil when the first bytes of a request are in the buffer.
func (c *Conn) awaitRequest() error {
	for readAgain := false; ; {
		c.skipBlankLine()
		if len(c.work.buffered()) > 0 {
			c.Wake(socket.Active)
			return nil
		}
		switch err := c.fillIdle(); {
		case err == nil:
		case err == engine.ErrWouldBlock:
			if c.park() {
				return socket.ErrParked
			}
		case errs.IsTimeout(err) && c.Phase.Load() == socket.Evicted && !readAgain && !c.OnEngine():
			// A read whose deadline has passed fails without looking, and a request may have come in time.
			readAgain = true
			c.ReadBy(time.Now().Add(lastRead))
		case errs.IsTimeout(err) && c.Phase.Load() == socket.New && c.Config.ReadTimeout > 0:
			return c.Refuse(err)
		case err == io.EOF || errs.IsTimeout(err):
			return socket.ErrDone
		default:
			return err
		}
	}
}

// serveRequest reads one request, of which at least a byte is buffered, and puts its response in the output.
// It returns nil if the connection can go on.
func (c *Conn) serveRequest(w *workspace, pipelined bool) error {
	w.begin()
	w.Pipelined = pipelined
	if c.Config.MaxQueueWait > 0 {
		if w.waitedForBody {
			w.arrived, w.waitedForBody = time.Now(), false
		}
		w.Waited = time.Since(w.arrived)
	}
	c.Report(exchange.StateActive)
	err := w.readHead()
	if err != nil && c.speaksHTTP2(err) {
		w.Discard()
		w.serving = false
		return ErrHTTP2
	}
	err = w.Serve(err)
	w.serving, c.reused = false, true
	if c.watched.Load() != nil {
		c.stopWatching()
	}
	switch {
	case err == exchange.ErrHijacked:
		if w.RunHijacker != nil {
			go w.RunHijacker()
			w.RunHijacker = nil
		}
		return err
	case err == exchange.ErrPeerLeft || err == exchange.ErrShuttingDown || err == nil && !w.keepAlive:
		return socket.ErrDone
	case err == nil && c.afterBody:
		return w.skipBody()
	}
	return err
}

// Refuse answers a connection that has sent no request yet, and returns why.
func (c *Conn) Refuse(why error) error {
	if c.work == nil {
		c.borrowWorkspace()
	}
	c.Wake(socket.Active)
	c.work.begin()
	err := c.work.Serve(why)
	c.work.serving = false
	return err
}

// speaksHTTP2 reports whether a first request that failed with err is a client's preface. What names
// no HTTP/1 at all is taken for a faulty one, whose sender could not read a 400 (RFC 9113, 3.4).
func (c *Conn) speaksHTTP2(err error) bool {
	if _, syntax := err.(*http1.Error); !syntax || !c.Config.H2C || c.Secure || c.reused {
		return false
	}
	if c.Config.PassPreface {
		return bytes.HasPrefix(c.work.buffered(), []byte("PRI * HTTP/2.0"))
	}
	line, _, _ := bytes.Cut(c.work.buffered(), []byte("\n"))
	return !bytes.Contains(line, []byte("HTTP/1"))
}

// TakeInput returns the input that has been read and not used, in a buffer from package mem. c is then done.
func (c *Conn) TakeInput() (in []byte) {
	if w := c.work; w != nil {
		in, w.in = w.in[:copy(w.in, w.buffered())], nil
		c.returnWorkspace()
	}
	return in
}

// Crashed answers the request, if any, during which the user's code panicked.
func (c *Conn) Crashed(err error) {
	if w := c.work; w != nil && w.serving {
		w.Crashed(err, true)
	}
}

// Finish sends what is buffered and prepares for the close. It returns err, or else a failure to send.
func (c *Conn) Finish(err error) error {
	defer c.returnWorkspace()
	c.stopWatching()
	w := c.work
	if w == nil || c.Failed || err == exchange.ErrHijacked || c.Phase.Load() == socket.Hijacked {
		return err
	}
	c.Wake(socket.Active)
	stalled := errs.IsTimeout(err) && !w.Responded() // there is no response for a reset to destroy
	if flushErr := w.Flush(); flushErr != nil && err == socket.ErrDone {
		return flushErr
	} else if flushErr != nil || stalled {
		return err
	}
	if !w.Spoiled && (c.Unread || len(w.buffered()) > 0) {
		c.linger(w)
	} else if w.Spoiled && c.Buffers() { // a socket can be read beside the goroutine that still has the input
		c.Linger(socket.LingerSilence, socket.LingerTime)
	}
	return err
}

// linger gives the peer time to read its response, though it may still be sending.
func (c *Conn) linger(w *workspace) {
	_, canHalfClose := exchange.Bare(c.Net).(interface{ CloseWrite() error })
	if c.Config.GoWire && !canHalfClose && c.afterBody && !w.body.Done() {
		time.Sleep(socket.LingerSilence) // net/http reads no more of a body that it has given up
	} else {
		c.Linger(socket.LingerSilence, socket.LingerTime)
	}
}

// Evict interrupts the wait for a request, unless the connection has left the given phase.
func (c *Conn) Evict(from uint32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Phase.CompareAndSwap(from, socket.Evicted) {
		c.ReadBy(exchange.LongAgo)
	}
}

// Wake leaves the phases in which Evict works. Its deadline cannot overwrite one that is set after this.
func (c *Conn) Wake(to uint32) {
	if c.Phase.Swap(to) == socket.Evicted {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.ReadBy(c.Config.HeaderDeadline(time.Now()))
	}
}
