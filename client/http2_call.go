package client

import (
	"bytes"
	"cmp"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http2"
	"github.com/brisk/brisk/message"
)

// maxRefusals is how often one attempt sends a request that the server then declines to process.
const maxRefusals = 8

// A muxCall is one request and its response on a mux, whose lock guards it. The mux's goroutines
// use the caller's messages directly, until the call is over or its body is handed to a muxBody.
type muxCall struct {
	mux    *mux
	stream http2.Stream
	wake   chan struct{} // something has changed for the caller, or for the reader of the body
	trace  *Trace

	callDue  instant
	phaseDue instant // WriteTimeout, and then ReadTimeout
	holdDue  instant // when a held body goes anyway

	trailing *fields.Header // has the request's trailers, if there may be any
	upload   *muxUpload     // nil for a body in memory
	link     link[muxCall]  // in the mux's senders
	batch    uint64         // how many writes began before the one with its header
	unsent   []byte
	last     bool // nothing follows unsent
	held     bool // the body waits for "100 Continue"

	resp      *message.Response
	responses int // interim and final
	firstByte instant
	interim   []*message.ResponseHeader // for the trace
	inbox     inbox                     // of a streamed body
	trailers  *fields.Header            // of a streamed body
	bodiless  bool                      // the request is HEAD
	relayed   bool                      // the caller is a proxy
	streamed  bool
	headed    bool // the final header has come
	accepted  bool // and is a success
	whole     bool // all of the response has come

	asleep  bool // the caller waits to be woken
	over    bool // the stream is closed
	refused bool // the server has not acted on the request
	err     error
}

func (p *muxPool) newCall() *muxCall {
	if x, ok := p.spareCalls.Get().(*muxCall); ok {
		return x
	}
	return &muxCall{wake: make(chan struct{}, 1)}
}

func callOf(s *http2.Stream) *muxCall { return s.Owner.(*muxCall) }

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

// roundTripHTTP2 is roundTrip for a prepared request. With errUseHTTP1 it may return a connection to go on with.
func (h *HostClient) roundTripHTTP2(call *call, req *message.Request, body *msgstate.Body, resp *message.Response) (c *conn, retryable bool, err error) {
	head := msgstate.RequestHeadOf(&req.Header)
	if takesConnection(head) {
		return nil, false, errUseHTTP1
	}
	streams := body.Stream != nil
	for refusals := 1; ; refusals++ {
		m, c, err := h.acquireStream(call)
		if err != nil {
			return c, false, err
		}
		refused, err := m.exchange(call, head, body, resp)
		if !refused || streams && body.Stream == nil {
			return nil, err != errs.BodyTooLarge, err
		}
		if refusals == maxRefusals || refusals > 1 && !call.backOff(refusals) {
			return nil, false, err
		}
		if err := call.ended(); err != nil {
			return nil, false, err
		}
	}
}

// exchange makes a call on a reserved stream. It takes the lock itself.
func (m *mux) exchange(call *call, head *fields.RequestHeader, body *msgstate.Body, resp *message.Response) (refused bool, err error) {
	state := msgstate.Of(resp)
	state.Remote, state.Local = m.conn.remote, m.conn.local
	msgstate.ResponseHeadOf(&resp.Header).KeepNameCase = m.host.DisableHeaderNamesNormalizing
	x := m.host.pool.muxes.newCall()
	x.mux, x.trace, x.resp, x.relayed, x.stream.Owner = m, call.trace, resp, call.relay != nil, x
	x.bodiless = string(head.Method) == message.MethodHead
	x.streamed = resp.StreamBody && !resp.SkipBody && !x.bodiless

	returned := false
	defer func() {
		if !returned { // a hook has panicked
			x.abandon()
		}
	}()
	if call.trace.GotConn != nil {
		call.trace.GotConn(m.conn.net, call.reused)
	}
	m.mu.Lock()
	x.open(call, head, body)
	x.await(call)
	returned = true
	if x.streamed && x.headed && !x.arrived() {
		x.detach(head)
		m.unlock()
		state.Body.Stream = newMuxBody(x, call, resp)
		return false, nil
	}
	m.unlock()
	return x.conclude(resp)
}

