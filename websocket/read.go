package websocket

import (
	"context"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
)

const (
	// keptBuffer is the largest buffer that Read holds on to while it waits for the next message.
	keptBuffer = 4 << 10
	copyBuffer = 32 << 10
)

var (
	errNoMemory   error = CloseError{"the server is overloaded", StatusTryAgainLater}
	errReadClosed       = errors.New("brisk: a WebSocket cannot be read after CloseRead, or while Serve reads it")
	errTooBig     error = CloseError{"the message is over the size limit", StatusMessageTooBig}
)

// Read returns the next message. Its bytes are valid until the next call of Read or Reader.
func (c *Conn) Read(ctx context.Context) (MessageType, []byte, error) {
	if c.readClosed.Load() {
		return 0, nil, c.closedOr(errReadClosed)
	}
	return c.read(ctx)
}

func (c *Conn) read(ctx context.Context) (MessageType, []byte, error) {
	if err := c.beginMessage(ctx); err != nil {
		return 0, nil, err
	}
	defer c.reads.end()
	message, err := c.readWhole()
	if err != nil {
		return 0, nil, err
	}
	return c.message.kind, message, nil
}

// readWhole returns a message that has just begun. Its bytes are valid until the next read.
func (c *Conn) readWhole() ([]byte, error) {
	m := &c.message
	if f := &c.frame; c.driver != nil && f.final && !f.compressed && f.length <= int64(c.in.Buffered()) {
		// Nobody else reads while a callback runs, so the message can stay in the input buffer, where it is unmasked.
		message, _ := c.in.Peek(int(f.length))
		c.in.Discard(len(message))
		f.key.apply(message)
		f.length, m.ended = 0, true
		if m.kind == MessageText && !utf8.Valid(message) {
			return nil, c.fail(errNotUTF8)
		}
		return slices.Clip(message), nil
	}
	for !m.ended {
		if err := c.growBuffer(max(1, int(min(c.frame.length, int64(c.in.Size()))))); err != nil {
			return nil, err
		}
		n, err := m.read(c.buffer[len(c.buffer):cap(c.buffer)])
		if err != nil {
			return nil, err
		}
		c.buffer = c.buffer[:len(c.buffer)+n]
	}
	return slices.Clip(c.buffer), nil
}

// growBuffer makes room for n more bytes of the message. A large buffer may have to wait for the server's memory budget.
func (c *Conn) growBuffer(n int) error {
	have := cap(c.buffer)
	if have-len(c.buffer) >= n {
		return nil
	}
	want := mem.Capacity(max(len(c.buffer)+n, 2*have))
	if want > exchange.FreeSize && c.budget != nil {
		whole := -1
		if c.frame.final && c.message.inflater == nil {
			whole = mem.Capacity(len(c.buffer) + int(c.frame.length))
		}
		if have <= exchange.FreeSize {
			have = 0
		}
		var err error
		if want, err = c.memory.Grow(have, want, whole, func() <-chan struct{} { return c.Context().Done() }); err != nil || c.closed() != nil {
			c.memory.Release()
			return c.closedOr(c.fail(errNoMemory))
		}
	}
	c.buffer = mem.Grow(c.buffer, want-len(c.buffer))
	return nil
}

// Reader returns the next message as a stream, to whose reads ctx applies too. The next call of
// Read or Reader drops what is left of it, and the reader must not be used after that.
func (c *Conn) Reader(ctx context.Context) (MessageType, io.Reader, error) {
	if c.readClosed.Load() {
		return 0, nil, c.closedOr(errReadClosed)
	}
	if err := c.beginMessage(ctx); err != nil {
		return 0, nil, err
	}
	defer c.reads.end()
	c.message.ctx = ctx
	return c.message.kind, &c.message, nil
}

// CloseRead is for a connection that only writes. It starts a goroutine that answers pings and sees
// pongs and the peer's Close frame. A message closes the connection with StatusPolicyViolation, and
// the end of ctx closes it too. Read and Reader then fail: watch [Conn.Context] for the end.
func (c *Conn) CloseRead(ctx context.Context) {
	if c.readClosed.Swap(true) {
		return
	}
	go func() {
		if err := c.reads.begin(ctx, min(c.readTimeout, 0)); err != nil {
			_ = c.abort(err)
			return
		}
		defer c.reads.end()
		switch {
		case c.message.next() != nil:
		case c.closeSent.Load():
			c.dropFrames()
		default:
			_ = c.fail(errNoMessages)
		}
	}()
}

