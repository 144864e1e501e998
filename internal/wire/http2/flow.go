package http2

import "github.com/brisk/brisk/internal/mem"

const (
	initialWindow = 1<<16 - 1 // 6.9.2
	maxWindow     = 1<<31 - 1 // 6.9.1

	// connWindow is granted to the whole connection, and granted again as the bytes arrive, not as they
	// are consumed. So a body that nobody reads stops only its own stream, whose window bounds the memory.
	connWindow = 16 << 20
)

var errWindowOverflow = &ConnError{FlowControlError, "window above 2^31-1"}

// A window is how many bytes of DATA may be sent. A change of settings can make it negative (6.9.2).
type window int64

func (w *window) add(n int) (ok bool) {
	*w += window(n)
	return *w <= maxWindow
}

// Window returns how many bytes SendData would take for s now.
func (c *Conn) Window(s *Stream) int { return int(max(0, min(c.sendWindow, s.sendWindow))) }

// SendData sends as much of p as the windows allow, and returns how much that is.
// With end, the last byte of p ends the stream; an empty p needs no window.
func (c *Conn) SendData(s *Stream, p []byte, end bool) int {
	if !s.sending {
		return 0
	}
	n := min(len(p), c.Window(s))
	end = end && n == len(p)
	if n == 0 && !end {
		return 0
	}
	c.sendWindow -= window(n)
	s.sendWindow -= window(n)
	c.credit(creditPerData + n/bytesPerCredit)
	c.Out = mem.Grow(c.Out, n+(n/MaxPayload+1)*FrameHeaderSize)
	for p = p[:n]; len(p) > MaxPayload; p = p[MaxPayload:] {
		c.Out = append(appendFrameHeader(c.Out, MaxPayload, frameData, 0, s.ID), p[:MaxPayload]...)
	}
	c.Out = append(appendFrameHeader(c.Out, len(p), frameData, endFlag(end), s.ID), p...)
	if end {
		c.endSending(s)
	}
	return n
}

func endFlag(end bool) uint8 {
	if end {
		return flagEndStream
	}
	return 0
}

// Consumed says that n bytes of the data of s have been used, so that the peer may send as many more.
// The grants are gathered until they are worth a frame.
func (c *Conn) Consumed(s *Stream, n int) {
	s.ungranted += n
	if s.receiving && s.ungranted >= (c.own.StreamWindow+s.extraWindow)/4 {
		c.Out = appendNumberFrame(c.Out, frameWindowUpdate, s.ID, uint32(s.ungranted))
		s.receiveWindow, s.ungranted = s.receiveWindow+s.ungranted, 0
	}
}

// Widen lets the peer send up to size bytes of s ahead of what is Consumed, if that is more than it may already.
func (c *Conn) Widen(s *Stream, size int) {
	if more := min(size, maxWindow) - c.own.StreamWindow - s.extraWindow; more > 0 && s.receiving {
		c.Out = appendNumberFrame(c.Out, frameWindowUpdate, s.ID, uint32(more))
		s.receiveWindow, s.extraWindow = s.receiveWindow+more, s.extraWindow+more
	}
}

func (c *Conn) onData(f *frame, ev *Event) error {
	// The connection's window counts the frame whatever becomes of it (6.9), and never runs out.
	c.ungranted += f.size
	if c.ungranted >= c.Bounds.connWindow()/4 {
		c.Out = appendNumberFrame(c.Out, frameWindowUpdate, 0, uint32(c.ungranted))
		c.ungranted = 0
	}
	s, end := c.find(f.stream), f.flags&flagEndStream != 0
	if len(f.payload) == 0 && !end {
		c.charge(lightCost)
	}
	switch {
	case s == nil:
		if end {
			c.cancelOwedReset(f.stream)
		}
		return c.onClosedStreamData(f.stream, len(f.payload))
	case !s.receiving: // 5.1
		return &StreamError{Code: StreamClosed, Reason: "data after the end of the stream"}
	case !s.hasHeader: // 8.1
		return malformed("data before the header")
	case f.size > s.receiveWindow: // 6.9.1
		return &StreamError{Code: FlowControlError, Reason: "data beyond the window"}
	}
	if err := s.count(len(f.payload), end); err != nil {
		return err
	}
	s.receiveWindow -= f.size
	if end {
		c.endReceiving(s)
	}
	c.Consumed(s, f.size-len(f.payload))
	ev.Kind, ev.Stream, ev.Data = EventData, s, f.payload
	return nil
}

func (c *Conn) onWindowUpdate(f *frame, ev *Event) error {
	c.charge(lightCost)
	increment := int(uint31(f.payload))
	switch s := c.find(f.stream); {
	case f.stream == 0 && increment == 0: // 6.9
		return violation("window update of zero")
	case f.stream == 0:
		if !c.sendWindow.add(increment) {
			return errWindowOverflow
		}
	case s == nil:
		return c.checkNotIdle(f.stream)
	case increment == 0:
		return &StreamError{Code: ProtocolError, Reason: "window update of zero"}
	case !s.sendWindow.add(increment):
		return &StreamError{Code: FlowControlError, Reason: errWindowOverflow.Reason}
	}
	ev.Kind = EventWindow
	return nil
}
