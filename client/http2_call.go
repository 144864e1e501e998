package client

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http2"
	"github.com/brisk/brisk/message"
)

const (
	// maxRefusals is how often one attempt sends a request that the server then declines to process.
	maxRefusals = 8

	// maxMoves is how many more refusals are allowed if each is the graceful end of a connection that has served
	// others. A server that ends each after few requests may turn most of a burst away, and is healthy all the same.
	maxMoves = 64
)

// An http2Call is one request and its response on an http2Conn, whose lock guards it. The connection's goroutines
// use the caller's messages directly, until the call is over or its body is handed to an http2Body.
type http2Call struct {
	h2     *http2Conn
	stream http2.Stream
	wake   chan struct{} // something has changed for the caller, or for the reader of the body
	trace  *Trace

	callDue  instant // the call's own deadline
	phaseDue instant // WriteTimeout, and then ReadTimeout
	holdDue  instant // when a body that waits for "100 Continue" is sent anyway

	trailing *fields.Header  // has the request's trailers, if there may be any
	upload   *http2Upload    // nil for a body in memory
	link     link[http2Call] // in the connection's senders
	batch    uint64          // how many writes began before the one with its header
	unsent   []byte          // content that is not yet in frames
	last     bool            // nothing follows unsent
	held     bool            // the body waits for "100 Continue"

	resp       *message.Response
	responses  int                       // interim and final
	firstByte  instant                   // for the trace
	interim    []*message.ResponseHeader // for the trace
	bodyBuffer bodyBuffer                // of a streamed body
	trailers   *fields.Header            // of a streamed body
	bodiless   bool                      // the request is HEAD
	relayed    bool                      // the caller is a proxy
	streamed   bool                      // the body goes to bodyBuffer, not to resp
	hasHeader  bool                      // the final header has come
	accepted   bool                      // and is a success
	complete   bool                      // all of the response has come

	asleep  bool // the caller waits to be woken
	over    bool // the stream is closed
	refused bool // the server has not processed the request, and never will
	err     error
}

func (p *http2Pool) newCall() *http2Call {
	if x, ok := p.spareCalls.Get().(*http2Call); ok {
		return x
	}
	return &http2Call{wake: make(chan struct{}, 1)}
}

func callOf(s *http2.Stream) *http2Call { return s.Owner.(*http2Call) }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// multiplexes reports whether the client would rather use HTTP/2.
func (h *HostClient) multiplexes() bool { return h.HTTP2 && h.IsTLS || h.H2C && !h.IsTLS }

// takesConnection reports whether a request asks for its connection to become something else.
func takesConnection(head *fields.RequestHeader) bool {
	return string(head.Method) == message.MethodConnect || head.Get(&head.Fields, fields.Other, message.HeaderUpgrade) != nil
}

// roundTripHTTP2 is roundTrip for a prepared request, which it sends again while the server refuses it.
// With errUseHTTP1 it may return a connection to go on with.
func (h *HostClient) roundTripHTTP2(call *call, req *message.Request, body *msgstate.Body, resp *message.Response) (c *conn, retryable bool, err error) {
	head := msgstate.RequestHeadOf(&req.Header)
	if takesConnection(head) {
		return nil, false, errUseHTTP1
	}
	streams := body.Stream != nil
	for refusals, moves := 0, 0; ; {
		h2, c, err := h.acquireStream(call)
		if err != nil {
			return c, false, err
		}
		refused, err := h2.exchange(call, head, body, resp)
		usedUp := streams && body.Stream == nil
		switch {
		case refused && usedUp && isGraceful(err):
			return nil, false, fmt.Errorf("%w: %w", errs.NotReplayable, err)
		case !refused || usedUp:
			return nil, err != errs.BodyTooLarge, err
		case errors.Is(err, errRetired) && moves < maxMoves:
			moves++
		default:
			if refusals++; refusals == maxRefusals || refusals > 1 && !call.backOff(refusals) {
				return nil, false, fmt.Errorf("%w: %w", errs.Refused, err)
			}
		}
		if err := call.ended(); err != nil {
			return nil, false, err
		}
	}
}

// isGraceful reports whether the error of a refused request is no sign of a fault in the server or the connection.
func isGraceful(err error) bool {
	_, reset := errors.AsType[*http2.StreamError](err)
	return reset || errors.Is(err, errRetired)
}

// exchange makes a call on a reserved stream. It takes the lock itself.
func (h2 *http2Conn) exchange(call *call, head *fields.RequestHeader, body *msgstate.Body, resp *message.Response) (refused bool, err error) {
	state := msgstate.Of(resp)
	state.Remote, state.Local = h2.conn.remote, h2.conn.local
	msgstate.ResponseHeadOf(&resp.Header).KeepNameCase = h2.host.DisableHeaderNamesNormalizing
	x := h2.host.pool.http2.newCall()
	x.h2, x.trace, x.resp, x.relayed, x.stream.Owner = h2, call.trace, resp, call.relay != nil, x
	x.bodiless = string(head.Method) == message.MethodHead
	x.streamed = resp.StreamBody && !resp.SkipBody && !x.bodiless

	returned := false
	defer func() {
		if !returned { // a hook has panicked
			x.abandon()
		}
	}()
	if call.trace.GotConn != nil {
		call.trace.GotConn(h2.conn.net, call.reused)
	}
	h2.mu.Lock()
	x.open(call, head, body)
	x.await(call)
	returned = true
	if x.streamed && x.hasHeader && !x.bodyBuffered() {
		x.detach(head)
		h2.unlock()
		state.Body.Stream = newHTTP2Body(x, call, resp)
		return false, nil
	}
	h2.unlock()
	return x.result(body, resp)
}

