package serve

import (
	"runtime"
	"time"

	"github.com/brisk/brisk/internal/engine"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/http2"
)

// The sizes of the input buffer: at rest, and once a read has filled it. The larger holds any frame.
const (
	quietInput = 4 << 10
	busyInput  = 32 << 10
)

// maxBatch is how long a standby lets responses wait for the handlers after them.
const maxBatch = time.Millisecond

// read holds the reader's role until the connection parks or ends, or a standby takes the role away.
//
// The reader runs handlers itself, one after another, and writes all their frames at once when its
// input runs out. Before it enters one it makes a standby runnable. That gets a processor at once
// if the handler blocks, and at the next preemption if it computes, and then becomes the reader.
func (m *mux) read() {
	for {
		held, err := m.serveInput()
		if !held {
			return
		}
		if err == nil {
			err = m.fill()
		}
		if err == errParked {
			return
		} else if err != nil {
			m.close(err)
			return
		}
	}
}

// serveInput acts on the whole frames in the buffer, and reports whether the caller is still the reader.
func (m *mux) serveInput() (held bool, err error) {
	m.mu.Lock()
	m.wire.SetTime(m.conn.server.clock.current.Load().at.Unix())
	for n := 1; n > 0 && err == nil; {
		n, err = m.wire.Receive(m.in[m.consumed:], &m.event)
		m.consumed += n
		if m.event.Kind == http2.EventNone {
			continue
		}
		if s := m.dispatch(&m.event); s != nil {
			m.mu.Unlock()
			if !s.run(m.enter()) {
				return false, nil
			}
			m.mu.Lock()
			m.retire(s)
		}
	}
	m.event = http2.Event{}
	m.mu.Unlock()
	return true, err
}

// enter notes that the reader is about to run a handler, and returns the turn to pass to leave.
func (m *mux) enter() uint64 {
	turn := m.turn.Add(1)
	if !m.armed.Load() {
		m.armed.Store(true)
		go m.standby()
	}
	return turn
}

// leave ends a turn, and reports whether that gives the caller the reader's role. Zero is no turn.
func (m *mux) leave(turn uint64) bool { return turn%2 == 1 && m.turn.CompareAndSwap(turn, turn+1) }

// standBy takes over if the reader stays in one handler, or in a row of them for longer than maxBatch.
// An idle processor starts it while even a quick one is running, so it looks twice.
func (m *mux) standBy() {
	var first time.Time
	for {
		turn := m.turn.Load()
		if turn%2 == 1 {
			if first.IsZero() {
				first = time.Now()
			}
			runtime.Gosched()
			if time.Since(first) > maxBatch {
				turn = m.turn.Load()
			}
		}
		m.armed.Store(false)
		if m.leave(turn) {
			m.conn.server.counters.handOffs.Add(1)
			if socket := m.conn.socket; socket != nil {
				socket.KeepPolling()
			}
			m.read()
			return
		}
		if m.turn.Load()%2 == 0 || m.armed.Swap(true) {
			return
		}
	}
}

// dispatch acts on an event, and returns a stream whose request has just become whole, or nil. It needs m.mu.
func (m *mux) dispatch(ev *http2.Event) *stream {
	switch ev.Kind {
	case http2.EventRequest:
		return m.accept()
	case http2.EventWindow:
		m.wakeSender()
	case http2.EventPong:
		if m.stage == announced && [8]byte(ev.Data) == partingPing {
			m.goAway()
		}
	case http2.EventReset:
		ev.Stream.Owner.(*stream).wasReset(ev.Err)
	case http2.EventData, http2.EventTrailers:
		s := ev.Stream.Owner.(*stream)
		s.receive(ev)
		if !s.started && !s.wire.Receiving() {
			s.started, m.unstarted = true, without(m.unstarted, s)
			return s
		}
	}
	return nil
}

// pause does what must not wait for further input: it starts the streams whose bodies are still to come, and writes.
func (m *mux) pause() error {
	m.mu.Lock()
	m.startStreams()
	m.flush()
	for m.writing && len(m.wire.Out) > maxBacklog {
		m.changed.Wait()
	}
	m.inHeader = m.wire.AwaitsHeader(m.in[m.consumed:])
	m.arm()
	over := m.wait == waitOver
	m.mu.Unlock()
	if m.conn.config.ReportStates {
		m.report(StateIdle)
	}
	if over {
		return errDone
	}
	return nil
}

// startStreams needs m.mu.
func (m *mux) startStreams() {
	for i, s := range m.unstarted {
		s.started, m.unstarted[i] = true, nil
		go s.runAside()
	}
	m.unstarted = m.unstarted[:0]
}

// fill adds to the input, or parks the connection.
func (m *mux) fill() error {
	c := m.conn
	// A poll tells for nothing whether there is more to answer in the same write, as there is after a TLS record.
	polling := c.onEngine()
	for paused := false; ; {
		if !polling || m.filled {
			if err := m.pause(); err != nil {
				return err
			}
			paused = true
		}
		err := m.readOnce(polling)
		if err != engine.ErrWouldBlock && (paused || !errs.IsTimeout(err)) { // before a pause the deadline may be stale
			return err
		}
		if err := m.pause(); err != nil {
			return err
		}
		paused = true
		if err == engine.ErrWouldBlock && m.park() {
			return errParked
		}
	}
}

func (m *mux) readOnce(polling bool) error {
	c, size := m.conn, quietInput
	if m.filled {
		size = busyInput
	}
	if m.consumed == len(m.in) && cap(m.in) > size {
		m.dropInput()
	}
	m.in, m.consumed = m.in[:copy(m.in, m.in[m.consumed:])], 0
	m.in = mem.Grow(m.in, max(1, size-len(m.in)))
	if polling {
		c.socket.SetPolling(true)
	}
	n, err := c.read(m.in[len(m.in):cap(m.in)])
	if polling {
		c.socket.SetPolling(false)
	}
	m.in, m.filled = m.in[:len(m.in)+n], len(m.in)+n == cap(m.in) || n > quietInput
	return err
}

func (m *mux) dropInput() {
	mem.Put(m.in)
	m.in, m.consumed = nil, 0
}

// park leaves the reader's role to the engine, unless there is more to read.
func (m *mux) park() bool {
	if m.consumed == len(m.in) {
		m.dropInput()
	}
	return m.conn.socket.Park()
}
