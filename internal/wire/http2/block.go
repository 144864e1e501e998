package http2

import (
	"sync"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// A block is the compressed fields of a HEADERS frame and its CONTINUATION frames (4.3).
type block struct {
	data          []byte // a part of the input, or else joined
	joined        []byte
	stream        uint32
	end           bool // it ends its stream
	selfDependent bool
	open          bool // CONTINUATION frames are due
	unread        bool // it is whole, and the decoder has yet to see it
	request       bool // it opens a stream, which is refused unless it is accepted
}

// usualBlock is the room that a block is given before its size is known.
const usualBlock = 1 << 10

var errHugeHeader = &ConnError{EnhanceYourCalm, "header far above the size limit"}

func (c *Conn) onHeaders(f *frame, ev *Event) error {
	b := &c.block
	b.stream, b.end, b.selfDependent = f.stream, f.flags&flagEndStream != 0, f.selfDependent
	if f.flags&flagEndHeaders == 0 {
		b.open, b.joined = true, append(mem.Get(len(f.payload)), f.payload...)
		return nil
	}
	b.data = f.payload
	return c.onBlock(ev)
}

func (c *Conn) onContinuation(f *frame, ev *Event) error {
	b := &c.block
	if f.size < largeFrame {
		c.charge(lightCost)
	}
	if len(b.joined)+f.size > hardLimit(c.own.MaxHeaderBytes) { // 10.5.1
		return errHugeHeader
	}
	b.joined = append(mem.Grow(b.joined, f.size), f.payload...)
	if f.flags&flagEndHeaders == 0 {
		return nil
	}
	b.open, b.data = false, b.joined
	return c.onBlock(ev)
}

// onBlock finds what a whole block is for.
func (c *Conn) onBlock(ev *Event) error {
	b := &c.block
	b.unread, b.request = true, false
	if !c.client && b.stream > c.lastID && b.stream%2 == 1 { // 5.1.1
		c.lastID = b.stream
		b.request = b.stream <= c.lastServed
		if b.request && len(c.streams) < c.own.MaxStreams { // 5.1.2
			ev.Kind = EventRequest
		}
		return nil
	}
	switch s := c.find(b.stream); {
	case s == nil:
		if err := c.checkNotIdle(b.stream); err != nil || c.mayBeLate(b.stream) {
			return err
		}
		return &ConnError{StreamClosed, "header on a closed stream"} // 5.1
	case !s.receiving:
		return &StreamError{Code: StreamClosed, Reason: "header after the end of the stream"}
	case b.selfDependent:
		return malformed(selfDependent)
	case !s.hasHeader:
		ev.Kind, ev.Stream = EventResponse, s
	case !b.end: // 8.1
		return malformed("trailers that do not end the stream")
	default:
		ev.Kind, ev.Stream = EventTrailers, s
	}
	return nil
}

// decodeBlock gives the block to the decoder.
func (c *Conn) decodeBlock(h *fields.Header, list *fields.List, out *section) error {
	b := &c.block
	out.unvetted = c.Unvetted
	err := c.decoder.decode(b.data, &h.Arena, list, out, c.own.MaxHeaderBytes)
	b.data, b.unread = nil, false
	if b.joined != nil {
		mem.Put(b.joined)
		b.joined = nil
	}
	return err
}

// skippedHeaders keeps a flood of blocks that are dropped from allocating.
var skippedHeaders = sync.Pool{New: func() any { return new(fields.Header) }}

// skipBlock drops a block that nobody wants. It may still have changed the decoder's table (4.3).
func (c *Conn) skipBlock() {
	h := skippedHeaders.Get().(*fields.Header)
	fatal, _ := c.decodeBlock(h, &h.Fields, new(section)).(*ConnError)
	h.Clear()
	skippedHeaders.Put(h)
	if fatal != nil {
		_ = c.Abort(fatal) // Receive returns it
	} else if c.block.request {
		c.charge(heavyCost)
		c.sendReset(c.block.stream, RefusedStream)
	} else {
		c.charge(lightCost)
	}
}

// beginBlock starts a HEADERS frame in Out, and returns its place for endBlock.
func (c *Conn) beginBlock(s *Stream, end bool) int {
	start := len(c.Out)
	if cap(c.Out)-start < usualBlock { // take a pooled buffer, where append would allocate one
		c.Out = mem.Grow(c.Out, 4*usualBlock)
	}
	c.Out = c.encoder.begin(appendFrameHeader(c.Out, 0, frameHeaders, flagEndHeaders|endFlag(end), s.ID))
	return start
}

// endBlock gives the frame at start its size, or splits it if it is too large.
func (c *Conn) endBlock(s *Stream, start int, end bool) {
	size := len(c.Out) - start - FrameHeaderSize
	if size <= MaxPayload {
		c.Out[start+1], c.Out[start+2] = byte(size>>8), byte(size)
	} else {
		whole := append(mem.Get(size), c.Out[start+FrameHeaderSize:]...)
		c.Out = c.Out[:start]
		rest, typ, flags := whole, frameHeaders, endFlag(end)
		for ; len(rest) > MaxPayload; rest, typ, flags = rest[MaxPayload:], frameContinuation, 0 {
			c.Out = append(appendFrameHeader(c.Out, MaxPayload, typ, flags, s.ID), rest[:MaxPayload]...)
		}
		c.Out = append(appendFrameHeader(c.Out, len(rest), typ, flagEndHeaders, s.ID), rest...)
		mem.Put(whole)
	}
	c.credit(creditPerHeader)
	if end {
		c.endSending(s)
	}
}
