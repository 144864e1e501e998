package h1

import (
	"net"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/serve/socket"
	"github.com/brisk/brisk/internal/wire/http1"
)

// keptBuffer is the largest buffer that stays with a workspace, and what a busy input buffer grows to unasked.
const keptBuffer = 16 << 10

// A workspace is the memory that serving requests takes, and their exchange.Transport. On the engine a
// connection borrows one only while it has input, so a handful serve all connections and stay in the cache.
//
// Its input side belongs to the goroutine that reads the body, and the rest to the one that is in Conn.Serve.
type workspace struct {
	exchange.Runner
	conn *Conn

	in            []byte
	consumed      int       // the bytes of in that have been used
	filled        bool      // the last read filled in
	arrived       time.Time // when in did, if the server has a MaxQueueWait
	parser        http1.Parser
	body          http1.BodyDecoder
	waitedForBody bool        // so what follows in the input is newer than arrived
	bodyFailed    bool        // the last read of the body did
	uploading     atomic.Bool // the body has not been read to its end

	out   []byte
	heads http1.ResponseWriter
	message

	lent      atomic.Bool // the handler has asked for the connection
	streaming atomic.Bool // the response has begun and is not complete
}

// A message is what the driver must remember of the current request and its response.
type message struct {
	serving    bool // between begin and the return of Runner.Serve
	http10     bool
	chunked    bool // the request's body is
	hijacking  bool
	chunking   bool // the response's body is sent in chunks
	untilClose bool // it is incomplete, and only the close will end it
	keepAlive  bool // the connection can serve another request
}

func (w *workspace) buffered() []byte { return w.in[w.consumed:] }

func (w *workspace) begin() {
	w.message = message{serving: true}
	w.Begin(w.conn.Requests.Load() + 1)
}

// End implements exchange.Transport.
func (w *workspace) End(err error) error {
	c := w.conn
	if w.untilClose {
		c.Failed = true // so that it is reset
	}
	if err != nil {
		w.streaming.Store(false)
	}
	if w.Spoiled {
		c.Shared.Store(true)
		w.keepAlive = false
	} else if w.uploading.Load() {
		w.keepAlive = w.keepAlive && err == nil && w.canSkipBody()
		c.Unread = c.Unread || !w.keepAlive && !w.body.Done()
		w.uploading.Store(false)
	}
	if w.lent.Load() {
		w.lent.Store(false)
		c.ForgetDeadlines()
	}
	return err
}

// DeadlineChanged implements exchange.Transport.
func (w *workspace) DeadlineChanged(timer *exchange.Timer) error {
	if w.lent.Load() {
		w.conn.ForgetDeadlines()
	}
	if deadline, _ := timer.Deadline(); timer == &w.Reads {
		w.conn.ReadBy(deadline)
	} else {
		w.conn.WriteBy(deadline)
	}
	return nil
}

// Abort implements exchange.Transport.
func (w *workspace) Abort(error) { w.conn.Cut() }

// JoinBatch implements exchange.SocketTransport.
func (w *workspace) JoinBatch() bool { return w.conn.Engine != nil && w.conn.Engine.JoinBatch() }

// LendConn implements exchange.SocketTransport. It lifts the default deadlines, and takes
// a plain connection off the engine unless Hooks.StateChanged has made its handle known.
func (w *workspace) LendConn() net.Conn {
	c := w.conn
	if !w.lent.Swap(true) { // a later call would undo the deadlines that the handler has set
		if c.Config.ReadTimeout <= 0 && !w.Reads.Fixed() && !w.uploading.Load() {
			c.ReadBy(time.Time{})
		}
		if !w.Writes.Fixed() && !w.streaming.Load() {
			c.WriteBy(time.Time{})
		}
		c.ForgetDeadlines()
	}
	if c.readsEngine() && c.Config.StateChanged == nil {
		if detached, err := c.Engine.Detach(); err == nil {
			c.watchAgain()
			return detached
		}
	}
	return c.Net
}

// trim gives up large buffers. They must be empty.
func (w *workspace) trim() {
	if cap(w.in) > keptBuffer {
		mem.Put(w.in)
		w.in, w.consumed = nil, 0
	}
	if cap(w.out) > 4*keptBuffer {
		mem.Put(w.out)
		w.out = mem.Get(0)
	}
}

func (c *Conn) borrowWorkspace() {
	w, ok := c.Pool.workspaces.Get().(*workspace)
	if !ok {
		w = new(workspace)
		w.Init(w, c.Config)
	}
	c.work, w.conn, w.parser.Unvetted = w, c, c.Config.Unvetted
	w.Attach(&c.Conn.Conn)
}

func (c *Conn) returnWorkspace() {
	w := c.work
	c.work = nil
	if w == nil || w.Spoiled || w.serving || c.Phase.Load() == socket.Hijacked {
		return
	}
	w.in, w.consumed, w.out, w.conn = w.in[:0], 0, w.out[:0], nil
	w.parser.Reset()
	w.trim()
	w.Detach()
	c.Pool.workspaces.Put(w)
}
