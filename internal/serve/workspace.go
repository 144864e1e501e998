package serve

import (
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/http1"
)

// keptBuffer is the largest buffer that stays with a workspace, and what a busy input buffer grows to unasked.
const keptBuffer = 16 << 10

// A workspace is the memory that serving requests takes. On the engine a connection
// borrows one for each turn, so a handful serve all connections and stay in the cache.
type workspace struct {
	x        *Exchange
	in       []byte
	consumed int  // the bytes of in that have been used
	filled   bool // the last read filled in
	out      []byte
	parser   http1.Parser
	heads    http1.ResponseWriter
	body     http1.BodyDecoder
	name     []byte // the default Server field, which is only ever read
	keep     int    // the largest input buffer that trim leaves
	spoiled  bool   // another goroutine may still be reading, so the workspace is never reused

	request request
}

func (w *workspace) buffered() []byte { return w.in[w.consumed:] }

// trim gives up large buffers. They must be empty.
func (w *workspace) trim() {
	if cap(w.in) > w.keep {
		mem.Put(w.in)
		w.in, w.consumed = nil, 0
	}
	if cap(w.out) > 4*keptBuffer {
		mem.Put(w.out)
		w.out = mem.Get(0)
	}
}

func (c *conn) borrowWorkspace() {
	w, ok := c.server.workspaces.Get().(*workspace)
	if !ok {
		w = &workspace{x: c.config.App.NewExchange()}
	}
	c.work, w.name, w.keep = w, mem.Bytes(c.config.Name), max(keptBuffer, 2*c.config.ReadBufferSize)
	w.x.attach(c)
}

func (c *conn) returnWorkspace() {
	w := c.work
	c.work = nil
	if w == nil || w.spoiled || w.x.begun {
		return
	}
	w.in, w.consumed, w.out, w.parser = w.in[:0], 0, w.out[:0], http1.Parser{}
	w.trim()
	w.x.conn, w.x.nc = nil, nil
	c.server.workspaces.Put(w)
}

// replaceExchange leaves the current exchange to whoever still holds it.
func (c *conn) replaceExchange() {
	c.escaped.Store(true)
	c.work.x = c.config.App.NewExchange()
	c.work.x.attach(c)
}
