package client

import (
	"runtime"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/http2"
)

const (
	// writeBatch is how much content is framed ahead of the socket.
	writeBatch = 64 << 10

	// maxYields is how often the writer yields the processor to woken callers before a write.
	maxYields = 4

	// maxKeptOutput is the largest write buffer that stays with a connection.
	maxKeptOutput = 16 << 10
)

// writeLoop writes the pending frames, until the connection is closed. It takes the lock itself.
func (h2 *http2Conn) writeLoop() {
	defer h2.conn.close()
	for out, open := h2.nextOutput(nil); len(out) > 0; out, open = h2.nextOutput(out) {
		if n, err := h2.io.Write(out); err != nil || n < len(out) {
			h2.writeFailed()
		}
		if !open {
			return
		}
	}
}

// nextOutput waits for frames, and swaps the output buffer with spare, which held the last ones.
func (h2 *http2Conn) nextOutput(spare []byte) (out []byte, open bool) {
	if spare == nil || cap(spare) > maxKeptOutput {
		mem.Put(spare)
		spare = mem.Get(defaultBufferSize)
	}
	h2.mu.Lock()
	defer h2.unlock()
	h2.timers.writing = never
	for h2.frameBodies(); len(h2.wire.Out) == 0 && h2.err == nil; h2.frameBodies() {
		if h2.poolOutdated {
			h2.unlock()
			h2.mu.Lock()
			continue
		}
		h2.writable.Wait()
	}
	for yields := 0; h2.waking > 0 && yields < maxYields; yields++ {
		// Callers that are ready to run add their requests to this write. The client-h2 rows of make bench pay for it.
		h2.unlock()
		runtime.Gosched()
		h2.mu.Lock()
	}
	out, h2.wire.Out = h2.wire.Out, spare[:0]
	h2.writes++
	h2.timers.writing = now()
	h2.fireBy(h2.writeDue())
	return out, h2.err == nil
}

// writeFailed drains the connection, so that the reader still gets what the server sent before it closed.
func (h2 *http2Conn) writeFailed() {
	h2.mu.Lock()
	defer h2.unlock()
	if !h2.broken {
		h2.broken = true
		h2.conn.watchdog.set(readLimit, after(answerAfterFailure))
		h2.drain()
	}
}

// frameBodies frames content, one frame for each call in rotation, until there is a batch or no window.
func (h2 *http2Conn) frameBodies() {
	for stalled := 0; stalled < h2.senders.len && len(h2.wire.Out) < writeBatch; {
		if h2.senders.pop().push() {
			stalled = 0
		} else {
			stalled++
		}
	}
}

// startSending frames x.unsent now if the batch has room, and otherwise queues the call.
func (x *http2Call) startSending() {
	if h2 := x.h2; len(h2.wire.Out) < writeBatch {
		x.push()
	} else {
		h2.senders.push(&x.link, x)
	}
}

// push sends a frame of x.unsent, queues the call if more is left, and reports whether it made progress.
func (x *http2Call) push() bool {
	h2 := x.h2
	piece := x.unsent[:min(len(x.unsent), http2.MaxPayload)]
	trails := x.last && x.trailing != nil && x.trailing.HasTrailers()
	n := h2.wire.SendData(&x.stream, piece, x.last && !trails && len(piece) == len(x.unsent))
	x.unsent = x.unsent[n:]
	switch {
	case len(x.unsent) > 0:
		h2.senders.push(&x.link, x)
		return n > 0
	case !x.last:
		signal(x.upload.taken)
		return true
	case trails:
		h2.wire.SendTrailers(&x.stream, x.trailing)
	}
	x.sent()
	return true
}

// sent is called at the end of the request.
func (x *http2Call) sent() {
	if x.complete {
		x.finish()
	} else {
		x.limit(&x.phaseDue, after(x.h2.host.ReadTimeout))
	}
}

// releaseBody starts sending a body that has waited for "100 Continue".
func (x *http2Call) releaseBody() {
	x.holdDue = never
	if !x.held {
		return
	}
	x.held = false
	if x.upload != nil {
		signal(x.upload.taken)
	} else {
		x.startSending()
	}
}
