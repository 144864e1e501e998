package client

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http2"
	"github.com/brisk/brisk/message"
)

// readBatch is the size of a connection's read buffer, which has room for any frame.
const readBatch = 32 << 10

var errGoingAway = errors.New("the server is closing the HTTP/2 connection")

// readLoop hands frames to their calls until the connection is closed. It takes the lock itself.
func (m *mux) readLoop() {
	buf := mem.Get(readBatch)[:readBatch]
	defer mem.Put(buf)
	for held, open := 0, true; open; {
		n, err := m.io.Read(buf[held:])
		m.mu.Lock()
		held = copy(buf, m.receive(buf[:held+n]))
		if err != nil {
			m.readFailed(err)
		}
		open = m.err == nil
		m.unlock()
	}
}

func (m *mux) readFailed(err error) {
	if isHangUp(err) || m.broken {
		err = io.EOF
	}
	m.close(cmp.Or(m.goAwayErr, err), 0)
}

// receive acts on the whole frames in the input, and returns the rest.
func (m *mux) receive(in []byte) []byte {
	t, size, greeted := now(), len(in), m.wire.Greeted()
	m.wire.SetTime(int64(t / 1e9))
	var ev http2.Event
	for m.err == nil {
		n, err := m.wire.Receive(in, &ev)
		if err != nil && !greeted && len(in) == size {
			err = fmt.Errorf("%w: %w", errs.NotHTTP2, err)
		}
		if err != nil {
			m.close(err, closingWriteTimeout)
		}
		if n == 0 {
			break
		}
		m.handle(&ev)
		in = in[n:]
	}
	if len(in) < size {
		m.noteFrames(t)
	}
	m.needsReview = m.needsReview || greeted != m.wire.Greeted()
	return in
}

func (m *mux) handle(ev *http2.Event) {
	switch ev.Kind {
	case http2.EventResponse:
		m.timers.pings = 0
		callOf(ev.Stream).onResponse()
	case http2.EventData:
		m.timers.pings = 0
		callOf(ev.Stream).onData(ev.Data)
	case http2.EventTrailers:
		callOf(ev.Stream).onTrailers()
	case http2.EventReset:
		callOf(ev.Stream).onReset(ev.Err)
	case http2.EventGoAway:
		m.onGoAway(ev.LastID, ev.Code)
	case http2.EventWindow:
		m.needsReview = m.needsReview || m.host.pool.muxes.waiting.Load() > 0 // there may be more streams
		if m.senders.len > 0 {
			m.writable.Signal()
		}
	default:
	}
}

// onGoAway ends the calls that the server will not serve, so that they go elsewhere (RFC 9113, 6.8).
func (m *mux) onGoAway(last uint32, code http2.Code) {
	if code != http2.NoError {
		m.goAwayErr = fmt.Errorf("%w: %v", errGoingAway, code)
	}
	if code == http2.HTTP11Required {
		m.host.pool.muxes.decline()
	}
	m.drain()
	for open := m.wire.Streams(); len(open) > 0 && open[len(open)-1].ID > last; open = m.wire.Streams() {
		x := callOf(open[len(open)-1])
		m.wire.Forget(&x.stream)
		x.refused = x.responses == 0
		x.fail(cmp.Or(m.goAwayErr, errGoingAway))
	}
}

func (x *muxCall) onReset(err error) {
	if reset, ok := err.(*http2.StreamError); ok && reset.Remote && x.responses == 0 {
		x.refused = reset.Code == http2.RefusedStream || reset.Code == http2.HTTP11Required
		if reset.Code == http2.HTTP11Required {
			x.mux.host.pool.muxes.decline()
		}
	}
	x.fail(err)
}

// failReading is for an error in decoding fields, which may be the whole connection's.
func (x *muxCall) failReading(err error) {
	if _, fatal := err.(*http2.ConnError); fatal {
		x.mux.close(err, closingWriteTimeout)
	} else {
		x.fail(err)
	}
}

func (x *muxCall) onResponse() {
	x.responses++
	if x.responses == 1 && x.trace.FirstByte != nil {
		x.firstByte = now()
		signal(x.wake)
	}
	head := msgstate.ResponseHeadOf(&x.resp.Header)
	switch err := x.mux.wire.ReadResponse(&x.stream, head); {
	case err != nil:
		head.Clear()
		x.failReading(err)
	case head.Status < 200:
		x.onInterim(head)
	default:
		x.onFinal(head)
	}
}

func (x *muxCall) onInterim(head *fields.ResponseHeader) {
	defer head.Clear()
	if x.responses > msgstate.MaxInterim {
		x.fail(msgstate.ErrTooManyInterim)
		return
	}
	if x.trace.Informational != nil {
		kept := new(message.ResponseHeader)
		x.resp.Header.CopyTo(kept)
		x.interim = append(x.interim, kept)
		signal(x.wake)
	}
	if head.Status == message.StatusContinue {
		x.proceed()
	}
}

func (x *muxCall) onFinal(head *fields.ResponseHeader) {
	x.headed, x.accepted, x.holdDue = true, head.Status < 300, never
	headerOnly := x.relayed && !x.stream.Receiving() // gRPC tells that from an empty body
	x.streamed = x.streamed && !head.Bodiless() && !headerOnly
	if x.streamed {
		x.resp = nil
		signal(x.wake)
	}
	switch limit := x.mux.host.MaxResponseBodySize; {
	case !x.stream.Receiving():
		x.received()
	case x.streamed:
	case x.resp.SkipBody:
		x.whole = true
		x.finish()
	case limit > 0 && head.Length > limit && !x.bodiless && !head.Bodiless():
		x.fail(errs.BodyTooLarge)
	}
	if x.held && !x.accepted && !x.over {
		x.limit(&x.phaseDue, after(x.mux.host.ReadTimeout)) // the body is never sent, so the wait for the answer starts here
	}
	if x.accepted && !x.over {
		x.proceed()
	}
}

func (x *muxCall) onData(data []byte) {
	if x.streamed {
		x.inbox.add(data)
		signal(x.wake)
	} else {
		body := &msgstate.Of(x.resp).Body
		if limit := x.mux.host.MaxResponseBodySize; limit > 0 && len(data) > limit-len(body.Buffer) {
			x.fail(errs.BodyTooLarge)
			return
		}
		body.Append(mem.String(data))
		x.mux.wire.Consumed(&x.stream, len(data))
	}
	if !x.stream.Receiving() {
		x.received()
	}
}

func (x *muxCall) onTrailers() {
	var into *fields.Header
	if x.streamed {
		x.trailers = new(fields.Header)
		into = x.trailers
	} else {
		into = &msgstate.ResponseHeadOf(&x.resp.Header).Header
	}
	if err := x.mux.wire.ReadTrailers(&x.stream, into); err != nil {
		x.failReading(err)
	} else {
		x.received()
	}
}

// received follows the end of the response. An unfinished upload goes on for a while if it was accepted.
func (x *muxCall) received() {
	x.whole = true
	if x.stream.Sending() && x.accepted {
		x.limit(&x.phaseDue, min(x.phaseDue, after(acceptedGrace)))
	} else {
		x.finish()
	}
}
