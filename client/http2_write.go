package client

import (
	"runtime"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/http2"
)

const (
	// writeBatch is how much content is framed ahead of the socket.
	writeBatch = 64 << 10

	// maxYields is how often the writer lets callers go first.
	maxYields = 4

	// maxKeptOutput is the largest write buffer that stays with a connection.
	maxKeptOutput = 16 << 10
)

// writeLoop writes whatever has gathered, until the connection is closed. It takes the lock itself.
func (m *mux) writeLoop() {
	defer m.conn.close()
	for out, open := m.nextOutput(nil); len(out) > 0; out, open = m.nextOutput(out) {
		if n, err := m.io.Write(out); err != nil || n < len(out) {
			m.writeFailed()
		}
		if !open {
			return
		}
	}
}

// nextOutput waits for frames, and leaves the buffer of the last ones in their place.
func (m *mux) nextOutput(spare []byte) (out []byte, open bool) {
	if spare == nil || cap(spare) > maxKeptOutput {
		mem.Put(spare)
		spare = mem.Get(defaultBufferSize)
	}
	m.mu.Lock()
	defer m.unlock()
	m.timers.writing = never
	for m.pump(); len(m.wire.Out) == 0 && m.err == nil; m.pump() {
		if m.needsReview {
			m.unlock()
			m.mu.Lock()
			continue
		}
		m.writable.Wait()
	}
	for yields := 0; m.waking > 0 && yields < maxYields; yields++ {
		// Callers that are ready to run add their requests to this write. The client-h2 rows of make bench pay for it.
		m.unlock()
		runtime.Gosched()
		m.mu.Lock()
	}
	out, m.wire.Out = m.wire.Out, spare[:0]
	m.writes++
	m.timers.writing = now()
	m.wakeBy(m.writeDue())
	return out, m.err == nil
}

// writeFailed leaves the reader to collect what the server sent before it went.
func (m *mux) writeFailed() {
	m.mu.Lock()
	defer m.unlock()
	if !m.broken {
		m.broken = true
		m.conn.watchdog.set(readLimit, after(answerAfterFailure))
		m.drain()
	}
}

// pump frames content, a frame of each call in turn, until there is a batch or no window.
func (m *mux) pump() {
	for stalled := 0; stalled < m.senders.len && len(m.wire.Out) < writeBatch; {
		if m.senders.pop().push() {
			stalled = 0
		} else {
			stalled++
		}
	}
}

// offer starts sending x.unsent.
func (x *muxCall) offer() {
	if m := x.mux; len(m.wire.Out) < writeBatch {
		x.push()
	} else {
		m.senders.push(&x.link, x)
	}
}

// push sends a frame of x.unsent, queues the call if more is left, and reports whether it got anywhere.
func (x *muxCall) push() bool {
	m := x.mux
	piece := x.unsent[:min(len(x.unsent), http2.MaxPayload)]
	trails := x.last && x.trailing != nil && x.trailing.HasTrailers()
	n := m.wire.SendData(&x.stream, piece, x.last && !trails && len(piece) == len(x.unsent))
	x.unsent = x.unsent[n:]
	switch {
	case len(x.unsent) > 0:
		m.senders.push(&x.link, x)
		return n > 0
	case !x.last:
		signal(x.upload.taken)
		return true
	case trails:
		m.wire.SendTrailers(&x.stream, x.trailing)
	}
	x.sent()
	return true
}

// sent follows the end of the request.
func (x *muxCall) sent() {
	if x.whole {
		x.finish()
	} else {
		x.limit(&x.phaseDue, after(x.mux.host.ReadTimeout))
	}
}

// proceed lets go a body that has waited for "100 Continue".
func (x *muxCall) proceed() {
	x.holdDue = never
	if !x.held {
		return
	}
	x.held = false
	if x.upload != nil {
		signal(x.upload.taken)
	} else {
		x.offer()
	}
}
