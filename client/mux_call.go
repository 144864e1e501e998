package client

import (
	"bytes"
	"cmp"
	"io"
	"sync"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/fields"
	"github.com/brisk/brisk/internal/http2"
	"github.com/brisk/brisk/internal/msg"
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

	request *fields.RequestHeader // for its trailers
	upload  *muxUpload            // nil for a body in memory
	link    link[muxCall]         // in the mux's senders
	batch   uint64                // how many writes began before the one with its header
	unsent  []byte
	last    bool // nothing follows unsent
	held    bool // the body waits for "100 Continue"

	resp      *message.Response
	responses int // interim and final
	firstByte instant
	interim   []*message.ResponseHeader // for the trace
	inbox     inbox                     // of a streamed body
	trailers  *fields.Header            // of a streamed body
	bodiless  bool                      // the request is HEAD
	streamed  bool
	headed    bool // the final header has come
	accepted  bool // and is a success
	whole     bool // all of the response has come

	over    bool // the stream is closed
	refused bool // the server has not acted on the request
	err     error
}

var muxCalls = sync.Pool{New: func() any { return &muxCall{wake: make(chan struct{}, 1)} }}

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
func (h *HostClient) roundTripHTTP2(call *call, req *message.Request, body *msg.Body, resp *message.Response) (c *conn, curable bool, err error) {
	head := msg.RequestHeadOf(&req.Header)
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
func (m *mux) exchange(call *call, head *fields.RequestHeader, body *msg.Body, resp *message.Response) (refused bool, err error) {
	state := msg.Of(resp)
	state.Remote, state.Local = m.conn.remote, m.conn.local
	msg.ResponseHeadOf(&resp.Header).KeepNameCase = m.host.DisableHeaderNamesNormalizing
	x := muxCalls.Get().(*muxCall)
	x.mux, x.trace, x.request, x.resp, x.stream.Owner = m, call.trace, head, resp, x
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
	x.open(call, body)
	x.await(call)
	if returned = true; x.streamed && x.headed {
		x.detach()
		m.unlock()
		state.Body.Stream = newMuxBody(x, call, resp)
		return false, nil
	}
	m.unlock()
	return x.conclude(resp)
}

// open turns the reservation into a stream, and starts the request.
func (x *muxCall) open(call *call, body *msg.Body) {
	m, head := x.mux, x.request
	if m.reserved--; m.err != nil || m.broken || !m.wire.CanOpen() {
		x.refused = true
		x.fail(cmp.Or(m.err, m.blame, errGoingAway))
		return
	}
	scheme, end := "http", head.Length == 0 && body.InMemory()
	if m.host.IsTLS {
		scheme = "https"
	}
	m.wire.SendRequest(&x.stream, head, scheme, end)
	x.batch, x.holdDue = m.writes, never
	x.limit(&x.callDue, call.deadline)
	m.expect()
	if age := m.host.MaxConnDuration; head.Close || m.wire.Spent() || age > 0 && call.start.since(m.conn.created) >= age {
		m.drain()
	}
	if end {
		x.sent()
	} else {
		x.startBody(body)
	}
}

func (x *muxCall) startBody(body *msg.Body) {
	x.limit(&x.phaseDue, after(x.mux.host.WriteTimeout))
	if x.held = x.request.Length != 0 && x.request.ExpectsContinue(); x.held {
		x.limit(&x.holdDue, after(continueTimeout))
	}
	if !body.InMemory() {
		x.upload = &muxUpload{call: x, taken: make(chan struct{}, 1)}
		x.upload.take(body, false)
		go x.upload.run(x.request.Length)
	} else if x.unsent, x.last = body.Bytes(), true; !x.held {
		x.offer()
	}
}

// await returns when the call is over or has a body to stream. It releases the lock while it waits or runs a hook.
func (x *muxCall) await(call *call) {
	for m := x.mux; ; {
		switch {
		case x.firstByte != 0 || len(x.interim) > 0:
			x.report(call.start)
		case x.over || x.streamed && x.headed:
			return
		case call.done == nil:
			m.unlock()
			<-x.wake
			m.mu.Lock()
		default:
			m.unlock()
			select {
			case <-x.wake:
				m.mu.Lock()
			case <-call.done:
				err := call.ctx.Err()
				m.mu.Lock()
				x.abort(err)
			}
		}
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
func (x *muxCall) detach() {
	head := x.request
	if x.request = nil; !x.stream.Sending() {
		return
	}
	if x.upload == nil {
		x.unsent = bytes.Clone(x.unsent)
	}
	if head.HasTrailers() {
		x.request = new(fields.RequestHeader)
		head.CopyTo(x.request)
	}
}

// conclude returns the result of a call that is over, without the lock, and gives up x.
func (x *muxCall) conclude(resp *message.Response) (refused bool, err error) {
	refused, err = x.refused && x.err != nil, x.err
	if head := msg.ResponseHeadOf(&resp.Header); err == nil && head.Length == fields.Chunked && !resp.SkipBody {
		head.SetLength(msg.Of(resp).Body.Size())
	}
	if x.upload != nil {
		x.upload.stop()
	} else {
		*x = muxCall{wake: x.wake}
		muxCalls.Put(x)
	}
	return refused, err
}

// abandon ends a call whose caller will not be back. It takes the lock itself.
func (x *muxCall) abandon() {
	if x.mux.mu.Lock(); x.stream.ID == 0 && !x.over {
		x.mux.reserved--
	}
	x.abort(errUploadStopped)
	x.mux.unlock()
	if x.upload != nil {
		x.upload.stop()
	}
}

// finish ends the call, and resets its stream if that is still open.
func (x *muxCall) finish() {
	if x.over {
		return
	}
	m := x.mux
	m.wire.Reset(&x.stream, http2.Cancel)
	if x.link.member != nil {
		m.senders.remove(&x.link)
	}
	x.over, x.request, x.resp, x.unsent = true, nil, nil, nil
	if x.upload != nil {
		signal(x.upload.taken)
	}
	signal(x.wake)
	m.vacate()
}

// abort ends the call for a reason of the caller's own. After a whole response that only stops the upload.
func (x *muxCall) abort(err error) {
	if !x.over && !x.whole {
		x.err = err
		x.inbox.drop()
	}
	x.finish()
}

// fail ends the call for a fault of the server or the connection. What has arrived of a body can still be read.
func (x *muxCall) fail(err error) {
	if !x.over && !x.whole {
		phase := phaseHead
		if x.headed {
			phase = phaseBody
		}
		if err == io.EOF && x.responses > 0 {
			err = io.ErrUnexpectedEOF
		}
		x.err = x.mux.conn.describe(phase, err)
	}
	x.finish()
}
