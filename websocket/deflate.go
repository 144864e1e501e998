package websocket

import (
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/positive"
)

const (
	deflateLevel = 3
	// sentHistory is small because a pooled compressor must index it anew for every message.
	sentHistory = 4 << 10
	// flushMarker ends every flushed stream, and is left off the wire (RFC 7692, 7.2.1).
	flushMarker = "\x00\x00\xff\xff"
)

// history is the latest bytes that went through compression in one direction.
type history []byte

// add keeps at least the last size bytes, and moves them only when it holds twice that.
func (h *history) add(p []byte, size int) {
	p = history(p).last(size)
	if len(*h)+len(p) > 2*size {
		*h = append((*h)[:0], h.last(size)...)
	}
	*h = append(mem.Grow(*h, len(p)), p...)
}

func (h history) last(size int) []byte { return h[max(0, len(h)-size):] }

func (c *Conn) compresses(size int) bool {
	return c.deflate && size >= positive.Or(c.threshold, c.defaultThreshold())
}

func (c *Conn) rememberSent(p []byte) {
	if c.sendTakeover {
		c.outgoing().history.add(p, sentHistory)
	}
}

// A deflater compresses one message into memory.
type deflater struct {
	flate  *flate.Writer
	packed []byte
	home   *sync.Pool
}

var deflaters [maxWindowBits + 1]sync.Pool // by window

func (c *Conn) newDeflater() *deflater {
	var sent history
	if c.out != nil {
		sent = c.out.history.last(sentHistory)
	}
	return c.newDeflaterAfter(sent)
}

// newDeflaterAfter returns a deflater whose message may refer to sent.
func (c *Conn) newDeflaterAfter(sent history) *deflater {
	pool := &deflaters[c.sendWindowBits]
	d, ok := pool.Get().(*deflater)
	if !ok {
		// Neither call fails: the level and the window are in range.
		d = (&deflater{home: pool})
		if c.sendWindowBits == maxWindowBits {
			d.flate, _ = flate.NewWriter(d, deflateLevel)
		} else {
			d.flate, _ = flate.NewWriterWindow(d, 1<<c.sendWindowBits)
		}
	}
	d.flate.ResetDict(d, sent)
	return d
}

// Write takes the compressor's output. As it never fails, nor does the compressor.
func (d *deflater) Write(p []byte) (int, error) {
	d.packed = append(mem.Grow(d.packed, len(p)), p...)
	return len(p), nil
}

func (d *deflater) add(p []byte) { _, _ = d.flate.Write(p) }

// take returns the output since it was last called. It is valid until the next call on d.
func (d *deflater) take() []byte {
	packed := d.packed
	d.packed = packed[:0]
	return packed
}

// finish is take for the end of the message.
func (d *deflater) finish() []byte {
	_ = d.flate.Flush()
	packed := d.take()
	return packed[:len(packed)-len(flushMarker)]
}

func (d *deflater) release() {
	mem.Put(d.packed)
	d.packed = nil
	d.home.Put(d)
}
