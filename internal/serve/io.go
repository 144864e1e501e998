package serve

import (
	"io"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
)

const (
	// maxEmptyReads is how often a connection may return neither bytes nor an error.
	maxEmptyReads = 100
	// wrappedWrite is the most that one write gives a connection whose progress cannot be looked at.
	wrappedWrite = 96 << 10
)

// read returns either bytes or an error.
func (c *conn) read(p []byte) (int, error) {
	if w := c.watcher.Load(); w != nil {
		n, err := w.Read(p)
		c.watcher.Store(nil)
		if n > 0 || !errs.IsTimeout(err) {
			return n, err
		}
	}
	for range maxEmptyReads {
		if n, err := c.nc.Read(p); n > 0 {
			return n, nil
		} else if err != nil {
			return 0, err
		}
	}
	return 0, io.ErrNoProgress
}

// fill adds at least one byte to the buffered input.
func (c *conn) fill(w *workspace) error {
	if w.consumed > 0 {
		w.in, w.consumed = w.in[:copy(w.in, w.buffered())], 0
	}
	room := cap(w.in) - len(w.in)
	if room == 0 || cap(w.in) < c.config.ReadBufferSize || w.filled && cap(w.in) < keptBuffer && c.mayReadMore() {
		w.in = mem.Grow(w.in, max(room+1, c.config.ReadBufferSize))
	}
	n, err := c.read(w.in[len(w.in):cap(w.in)])
	w.in = w.in[:len(w.in)+n]
	w.filled = len(w.in) == cap(w.in)
	return err
}

// mayReadMore reports whether a larger buffer pays: not if each of many connections would keep one.
func (c *conn) mayReadMore() bool { return c.onEngine() || !c.server.crowded.Load() }

// fillIdle is fill between requests. On the engine it returns engine.ErrWouldBlock rather than wait.
func (c *conn) fillIdle() error {
	if c.onEngine() {
		c.socket.SetPolling(true)
		err := c.fill(c.work)
		c.socket.SetPolling(false)
		return err
	}
	if c.config.ReduceMemory || c.server.crowded.Load() {
		return c.fillWithoutWorkspace()
	}
	return c.fill(c.work)
}

// fillWithoutWorkspace waits with nothing but a buffer, so that many connections share a few
// workspaces that stay in the cache. To reduce memory further, that buffer is a single byte.
func (c *conn) fillWithoutWorkspace() error {
	var in []byte
	if c.config.ReduceMemory {
		in = c.firstByte[:0]
	} else {
		in, c.work.in = c.waitingBuffer(c.work.in), nil
	}
	c.returnWorkspace()
	n, err := c.read(in[:cap(in)])
	c.borrowWorkspace()
	if w := c.work; c.config.ReduceMemory {
		w.in = append(w.in, in[:n]...)
	} else {
		mem.Put(w.in)
		w.in = in[:n]
	}
	return err
}

// waitingBuffer exchanges last, which has the latest input, for an empty buffer with room for twice as much.
// Thousands of small buffers take less memory and less cache than full-sized ones. The mem-clients benchmarks pay for it.
func (c *conn) waitingBuffer(last []byte) []byte {
	size := c.config.ReadBufferSize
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
func (c *conn) skipBlankLine() {
	if c.afterBody {
		if in := c.work.buffered(); len(in) > 0 {
			c.afterBody = false
			if len(in) >= 2 && in[0] == '\r' && in[1] == '\n' {
				c.work.consumed += 2
			}
		}
	}
}

func (c *conn) flush() error {
	w := c.work
	out := w.out
	w.out = out[:0]
	return c.write(out)
}

// sendHeld waits until the engine has sent the last response, which it does unasked unless the peer has stopped reading.
func (c *conn) sendHeld() error {
	var stalled time.Duration
	for c.socket != nil && c.socket.Holding() && !c.failed {
		c.armWrite()
		if _, err := c.socket.Write(nil); err != nil && !c.mayRetryWrite(0, err, &stalled) {
			c.failed = true
			return err
		}
	}
	return nil
}

func (c *conn) write(p []byte) error {
	var stalled time.Duration
	for len(p) > 0 {
		piece := p
		if !c.plain {
			piece = p[:min(len(p), wrappedWrite)]
		}
		c.armWrite()
		n, err := c.nc.Write(piece)
		p = p[n:]
		if err == nil && n == 0 {
			err = io.ErrShortWrite
		}
		if err != nil && !c.mayRetryWrite(n, err, &stalled) {
			c.failed = true
			return err
		}
	}
	return nil
}
