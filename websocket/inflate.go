package websocket

import (
	"bufio"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
)

const (
	receivedHistory = 1 << maxWindowBits
	// streamEnd restores the marker that the sender left off, and adds an empty final block.
	streamEnd = flushMarker + "\x01" + flushMarker
	// maxStreams is how many final blocks a message may have (RFC 7692, 7.2.3.4). Each costs a copy of the history.
	maxStreams = 64
)

var errCorrupt error = CloseError{"compressed data that cannot be read", StatusInvalidFramePayloadData}

// An inflater decompresses one message as its frames arrive.
type inflater struct {
	message *incoming
	in      *bufio.Reader // reads the inflater itself
	flate   io.Reader
	end     string // what is left of streamEnd
	streams int
}

var inflaters = sync.Pool{New: func() any {
	z := new(inflater)
	z.in = bufio.NewReader(z)
	z.flate = flate.NewReader(z.in)
	return z
}}

func newInflater(m *incoming) *inflater {
	z := inflaters.Get().(*inflater)
	z.message, z.end, z.streams = m, streamEnd, 0
	z.in.Reset(z)
	z.beginStream()
	return z
}

func (z *inflater) beginStream() {
	z.streams++
	_ = z.flate.(flate.Resetter).Reset(z.in, z.message.conn.received.last(receivedHistory)) // never fails
}

// Read gives the decompressor its input: the payloads, and then streamEnd.
func (z *inflater) Read(p []byte) (int, error) {
	if n, err := z.message.readWire(p); err != io.EOF {
		return n, err
	} else if n > 0 {
		return n, nil
	}
	if z.end == "" {
		return 0, io.EOF
	}
	n := copy(p, z.end)
	z.end = z.end[n:]
	return n, nil
}

// inflate is readWire for a compressed message.
func (m *incoming) inflate(p []byte) (int, error) {
	c, z := m.conn, m.inflater
	for {
		n, err := z.flate.Read(p)
		if c.receiveTakeover {
			c.received.add(p[:n], receivedHistory)
		}
		more := err == io.EOF && z.hasPayload()
		switch closed := c.closed(); {
		case closed != nil:
			return 0, closed
		case err == nil:
		case err != io.EOF, more && z.streams == maxStreams:
			return 0, c.fail(errCorrupt)
		case more:
			z.beginStream()
		default:
			z.message, m.inflater = nil, nil
			inflaters.Put(z)
			return n, io.EOF
		}
		if n > 0 {
			return n, nil
		}
	}
}

// hasPayload reports whether more than streamEnd is left. If reading fails, the connection is closed.
func (z *inflater) hasPayload() bool {
	_, err := z.in.Peek(len(streamEnd) + 1)
	return err == nil
}
