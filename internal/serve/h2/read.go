package h2

import (
	"runtime"
	"slices"
	"time"

	"github.com/brisk/brisk/internal/engine"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/serve/socket"
	"github.com/brisk/brisk/internal/wire/http2"
)

// The sizes of the input buffer: at rest, and once a read has filled it. The larger holds any frame.
const (
	quietInput = 4 << 10
	busyInput  = 32 << 10
)

// maxArrivals is how many reads' times are remembered.
const maxArrivals = 64

// maxBatch is how long a standby lets responses wait for the handlers after them.
const maxBatch = time.Millisecond

// Read takes the reader's role, and returns when the connection parks or ends, or a standby has taken the role.
//
// The reader runs handlers itself, one after another, and writes all their frames at once when its
// input runs out. Before it enters one it starts a standby goroutine. That gets a processor at once
// if the handler blocks, and at the next preemption if it computes, and then becomes the reader.
func (c *Conn) Read() {
	for {
		isReader, err := c.serveInput()
		if !isReader {
			return
		}
		if err == nil {
			err = c.fill()
		}
		if err == socket.ErrParked {
			return
		} else if err != nil {
			c.close(err)
			return
		}
	}
}

// serveInput acts on the whole frames in the buffer, and reports whether the caller is still the reader.
func (c *Conn) serveInput() (isReader bool, err error) {
	c.mu.Lock()
	c.wire.SetTime(c.config.Clock.Now().At.Unix())
	if c.health != nil {
		c.health.heard = time.Now()
	}
	var previous *stream
	for n := 1; n > 0 && err == nil; {
		n, err = c.wire.Receive(c.in[c.consumed:], &c.event)
		c.consumed += n
		if c.event.Kind == http2.EventNone {
			continue
		}
		if s := c.dispatch(&c.event); s != nil {
			c.mu.Unlock()
			s.Pipelined, previous = s == previous, s // the pool mostly returns the stream that was retired last
			if !s.run(c.enter()) {
				return false, nil
			}
			c.mu.Lock()
			c.retire(s)
		}
	}
	if c.event = (http2.Event{}); c.wire.Flooded() {
		c.stage = max(c.stage, finishing) // the wire has sent GOAWAY
	}
	c.mu.Unlock()
	return true, err
}

// enter notes that the reader is about to run a handler, and returns the number of that call, to pass to leave.
func (c *Conn) enter() uint64 {
	call := c.calls.Add(1)
	if !c.hasStandby.Load() {
		c.hasStandby.Store(true)
		go c.standby()
	}
	return call
}

// leave ends a call, and reports whether the caller is now the reader. The handler's goroutine
// and the standby both try, and only the first succeeds. An even number stands for no call.
func (c *Conn) leave(call uint64) bool { return call%2 == 1 && c.calls.CompareAndSwap(call, call+1) }

// standBy takes over if the reader stays in one handler, or in a row of them for longer than maxBatch.
// An idle processor starts it while even a quick one is running, so it yields once before it decides.
func (c *Conn) standBy() {
	var first time.Time
	for {
		call := c.calls.Load()
		if call%2 == 1 {
			if first.IsZero() {
				first = time.Now()
			}
			runtime.Gosched()
			if time.Since(first) > maxBatch {
				call = c.calls.Load()
			}
		}
		c.hasStandby.Store(false)
		if c.leave(call) {
			c.config.Count.HandOffs.Add(1)
			if c.socket.Engine != nil {
				c.socket.Engine.KeepPolling()
			}
			c.readAhead()
			c.Read()
			return
		}
		if c.calls.Load()%2 == 0 || c.hasStandby.Swap(true) {
			return
		}
	}
}

// dispatch acts on an event, and returns a stream whose request has just become whole, or nil. It needs c.mu.
func (c *Conn) dispatch(ev *http2.Event) *stream {
	switch ev.Kind {
	case http2.EventRequest:
		return c.accept()
	case http2.EventWindow:
		c.wakeSender()
	case http2.EventPong:
		if c.stage == announced && [8]byte(ev.Data) == goAwayPing {
			c.goAway()
		}
	case http2.EventReset:
		ev.Stream.Owner.(*stream).wasReset(ev.Err)
	case http2.EventData, http2.EventTrailers:
		s := ev.Stream.Owner.(*stream)
		s.receive(ev)
		s.tunnel.release()
		if !s.started && !s.wire.Receiving() {
			s.started, c.unstarted = true, without(c.unstarted, s)
			return s
		}
	}
	return nil
}