// beginMessage takes the turn to read, and keeps it if a new message has begun.
func (c *Conn) beginMessage(ctx context.Context) error {
	if err := c.reads.begin(ctx, c.readTimeout); err != nil {
		return err
	}
	c.buffer = c.buffer[:0]
	if cap(c.buffer) > keptBuffer {
		mem.Put(c.buffer)
		c.buffer = nil
		c.memory.Release()
	}
	err := c.message.next()
	if err != nil {
		c.reads.end()
	}
	return err
}

// incoming is the message that is being read. It belongs to the goroutine that reads.
type incoming struct {
	conn       *Conn
	ctx        context.Context // Reader's
	kind       MessageType
	ended      bool
	wire, size int64 // bytes so far: in frames, and given out
	text       textChecker
	inflater   *inflater // nil unless the message is compressed
}

// Read is the user's read.
func (m *incoming) Read(p []byte) (int, error) {
	if m.ended {
		return 0, io.EOF
	}
	if len(p) == 0 {
		return 0, nil
	}
	c := m.conn
	if err := c.reads.begin(m.ctx, c.readTimeout); err != nil {
		return 0, err
	}
	defer c.reads.end()
	n, err := m.read(p)
	if n == 0 && m.ended {
		return 0, io.EOF
	}
	return n, err
}

// WriteTo spares io.Copy its buffer.
func (m *incoming) WriteTo(w io.Writer) (int64, error) {
	buffer := mem.Get(copyBuffer)[:copyBuffer]
	defer mem.Put(buffer)
	return io.CopyBuffer(w, onlyReader{m}, buffer)
}

type onlyReader struct{ message *incoming }

func (r onlyReader) Read(p []byte) (int, error) { return r.message.Read(p) }

// next drops the rest of the message, and waits for the first frame of another.
func (m *incoming) next() error {
	if err := m.skip(); err != nil {
		return err
	}
	m.ctx = nil
	if err := m.conn.nextDataFrame(); err != nil {
		return err
	}
	return m.begin()
}

// begin starts a message with the data frame whose header has been read.
func (m *incoming) begin() error {
	c := m.conn
	m.wire, m.size = 0, 0
	if err := m.admitFragment(true); err != nil {
		return err
	}
	m.kind, m.ended = MessageType(c.frame.op), false
	if c.frame.compressed {
		m.inflater = newInflater(m)
	}
	return nil
}

// skip reads what it drops, because later messages may refer to it.
func (m *incoming) skip() (err error) {
	if m.ended {
		return nil
	}
	scratch := mem.Get(copyBuffer)[:copyBuffer]
	defer mem.Put(scratch)
	for !m.ended && err == nil {
		_, err = m.read(scratch)
	}
	return err
}

func (m *incoming) admitFragment(first bool) error {
	switch c := m.conn; {
	case first && c.frame.op == opContinuation, !first && c.frame.op != opContinuation:
		return c.fail(protocolError("a fragment out of order"))
	case c.frame.length > int64(c.maxMessage)-m.wire:
		return c.fail(errTooBig)
	}
	m.wire += m.conn.frame.length
	return nil
}

// read gives out checked bytes of the message. The end is no error: it sets m.ended.
func (m *incoming) read(p []byte) (n int, err error) {
	c := m.conn
	if m.inflater != nil {
		n, err = m.inflate(p)
	} else {
		n, err = m.readWire(p)
	}
	last := err == io.EOF
	m.size += int64(n)
	switch {
	case err != nil && !last:
		return 0, err
	case m.size > int64(c.maxMessage):
		return 0, c.fail(errTooBig)
	case m.kind == MessageText && (!m.text.add(p[:n]) || last && !m.text.whole()):
		return 0, c.fail(errNotUTF8)
	}
	m.ended = last
	return n, nil
}

// readWire reads the payloads of the message's frames. io.EOF comes with the last bytes, if it can.
func (m *incoming) readWire(p []byte) (n int, err error) {
	c := m.conn
	for c.frame.length == 0 && !c.frame.final {
		if err := c.nextDataFrame(); err != nil {
			return 0, err
		}
		if err := m.admitFragment(false); err != nil {
			return 0, err
		}
	}
	if c.frame.length > 0 {
		n, err = c.readPayload(p)
	}
	if c.frame.length == 0 && c.frame.final {
		err = io.EOF
	}
	return n, err
}
