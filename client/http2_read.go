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

var (
	errGoingAway = errors.New("the server is closing the HTTP/2 connection")
	errRetired   = errors.New("the server has retired the HTTP/2 connection") // gracefully, after serving requests on it
)

// readLoop hands frames to their calls until the connection is closed. It takes the lock itself.
func (h2 *http2Conn) readLoop() {
	buf := mem.Get(readBatch)[:readBatch]
	defer mem.Put(buf)
	for held, open := 0, true; open; {
		n, err := h2.io.Read(buf[held:])
		h2.mu.Lock()
		held = copy(buf, h2.receive(buf[:held+n]))
		if err != nil {
			h2.readFailed(err)
		}
		open = h2.err == nil
		h2.unlock()
	}
}

func (h2 *http2Conn) readFailed(err error) {
	if isHangUp(err) || h2.broken {
		err = io.EOF
	}
	h2.close(cmp.Or(h2.goAwayErr, err), 0)
}

// receive acts on the complete frames in the input, and returns the rest.
func (h2 *http2Conn) receive(in []byte) []byte {
	t, size, greeted := now(), len(in), h2.wire.Greeted()
	h2.wire.SetTime(int64(t / 1e9))
	var ev http2.Event
	for h2.err == nil {
		n, err := h2.wire.Receive(in, &ev)
		if err != nil && !greeted && len(in) == size {
			err = fmt.Errorf("%w: %w", errs.NotHTTP2, err)
		}
		if err != nil {
			h2.close(err, closingWriteTimeout)
		}
		if n == 0 {
			break
		}
		h2.handle(&ev)
		in = in[n:]
	}
	if len(in) < size {
		h2.noteFrames(t)
	}
	if h2.wire.Flooded() && !h2.draining {
		h2.drain()
	}
	h2.poolOutdated = h2.poolOutdated || greeted != h2.wire.Greeted()
	return in
}

func (h2 *http2Conn) handle(ev *http2.Event) {
	switch ev.Kind {
	case http2.EventResponse:
		h2.timers.pings = 0
		callOf(ev.Stream).onResponse()
	case http2.EventData:
		h2.timers.pings = 0
		callOf(ev.Stream).onData(ev.Data)
	case http2.EventTrailers:
		callOf(ev.Stream).onTrailers()
	case http2.EventReset:
		callOf(ev.Stream).onReset(ev.Err)
	case http2.EventGoAway:
		h2.onGoAway(ev.LastID, ev.Code)
	case http2.EventWindow:
		h2.poolOutdated = h2.poolOutdated || h2.host.pool.http2.waiting.Load() > 0 // there may be more streams
		if h2.senders.len > 0 {
			h2.writable.Signal()
		}
	default:
	}
}

// onGoAway ends the calls that the server will not serve, so that they go elsewhere (RFC 9113, 6.8).
func (h2 *http2Conn) onGoAway(last uint32, code http2.Code) {
	if code != http2.NoError {
		h2.goAwayErr = fmt.Errorf("%w: %v", errGoingAway, code)
	}
	h2.retired = code == http2.NoError && last > 0
	if code == http2.HTTP11Required {
		h2.host.pool.http2.decline()
	}
	h2.drain()
	for open := h2.wire.Streams(); len(open) > 0 && open[len(open)-1].ID > last; open = h2.wire.Streams() {
		x := callOf(open[len(open)-1])
		h2.wire.Forget(&x.stream)
		x.failOrRefuse(h2.refusal(), true)
	}
}

// refusal returns why the connection takes no more requests.
func (h2 *http2Conn) refusal() error {
	if h2.retired {
		return errRetired
	}
	return cmp.Or(h2.goAwayErr, h2.err, errGoingAway)
}

func (x *http2Call) onReset(err error) {
	reset, _ := err.(*http2.StreamError)
	refused := reset != nil && reset.Remote && (reset.Code == http2.RefusedStream || reset.Code == http2.HTTP11Required)
	if refused && reset.Code == http2.HTTP11Required && x.responses == 0 {
		x.h2.host.pool.http2.decline()
	}
	x.failOrRefuse(err, refused)
}

// failReading is for an error in decoding fields, which may be the whole connection's.
func (x *http2Call) failReading(err error) {
	if _, fatal := err.(*http2.ConnError); fatal {
		x.h2.close(err, closingWriteTimeout)
	} else {
		x.fail(err)
	}
}

func (x *http2Call) onResponse() {
	x.responses++
	if x.responses == 1 && x.trace.FirstByte != nil {
		x.firstByte = now()
		signal(x.wake)
	}
	head := msgstate.ResponseHeadOf(&x.resp.Header)
	switch err := x.h2.wire.ReadResponse(&x.stream, head); {
	case err != nil:
		head.Clear()
		x.failReading(err)
	case head.Status < 200:
		x.onInterim(head)
	default:
		x.onFinal(head)
	}
}

func (x *http2Call) onInterim(head *fields.ResponseHeader) {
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
		x.releaseBody()
	}
}

func (x *http2Call) onFinal(head *fields.ResponseHeader) {
	x.hasHeader, x.accepted, x.holdDue = true, head.Status < 300, never
	if x.upload != nil {
		x.upload.dropCopy()
	}
	headerOnly := x.relayed && !x.stream.Receiving() // passed on as such, since gRPC tells it from an empty body
	x.streamed = x.streamed && !head.Bodiless() && !headerOnly
	if x.streamed {
		x.resp = nil
		signal(x.wake)
	}
	switch limit := x.h2.host.MaxResponseBodySize; {
	case !x.stream.Receiving():
		x.received()
	case x.streamed:
	case x.resp.SkipBody:
		x.complete = true
		x.finish()
	case limit > 0 && head.Length > limit && !x.bodiless && !head.Bodiless():
		x.fail(errs.BodyTooLarge)
	}
	if x.held && !x.accepted && !x.over {
		x.limit(&x.phaseDue, after(x.h2.host.ReadTimeout)) // the body is never sent, so the wait for the answer starts here
	}
	if x.accepted && !x.over {
		x.releaseBody()
	}
}

func (x *http2Call) onData(data []byte) {
	if x.streamed {
		x.bodyBuffer.add(data)
		signal(x.wake)
	} else {
		body := &msgstate.Of(x.resp).Body
		if limit := x.h2.host.MaxResponseBodySize; limit > 0 && len(data) > limit-len(body.Buffer) {
			x.fail(errs.BodyTooLarge)
			return
		}
		body.Append(mem.String(data))
		x.h2.wire.Consumed(&x.stream, len(data))
	}
	if !x.stream.Receiving() {
		x.received()
	}
}

func (x *http2Call) onTrailers() {
	var into *fields.Header
	if x.streamed {
		x.trailers = new(fields.Header)
		into = x.trailers
	} else {
		into = &msgstate.ResponseHeadOf(&x.resp.Header).Header
	}
	if err := x.h2.wire.ReadTrailers(&x.stream, into); err != nil {
		x.failReading(err)
	} else {
		x.received()
	}
}

// received is called at the end of the response. An unfinished upload goes on for a while if it was accepted.
func (x *http2Call) received() {
	x.complete = true
	if x.stream.Sending() && x.accepted {
		x.limit(&x.phaseDue, min(x.phaseDue, after(acceptedGrace)))
	} else {
		x.finish()
	}
}