// open turns the reservation into a stream, and starts the request.
func (x *http2Call) open(call *call, head *fields.RequestHeader, body *msgstate.Body) {
	h2 := x.h2
	h2.reserved--
	if h2.err != nil || h2.broken || !h2.wire.CanOpen() {
		x.failOrRefuse(h2.refusal(), true)
		return
	}
	scheme, end := "http", head.Length == 0 && body.InMemory()
	if h2.host.IsTLS {
		scheme = "https"
	}
	h2.wire.SendRequest(&x.stream, head, scheme, end)
	x.batch, x.holdDue = h2.writes, never
	x.limit(&x.callDue, call.deadline)
	h2.noteRequest()
	if age := h2.host.MaxConnDuration; head.Close || h2.wire.Spent() || age > 0 && call.start.since(h2.conn.created) >= age {
		h2.drain()
	}
	if end {
		x.sent()
	} else {
		x.startBody(head, body)
	}
}

func (x *http2Call) startBody(head *fields.RequestHeader, body *msgstate.Body) {
	if _, own := body.Stream.(msgstate.TrailerSource); !own {
		x.trailing = &head.Header
	}
	x.limit(&x.phaseDue, after(x.h2.host.WriteTimeout))
	x.held = head.Length != 0 && head.ExpectsContinue()
	if x.held {
		x.limit(&x.holdDue, after(continueTimeout))
	}
	if !body.InMemory() {
		// A stream that sets trailers in the request's header could do so while that is being sent again.
		replayable := body.Stream != nil && (x.trailing == nil || !head.HasTrailers())
		x.upload = &http2Upload{call: x, taken: make(chan struct{}, 1), replayable: replayable}
		x.upload.take(body, false)
		go x.upload.run(head.Length)
		return
	}
	x.unsent, x.last = body.Bytes(), true
	if !x.held {
		x.startSending()
	}
}

// await returns when the call is over or has a body to stream. It releases the lock while it waits or runs a hook.
func (x *http2Call) await(call *call) {
	for {
		switch {
		case x.firstByte != 0 || len(x.interim) > 0:
			x.report(call.start)
		case x.over || x.streamed && x.hasHeader:
			return
		default:
			x.sleep(call)
		}
	}
}

// sleep waits, without the lock, until the call is woken or cancelled.
func (x *http2Call) sleep(call *call) {
	h2 := x.h2
	x.asleep = true
	h2.unlock()
	var cancelled error
	if call.done == nil {
		<-x.wake
	} else {
		select {
		case <-x.wake:
		case <-call.done:
			cancelled = call.ctx.Err()
		}
	}
	h2.mu.Lock()
	x.asleep = false
	if x.over {
		h2.waking--
	} else if cancelled != nil {
		x.abort(cancelled)
	}
}

// report runs the trace's hooks on the caller's goroutine, without the lock.
func (x *http2Call) report(start instant) {
	firstByte, interim := x.firstByte, x.interim
	x.firstByte, x.interim = 0, nil
	x.h2.unlock()
	if firstByte != 0 {
		x.trace.FirstByte(firstByte.since(start))
	}
	for _, header := range interim {
		x.trace.Informational(header)
	}
	x.h2.mu.Lock()
}

// detach copies what an unfinished upload still needs of the request.
func (x *http2Call) detach(head *fields.RequestHeader) {
	if x.upload == nil {
		x.unsent = bytes.Clone(x.unsent)
	}
	if x.trailing != &head.Header {
		return
	}
	x.trailing = nil
	if x.stream.Sending() && head.HasTrailers() {
		kept := new(fields.RequestHeader)
		head.CopyTo(kept)
		x.trailing = &kept.Header
	}
}

// bodyBuffered reports whether all of the body is here, so that a proxy needs no stream for it.
func (x *http2Call) bodyBuffered() bool {
	return x.relayed && x.over && x.complete && x.trailers == nil
}

// result returns the result of a call that is over, without the lock, and gives up x.
// A refused request gets its body stream back, if that can be read again.
func (x *http2Call) result(body *msgstate.Body, resp *message.Response) (refused bool, err error) {
	refused, err = x.refused && x.err != nil, x.err
	if x.bodyBuffer.buf != nil {
		msgstate.Of(resp).Body.Append(mem.String(x.bodyBuffer.buf))
		x.bodyBuffer.drop()
	}
	if head := msgstate.ResponseHeadOf(&resp.Header); err == nil && head.Length == fields.Chunked && !resp.SkipBody {
		head.SetLength(msgstate.Of(resp).Body.Size())
	}
	switch {
	case x.upload != nil && x.upload.replay != nil:
		body.Stream = x.upload.replay
	case x.upload != nil:
		x.upload.stop()
	default:
		spare := &x.h2.host.pool.http2.spareCalls
		*x = http2Call{wake: x.wake}
		spare.Put(x)
	}
	return refused, err
}
