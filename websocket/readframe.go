package websocket

import (
	"io"

	"github.com/brisk/brisk/internal/mem"
)

// The functions of this file need the turn to read. When one fails, the connection is closed.

// nextDataFrame handles control frames until c.frame is a data frame.
func (c *Conn) nextDataFrame() error {
	for {
		if err := c.readHeader(); err != nil || !c.frame.op.isControl() {
			return err
		}
		if err := c.handleControl(); err != nil {
			return err
		}
	}
}

func (c *Conn) readHeader() error {
	if c.in.Buffered() == 0 && c.reads.waitsAs == waitInFrame {
		c.reads.waitsAs = waitForFrame
		_, err := c.in.Peek(1)
		c.reads.waitsAs = waitInFrame
		if err != nil {
			return c.lost(err)
		}
	}
	header, err := c.in.Peek(minHeader)
	if err == nil {
		header, err = c.in.Peek(headerSize(header[1]))
	}
	if err != nil {
		return c.lost(err)
	}
	c.frame, err = parseFrame(header)
	c.in.Discard(len(header))
	switch {
	case err != nil:
		return c.fail(err)
	case c.frame.masked == c.client:
		return c.fail(protocolError("frames are masked by the client, and only by it"))
	case c.frame.compressed && !c.deflate:
		return c.fail(protocolError("compression was not agreed"))
	}
	return nil
}

func (c *Conn) handleControl() error {
	payload := mem.Get(maxControlPayload)[:c.frame.length]
	defer mem.Put(payload)
	if _, err := io.ReadFull(c.in, payload); err != nil {
		return c.lost(err)
	}
	c.frame.length = 0
	c.frame.key.apply(payload)
	switch c.frame.op {
	case opPing:
		return c.answerPing(payload)
	case opPong:
		c.notePong(payload)
		return nil
	}
	closed, err := parseClose(payload)
	if err != nil {
		return c.fail(err)
	}
	return c.answerClose(closed)
}

// readPayload reads from what is left of the current frame.
func (c *Conn) readPayload(p []byte) (int, error) {
	f := &c.frame
	n, err := c.in.Read(p[:min(int64(len(p)), f.length)])
	if n == 0 && err != nil {
		return 0, c.lost(err)
	}
	f.length -= int64(n)
	if f.masked {
		f.key = f.key.apply(p[:n])
	}
	return n, nil
}

// dropFrames throws away data until the connection closes.
func (c *Conn) dropFrames() {
	for {
		if _, err := io.CopyN(io.Discard, c.in, c.frame.length); err != nil {
			_ = c.lost(err)
			return
		}
		if c.nextDataFrame() != nil {
			return
		}
	}
}
