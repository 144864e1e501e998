package h1

import (
	"io"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/serve/socket"
	"github.com/brisk/brisk/internal/wire/fields"
)

// readHead parses a request's head into the exchange, and prepares for its body.
func (w *workspace) readHead() error {
	c, h := w.conn, w.X.RequestHead()
	n, err := w.parser.Request(h, w.buffered(), c.Config.MaxHeaderBytes)
	if n == 0 && err == nil {
		n, err = w.awaitHead(h)
	}
	w.consumed += n
	if err != nil {
		return w.passPreface(h, err)
	}
	w.http10 = h.HTTP10
	if h.Length != 0 {
		if !c.reused {
			w.Reads.Start(c.Since)
		}
		w.body.Start(&h.Header, h.Length, c.Config.MaxHeaderBytes)
		w.chunked, w.bodyFailed, c.afterBody = h.Length == fields.Chunked, false, true
		w.uploading.Store(true)
		w.Pipelined = false // the body may take any time
		if c.Config.StreamBodies {
			return w.Flush()
		}
	}
	return nil
}

// awaitHead reads until the head is whole, and returns its size.
func (w *workspace) awaitHead(h *fields.RequestHeader) (n int, err error) {
	c := w.conn
	if err := w.Flush(); err != nil {
		return 0, err
	}
	w.Pipelined = false
	start := c.Since
	if c.reused {
		start = time.Now()
	}
	w.Reads.Start(start)
	c.ReadBy(c.Config.HeaderDeadline(start))
	c.Phase.Store(socket.Waiting)
	defer c.Phase.Store(socket.Active)
	defer w.Memory.Release() // a request that runs for long would otherwise keep this share
	for counted, starved := -exchange.WaitCost, false; n == 0 && err == nil; {
		if size := 2 * cap(w.in); size > counted { // the parser has a copy
			if !w.Memory.Charge(size-counted) && !starved {
				starved = true
				c.ReadBy(time.Now().Add(exchange.BriefWait))
			}
			counted = size
		}
		if starved && len(w.buffered()) > exchange.FreeSize {
			return 0, exchange.ErrNoMemory
		}
		if err := w.fill(); starved && errs.IsTimeout(err) {
			return 0, exchange.ErrNoMemory
		} else if err != nil {
			return 0, cutShort(err)
		}
		n, err = w.parser.Request(h, w.buffered(), c.Config.MaxHeaderBytes)
	}
	if c.Config.MaxQueueWait > 0 { // the time so far was the peer's
		w.arrived, w.Waited = time.Now(), 0
	}
	return n, err
}

// cutShort is for an error of a read in the middle of a request.
func cutShort(err error) error {
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	return err
}

// read is socket.Conn.Read, after the result of a watcher if there is one.
func (c *Conn) read(p []byte) (int, error) {
	if w := c.watcher.Load(); w != nil {
		n, err := w.Read(p)
		c.watcher.Store(nil)
		if n > 0 || !errs.IsTimeout(err) {
			return n, err
		}
	}
	return c.Read(p)
}

// fill adds at least one byte to the buffered input.
func (w *workspace) fill() error {
	c := w.conn
	if w.consumed > 0 {
		w.in, w.consumed = w.in[:copy(w.in, w.buffered())], 0
	}
	room := cap(w.in) - len(w.in)
	if room == 0 || cap(w.in) < c.Config.ReadBufferSize || w.filled && cap(w.in) < keptBuffer && c.mayReadMore() {
		w.in = mem.Grow(w.in, max(room+1, c.Config.ReadBufferSize))
	}
	n, err := c.read(w.in[len(w.in):cap(w.in)])
	w.in = w.in[:len(w.in)+n]
	w.filled = len(w.in) == cap(w.in)
	return err
}

// mayReadMore reports whether a larger buffer pays: not if each of many connections would keep one.
func (c *Conn) mayReadMore() bool { return c.OnEngine() || !c.Pool.Crowded.Load() }

// fillIdle is fill between requests. On the engine it returns engine.ErrWouldBlock rather than wait.
func (c *Conn) fillIdle() error {
	if c.OnEngine() {
		c.Engine.SetPolling(true)
		err := c.work.fill()
		c.Engine.SetPolling(false)
		return err
	}
	if c.Config.ReduceMemory || c.Pool.Crowded.Load() {
		return c.fillWithoutWorkspace()
	}
	return c.work.fill()
}

// fillWithoutWorkspace waits with nothing but a buffer, so that many connections share a few
// workspaces that stay in the cache. To reduce memory further, that buffer is a single byte.
func (c *Conn) fillWithoutWorkspace() error {
	var in []byte
	if c.Config.ReduceMemory {
		in = c.firstByte[:0]
	} else {
		in, c.work.in = c.waitingBuffer(c.work.in), nil
	}
	c.returnWorkspace()
	n, err := c.read(in[:cap(in)])
	c.borrowWorkspace()
	if w := c.work; c.Config.ReduceMemory {
		w.in = append(w.in, in[:n]...)
	} else {
		mem.Put(w.in)
		w.in = in[:n]
	}
	return err
}

// waitingBuffer replaces last, which has the latest input, with an empty buffer that has room for twice as much.
// Thousands of small buffers take less memory and less cache than full-sized ones. The mem-clients benchmarks pay for it.
func (c *Conn) waitingBuffer(last []byte) []byte {
	size := c.Config.ReadBufferSize
	if len(last) > 0 {
		size = min(size, 2*len(last))
	}
	if cap(last) < size || cap(last) > 4*max(size, 128) {
		mem.Put(last)
		return mem.Get(size)
	}
	return last[:0]
}

// skipBlankLine drops the one CRLF that some clients send after a body, so that it doesn't count as a request.
func (c *Conn) skipBlankLine() {
	if c.afterBody {
		if in := c.work.buffered(); len(in) > 0 {
			c.afterBody = false
			if len(in) >= 2 && in[0] == '\r' && in[1] == '\n' {
				c.work.consumed += 2
			}
		}
	}
}