// pause does what must not wait for further input: it starts the streams whose bodies are still to come, and writes.
func (c *Conn) pause() error {
	c.mu.Lock()
	c.startStreams()
	if c.socket.Buffers() {
		c.flush()
	} else {
		c.flushAsync() // the peer may be in a write of its own, which only our read can end
	}
	for c.writing && len(c.wire.Out) > maxBacklog {
		c.changed.Wait()
	}
	c.inHeader = c.wire.AwaitsHeader(c.in[c.consumed:])
	c.countBuffers(c.wire.Buffered() + len(c.in) - c.consumed)
	c.armRead()
	over := c.wait == waitOver
	c.mu.Unlock()
	c.report(exchange.StateIdle)
	if over {
		return socket.ErrDone
	}
	return nil
}

// countBuffers tells the budget of the n bytes that the connection holds besides its streams:
// a header that is not whole, and output that the peer does not take. It needs c.mu.
func (c *Conn) countBuffers(n int) {
	if n <= quietInput {
		n = 0
	}
	if n != c.counted {
		c.config.Budget.Add(int64(n - c.counted))
		c.counted = n
	}
	if n > 2*busyInput && c.inHeader && c.config.Budget.Exceeded() {
		c.config.Count.RejectedMemory.Add(1)
		c.goAway()
	}
}

// startStreams needs c.mu.
func (c *Conn) startStreams() {
	for i, s := range c.unstarted {
		s.started, c.unstarted[i] = true, nil
		if declared := s.body.declared; s.fault == nil && (declared > exchange.FreeSize || declared < 0 && c.config.StreamBodies) && c.config.Budget.Exceeded() {
			s.fault = exchange.ErrNoMemory // before its window fills
		} else {
			s.promise(firstWindow)
		}
		go s.runAsync()
	}
	c.unstarted = c.unstarted[:0]
}

// fill adds to the input, or parks the connection.
func (c *Conn) fill() error {
	// A poll that finds nothing makes no system call. One that finds more, as after a TLS record, saves a write.
	polling := c.socket.OnEngine()
	for paused := false; ; {
		if !polling || c.filled {
			if err := c.pause(); err != nil {
				return err
			}
			paused = true
		}
		err := c.readOnce(polling)
		if err != engine.ErrWouldBlock && (paused || !errs.IsTimeout(err)) { // before a pause the deadline may be stale
			return err
		}
		if err := c.pause(); err != nil {
			return err
		}
		paused = true
		if err == engine.ErrWouldBlock && c.park() {
			return socket.ErrParked
		}
	}
}

func (c *Conn) readOnce(polling bool) error {
	size := quietInput
	if c.filled {
		size = busyInput
	}
	if c.consumed == len(c.in) && cap(c.in) > size {
		c.dropInput()
	}
	c.in, c.consumed = c.in[:copy(c.in, c.in[c.consumed:])], 0
	c.in = mem.Grow(c.in, max(1, size-len(c.in)))
	if polling {
		c.socket.Engine.SetPolling(true)
	}
	n, err := c.socket.Read(c.in[len(c.in):cap(c.in)])
	if polling {
		c.socket.Engine.SetPolling(false)
	}
	c.in, c.filled = c.in[:len(c.in)+n], len(c.in)+n == cap(c.in) || n > quietInput
	c.noteInput(n)
	return err
}

// An arrival is the time at which the input up to an offset reached the machine.
type arrival struct {
	end int64
	at  time.Time
}

// waited returns how long the latest frame that was consumed has waited.
func (c *Conn) waited() time.Duration {
	c.dropArrivals()
	return time.Since(c.arrivals[0].at)
}

func (c *Conn) dropArrivals() {
	consumed := c.received - int64(len(c.in)-c.consumed)
	c.arrivals = slices.DeleteFunc(c.arrivals, func(a arrival) bool { return a.end < consumed })
}

// noteInput is called when n bytes have been added to the input.
func (c *Conn) noteInput(n int) {
	if c.received += int64(n); n > 0 && c.config.MaxQueueWait > 0 {
		c.dropArrivals()
		waited := c.socket.Waited()
		c.arrivals = append(c.arrivals[max(0, len(c.arrivals)-maxArrivals):], arrival{c.received, time.Now().Add(-waited)})
	}
	c.resets = c.wire.AppendResets(c.resets[:0], c.in)
	slices.Sort(c.resets)
}

// readAhead is for a reader that is behind with the input at hand. It looks for signs that the peer has given up on those requests.
func (c *Conn) readAhead() {
	if c.consumed == len(c.in) {
		return
	}
	if c.hungUp = c.socket.HasHungUp(); c.socket.OnEngine() && len(c.in)-c.consumed < busyInput/2 {
		c.filled = true
		_ = c.readOnce(true) // the next read fails in the same way
	}
}

func (c *Conn) dropInput() {
	mem.Put(c.in)
	c.in, c.consumed = nil, 0
}

// park leaves the reader's role to the engine, unless there is more to read.
func (c *Conn) park() bool {
	if c.consumed == len(c.in) {
		c.dropInput()
	}
	return c.socket.Engine.Park()
}
