package h2

import (
	"os"
	"slices"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/http2"
)

const (
	// quantum is how much of its body a stream sends before the next in the queue may.
	quantum = 64 << 10
	// fullOutput is how much may wait to be written before streams are held back.
	fullOutput = 64 << 10
	// crowdedQueue is how many streams may wait to send before new ones are refused, while the memory budget is exceeded.
	crowdedQueue = 4
	// maxBacklog is how much may wait before the reader is held back too, whose answers to the peer do not queue.
	maxBacklog = 1 << 20
)

// flush writes the output, unless another goroutine is the writer, and will write it. It needs c.mu, and releases it meanwhile.
func (c *Conn) flush() {
	if c.writing || len(c.wire.Out) == 0 {
		return
	}
	c.writing = true
	c.writeOnce()
	c.writing = false
	c.flushAsync() // the caller has its own stream to get on with
}

// flushAsync is flush that never waits. It needs c.mu.
func (c *Conn) flushAsync() {
	if c.writing || len(c.wire.Out) == 0 {
		return
	}
	c.writing = true
	go func() {
		c.mu.Lock()
		for len(c.wire.Out) > 0 {
			c.writeOnce()
		}
		c.writing = false
		c.mu.Unlock()
		c.report(exchange.StateIdle)
	}()
}

// writeOnce is for the writer. It needs c.mu, and releases it meanwhile.
func (c *Conn) writeOnce() {
	out := c.wire.Out
	c.wire.Out = nil
	if c.failure == nil {
		c.wakeSender()
		c.mu.Unlock()
		err := c.writeInTime(out)
		c.mu.Lock()
		if err != nil {
			c.failure = err
			c.abortStreams()
			c.armRead()
		}
	}
	mem.Put(out)
	c.changed.Broadcast()
}

func (c *Conn) writeInTime(out []byte) error {
	timeout, piece := c.config.WriteTimeout, len(out)
	if stall := c.config.HTTP2.WriteStall; stall > 0 {
		timeout, piece = stall, http2.MaxPayload
	}
	for ; len(out) > 0; out = out[min(piece, len(out)):] {
		c.writes.Reset(timeout)
		if err := c.socket.Write(out[:min(piece, len(out))], &c.writes); err != nil {
			return err
		}
	}
	return nil
}

// mayProceed reports whether s could send if it were first in the queue. It needs c.mu.
func (c *Conn) mayProceed(s *stream) bool {
	return len(c.wire.Out) < fullOutput && (!s.needsWindow || c.wire.Window(&s.wire) > 0)
}

// nextSender returns the first stream in the queue that can send, or nil. It needs c.mu.
func (c *Conn) nextSender() *stream {
	if i := slices.IndexFunc(c.queue, c.mayProceed); i >= 0 {
		return c.queue[i]
	}
	return nil
}

// wakeSender needs c.mu.
func (c *Conn) wakeSender() {
	if s := c.nextSender(); s != nil {
		s.writable.wake()
	}
}

func without(streams []*stream, s *stream) []*stream {
	i := slices.Index(streams, s)
	return slices.Delete(streams, i, i+1)
}

// awaitRoom returns nil when s may add a frame to the output. Streams do so in the
// order in which they ask, but for those that have no window. It needs c.mu.
func (s *stream) awaitRoom(needsWindow bool) error {
	c := s.conn
	s.needsWindow = needsWindow
	if s.failure != nil || len(c.queue) == 0 && c.mayProceed(s) && !s.Writes.Fixed() {
		return s.failure
	}
	c.queue = append(c.queue, s)
	for wait, sent := (wait{timer: &s.Writes}), c.sent; s.failure == nil; {
		expired, renewable := wait.expired()
		if expired && renewable && s.wire.HasWindow() && (c.writing || c.sent != sent) {
			wait.renew() // the peer reads, and it is the other streams that take the time
			sent = c.sent
		} else if expired {
			s.reset(os.ErrDeadlineExceeded)
			c.announce() // a peer that takes nothing gets no further streams to pin
			c.flushAsync()
		} else if c.nextSender() == s {
			break
		} else if !c.writing && len(c.wire.Out) > 0 {
			c.flush()
		} else {
			if !s.stalled {
				s.stalled = true
				s.Memory.Charge(exchange.WaitCost + exchange.FreeSize) // accept refuses further streams if that was too much
			}
			c.wakeSender()
			s.writable.sleep(&c.mu, wait.deadline)
		}
	}
	c.queue = without(c.queue, s)
	c.wakeSender()
	return s.failure
}

// send adds a part of the body to the output, as the windows and the queue allow. It needs c.mu.
func (s *stream) send(p []byte, end bool) error {
	for c := s.conn; len(p) > 0; c.sent++ {
		if err := s.awaitRoom(true); err != nil {
			s.Unsent(len(p))
			return err
		}
		p = p[c.wire.SendData(&s.wire, p[:min(len(p), quantum)], end && len(p) <= quantum):]
	}
	return nil
}