// open turns the reservation into a stream, and starts the request.
func (x *muxCall) open(call *call, head *fields.RequestHeader, body *msgstate.Body) {
	m := x.mux
	m.reserved--
	if m.err != nil || m.broken || !m.wire.CanOpen() {
		x.refused = true
		x.fail(cmp.Or(m.err, m.goAwayErr, errGoingAway))
		return
	}
	scheme, end := "http", head.Length == 0 && body.InMemory()
	if m.host.IsTLS {
		scheme = "https"
	}
	m.wire.SendRequest(&x.stream, head, scheme, end)
	x.batch, x.holdDue = m.writes, never
	x.limit(&x.callDue, call.deadline)
	m.noteRequest()
	if age := m.host.MaxConnDuration; head.Close || m.wire.Spent() || age > 0 && call.start.since(m.conn.created) >= age {
		m.drain()
	}
	if end {
		x.sent()
	} else {
		x.startBody(head, body)
	}
}

func (x *muxCall) startBody(head *fields.RequestHeader, body *msgstate.Body) {
	if _, own := body.Stream.(msgstate.TrailerSource); !own {
		x.trailing = &head.Header
	}
	x.limit(&x.phaseDue, after(x.mux.host.WriteTimeout))
	x.held = head.Length != 0 && head.ExpectsContinue()
	if x.held {
		x.limit(&x.holdDue, after(continueTimeout))
	}
	if !body.InMemory() {
		x.upload = &muxUpload{call: x, taken: make(chan struct{}, 1)}
		x.upload.take(body, false)
		go x.upload.run(head.Length)
		return
	}
	x.unsent, x.last = body.Bytes(), true
	if !x.held {
		x.offer()
	}
}

// await returns when the call is over or has a body to stream. It releases the lock while it waits or runs a hook.
func (x *muxCall) await(call *call) {
	for {
		switch {
		case x.firstByte != 0 || len(x.interim) > 0:
			x.report(call.start)
		case x.over || x.streamed && x.headed:
			return
		default:
			x.sleep(call)
		}
	}
}

func (x *muxCall) sleep(call *call) {
	m := x.mux
	x.asleep = true
	m.unlock()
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
	m.mu.Lock()
	x.asleep = false
	if x.over {
		m.waking--
	} else if cancelled != nil {
		x.abort(cancelled)
	}
}

func (x *muxCall) report(start instant) {
	firstByte, interim := x.firstByte, x.interim
	x.firstByte, x.interim = 0, nil
	x.mux.unlock()
	if firstByte != 0 {
		x.trace.FirstByte(firstByte.since(start))
	}
	for _, header := range interim {
		x.trace.Informational(header)
	}
	x.mux.mu.Lock()
}

// detach copies what an unfinished upload still needs of the request.
func (x *muxCall) detach(head *fields.RequestHeader) {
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

// arrived reports whether a proxy is spared a stream, because all of the body is here.
func (x *muxCall) arrived() bool { return x.relayed && x.over && x.whole && x.trailers == nil }

// conclude returns the result of a call that is over, without the lock, and gives up x.
func (x *muxCall) conclude(resp *message.Response) (refused bool, err error) {
	refused, err = x.refused && x.err != nil, x.err
	if x.inbox.buf != nil {
		msgstate.Of(resp).Body.Append(mem.String(x.inbox.buf))
		x.inbox.drop()
	}
	if head := msgstate.ResponseHeadOf(&resp.Header); err == nil && head.Length == fields.Chunked && !resp.SkipBody {
		head.SetLength(msgstate.Of(resp).Body.Size())
	}
	if x.upload != nil {
		x.upload.stop()
	} else {
		spare := &x.mux.host.pool.muxes.spareCalls
		*x = muxCall{wake: x.wake}
		spare.Put(x)
	}
	return refused, err
}
