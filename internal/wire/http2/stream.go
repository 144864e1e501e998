package http2

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// maxRemembered is how many of the streams that a server has reset are remembered, for the frames still on their way.
const maxRemembered = 512

// A Stream is the state of one request and its response (5.1). The driver provides the memory, and may use it
// again once the stream is Closed. Sending on a stream that can send no more does nothing.
type Stream struct {
	Owner any // the driver's; nothing here touches it
	ID    uint32

	sending, receiving bool
	hasHeader          bool // the peer's header has come, and was no interim one
	bodiless           bool // the request was HEAD
	webSocket          bool
	sendWindow         window
	extraWindow        int // granted by Widen
	receiveWindow      int
	ungranted          int // consumed, but not yet in a WINDOW_UPDATE
	remaining          int // bytes of the stated length that are still to come; negative without one
}

// Sending reports whether we have neither ended nor reset the stream, and the peer has not reset it.
func (s *Stream) Sending() bool { return s.sending }

// Receiving reports whether more of the peer's message may come.
func (s *Stream) Receiving() bool { return s.receiving }

// WebSocket reports whether the request is an extended CONNECT that opens one (RFC 8441, 5).
func (s *Stream) WebSocket() bool { return s.webSocket }

// HasWindow reports whether the peer takes more data on this stream, if the connection's window allows.
func (s *Stream) HasWindow() bool { return s.sendWindow > 0 }

// Closed reports whether the Conn is done with the stream.
func (s *Stream) Closed() bool { return !s.sending && !s.receiving }

// count holds a body to its Content-Length (8.1.1).
func (s *Stream) count(n int, end bool) error {
	if s.remaining < 0 {
		return nil
	}
	s.remaining -= n
	if s.remaining < 0 || end && s.remaining > 0 {
		return malformed("the body differs from its content-length")
	}
	return nil
}

// Streams returns those that are not closed, in the order of their IDs. Any other call may change the slice.
func (c *Conn) Streams() []*Stream { return c.streams }

func (c *Conn) open(s *Stream, id uint32) {
	s.ID, s.sending, s.receiving, s.hasHeader, s.bodiless, s.webSocket = id, true, true, false, false, false
	s.sendWindow, s.receiveWindow, s.ungranted, s.remaining = window(c.Peer.StreamWindow), c.own.StreamWindow, 0, -1
	s.extraWindow = 0
	c.streams = append(c.streams, s)
}

func (c *Conn) search(id uint32) (int, bool) {
	if last := len(c.streams) - 1; last >= 0 && c.streams[last].ID == id {
		return last, true
	}
	return slices.BinarySearchFunc(c.streams, id, func(s *Stream, id uint32) int { return cmp.Compare(s.ID, id) })
}

func (c *Conn) find(id uint32) *Stream {
	if i, found := c.search(id); found {
		return c.streams[i]
	}
	return nil
}

func (c *Conn) endSending(s *Stream) {
	s.sending = false
	if !s.receiving {
		c.Forget(s)
	}
}

func (c *Conn) endReceiving(s *Stream) {
	s.receiving = false
	if !s.sending {
		c.Forget(s)
	}
}

// Forget closes s without telling the peer: for a stream that a GOAWAY left out, or on a connection that has ended.
func (c *Conn) Forget(s *Stream) {
	s.sending, s.receiving = false, false
	if i, found := c.search(s.ID); found && c.streams[i] == s {
		last := len(c.streams) - 1
		if i < last {
			copy(c.streams[i:], c.streams[i+1:])
		}
		c.streams[last], c.streams = nil, c.streams[:last]
	}
}

// Reset closes s with RST_STREAM, unless it is closed already.
func (c *Conn) Reset(s *Stream, code Code) {
	if !s.Closed() {
		c.sendReset(s.ID, code)
		c.Forget(s)
	}
}

func (c *Conn) sendReset(id uint32, code Code) {
	c.Out = appendNumberFrame(c.Out, frameReset, id, uint32(code))
	if !c.client {
		c.remember(id)
	}
}

// ResetLater closes s at a server, and leaves its RST_STREAM with NoError to SendOwedResets. If the peer ends or
// resets the stream before that, none is sent. It reports false, and does nothing, if too many are owed.
func (c *Conn) ResetLater(s *Stream) bool {
	if len(c.owedResets) >= maxRemembered/2 {
		return false
	}
	c.owedResets = append(c.owedResets, s.ID)
	c.remember(s.ID)
	c.Forget(s)
	return true
}

// SendOwedResets sends what ResetLater has held back.
func (c *Conn) SendOwedResets() {
	for _, id := range c.owedResets {
		c.Out = appendNumberFrame(c.Out, frameReset, id, uint32(NoError))
	}
	c.owedResets = nil
}

func (c *Conn) cancelOwedReset(id uint32) {
	c.owedResets = slices.DeleteFunc(c.owedResets, func(owed uint32) bool { return owed == id })
}

func (c *Conn) remember(id uint32) {
	if len(c.resetIDs) == maxRemembered {
		c.resetIDs = slices.Delete(c.resetIDs, 0, maxRemembered/2)
	}
	c.resetIDs = append(c.resetIDs, id)
}

// mayBeLate reports whether frames for a closed stream may have left before the peer knew of its end (5.1, 6.8).
func (c *Conn) mayBeLate(id uint32) bool {
	return c.client || id > c.lastServed || slices.Contains(c.resetIDs, id)
}

// checkNotIdle is for a frame that cannot open a stream (5.1). Nothing is pushed, so even streams are idle for good.
func (c *Conn) checkNotIdle(id uint32) error {
	if id > c.lastID || id%2 == 0 {
		return violation("frame on a stream that was never opened")
	}
	return nil
}

// onClosedStreamData charges nothing for a large frame that may have crossed our reset: a window's worth of those is no flood.
func (c *Conn) onClosedStreamData(id uint32, size int) error {
	if err := c.checkNotIdle(id); err != nil {
		return err
	}
	late := c.mayBeLate(id)
	if !late || size < largeFrame {
		c.charge(lightCost)
	}
	if !late { // 6.1
		c.sendReset(id, StreamClosed)
	}
	return nil
}

func (c *Conn) onReset(f *frame, ev *Event) error {
	if f.stream > c.batchStart && f.stream <= c.lastServed && !c.client {
		c.charge(heavyCost) // it came along with its request, so no answer was awaited
	} else {
		c.charge(lightCost)
	}
	s := c.find(f.stream)
	if s == nil {
		c.cancelOwedReset(f.stream)
		return c.checkNotIdle(f.stream)
	}
	c.Forget(s)
	code := Code(binary.BigEndian.Uint32(f.payload))
	ev.Kind, ev.Stream, ev.Err = EventReset, s, &StreamError{code, "the peer reset the stream", true}
	return nil
}
