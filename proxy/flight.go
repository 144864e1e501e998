package proxy

import (
	"context"
	"fmt"
	"net"
	"runtime"
	"sync"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/msgstate"
)

const (
	// slowAfter is when a backend counts as slow. Only then is it worth watching whether the peer leaves.
	slowAfter = 50 * time.Millisecond
	// halfCloseGrace is how long a backend may keep a peer waiting that has stopped sending.
	halfCloseGrace = time.Second
)

// A flight is one request on its way through the proxy.
// One that ends quickly and whole is used again, context and all, so the usual request allocates nothing.
//
// The handler's goroutine drives it. The timer, the watch on the peer, and the reader of a streamed
// response run on others. mu is taken before the locks of the exchange and of the client.
type flight struct {
	proxy   *Proxy
	unwatch func() bool // f.forgetCall, bound once

	// Only the handler writes these, and not after handOver.
	ctx       *brisk.RequestCtx
	exchange  *exchange.Exchange // of ctx
	backend   *backend           // the latest that was tried
	loaded    *backend           // whose load it counts towards
	key       uint64             // for a Balance of Hash
	hasKey    bool
	upload    *upload // nil unless the request's body is a stream
	upgrade   []byte  // the protocols that the peer asked for
	tunnel    *tunnel // set once a backend has agreed to one
	absolute  []byte  // the target, if it is a whole URL that can go on as it came
	ownHost   bool    // Host is each backend's own
	streamed  bool    // the body was a stream when the latest call began
	connected bool    // that call got a connection
	handed    bool    // a stream has taken the flight over, and will end it
	request   brisk.Request

	// How long the proxy has waited for the backend's answer, and then for more of its body. They need no lock.
	forAnswer, forBody stopwatch

	mu         sync.Mutex       // guards what follows
	calls      *callContext     // only the handler replaces it, and not after handOver, so reading needs no lock there or in the stream
	timer      *time.Timer      // fires when a backend may have become slow, then for the Timeout, and then for stallLimit
	stallLimit time.Duration    // positive if the response's body is timed
	armed      bool             // timer is set, perhaps by an earlier request, so most requests need not set it
	waiting    bool             // the backend's answer is awaited
	call       msgstate.Aborter // the HTTP/1 call in progress
	stopWatch  func() bool      // set once the peer is watched
	aborted    error            // the latest reason to cancel calls, or nil
	ended      bool
}

// A callContext is the context of a flight's calls, until a timeout cancels it. It is a msgstate.Relay.
type callContext struct {
	context.Context
	*flight
	cancel context.CancelCauseFunc
}

func (f *flight) newCallContext() *callContext {
	ctx, cancel := context.WithCancelCause(context.Background())
	return &callContext{flight: f, cancel: cancel, Context: brisk.WithTrace(ctx, &brisk.Trace{
		GotConn:       func(net.Conn, bool) { f.connected = true },
		Informational: f.passInterim,
	})}
}

func newFlight(p *Proxy) *flight {
	f := &flight{proxy: p}
	f.calls = f.newCallContext()
	f.unwatch = f.forgetCall
	f.timer = time.AfterFunc(time.Hour, f.onTimer)
	f.timer.Stop()
	return f
}

func (f *flight) begin(ctx *brisk.RequestCtx) { f.ctx, f.exchange = ctx, exchange.Of(ctx) }

// startClock begins the wait for the answer.
func (f *flight) startClock() {
	f.forAnswer.start()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.waiting, f.ended = true, false
	if !f.armed {
		f.setTimer(f.firstDelay())
	}
}

// restartClock gives the next backend a whole Timeout. A flight that was aborted for any other reason stays so.
func (f *flight) restartClock() {
	f.forAnswer.start()
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, timedOut := f.aborted.(timeoutError); timedOut {
		f.calls, f.aborted = f.newCallContext(), nil
		f.setTimer(f.firstDelay())
	}
}

// setTimer needs f.mu.
func (f *flight) setTimer(d time.Duration) {
	f.armed = true
	f.timer.Reset(d)
}

func (f *flight) firstDelay() time.Duration {
	if timeout := f.proxy.config.Timeout; timeout > 0 {
		return min(slowAfter, timeout)
	}
	return slowAfter
}

// onTimer watches the peer of a slow backend, and enforces the Timeout and the StallTimeout.
func (f *flight) onTimer() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.armed = false
	if !f.waiting {
		if f.stallLimit > 0 && !f.ended {
			f.checkStall()
		}
		return
	}
	waited := f.forAnswer.read()
	if early := f.firstDelay() - waited; early > 0 && f.upload == nil {
		f.setTimer(early)
		return
	}
	f.watchPeer()
	if timeout := f.proxy.config.Timeout; waited < timeout {
		f.setTimer(timeout - waited)
	} else if timeout > 0 && f.aborted == nil {
		f.abort(timeoutError(timeout))
	}
}

// watchPeer needs f.mu, and that the handler has not returned.
func (f *flight) watchPeer() {
	if f.stopWatch == nil {
		f.exchange.IgnoreShutdown()
		peer := f.ctx.Context()
		f.stopWatch = context.AfterFunc(peer, func() { f.peerLeft(context.Cause(peer), halfCloseGrace) })
	}
}

// peerLeft aborts the flight, unless the peer has only half-closed and may still want its answer. Then it looks
// again after grace, and for as long as the backend sends: writing to a peer that is gone brings a reset.
func (f *flight) peerLeft(cause error, grace time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ended {
		return
	}
	clock := &f.forBody
	if f.waiting {
		clock = &f.forAnswer
	}
	grace = max(grace, halfCloseGrace-clock.read())
	switch {
	case cause == exchange.ErrPeerLeft && grace > 0 && f.exchange.HalfClosed():
		time.AfterFunc(grace, func() { f.peerLeft(cause, 0) })
	case cause == context.DeadlineExceeded && f.exchange.Late() == nil: // middleware has set a deadline
		f.abort(cause)
	default: // a reset, of the connection or the stream, or a TimeoutHandler that has answered in our place
		f.abort(exchange.ErrPeerLeft)
	}
}

// abort cancels the context and the call in progress. It needs f.mu.
func (f *flight) abort(cause error) {
	f.aborted = cause
	f.calls.cancel(cause)
	if f.call != nil {
		f.call.Abort(cause)
	}
}

// Watch implements msgstate.Relay.
func (f *flight) Watch(call msgstate.Aborter) func() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.call = call
	if f.aborted != nil {
		call.Abort(f.aborted)
	}
	return f.unwatch
}

// AwaitTurn implements msgstate.Relay. It lets the requests that wait behind this one get as far, so that a busy proxy
// does its parsing in a row and then its sending, each with warm caches. The proxy benchmark pays for it.
func (f *flight) AwaitTurn() {
	if f.exchange.JoinBatch() {
		runtime.Gosched()
	}
}

func (f *flight) forgetCall() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.call = nil
	return f.aborted == nil
}

// handOver leaves it to the response's stream to end the flight.
func (f *flight) handOver(stallLimit time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.handed, f.waiting, f.stallLimit = true, false, stallLimit
	if stallLimit > 0 {
		f.setTimer(stallLimit)
	} else {
		f.timer.Stop()
	}
	f.watchPeer()
}

// handlerDone ends the flight unless it is handed over, and pools it if no other goroutine can still have it.
func (f *flight) handlerDone() {
	if f.handed || !f.end() || f.upload != nil || f.upgrade != nil {
		return
	}
	f.request.Reset()
	f.ctx, f.exchange, f.backend = nil, nil, nil
	f.proxy.flights.Put(f)
}

// end releases the peer's request, and reports whether the flight can be used again.
func (f *flight) end() (reusable bool) {
	f.moveLoad(nil)
	if f.upload != nil {
		f.upload.end()
	}
	msgstate.Of(&f.request).Body.Clear() // it may share a file with the peer's request
	f.mu.Lock()
	defer f.mu.Unlock()
	f.waiting, f.ended = false, true
	if f.stopWatch == nil {
		return true
	}
	f.timer.Stop()
	f.stopWatch()
	return false
}

// A timeoutError says that the backend did not answer within Timeout.
type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("brisk: no answer within %v", time.Duration(e))
}

func (timeoutError) Timeout() bool { return true }

func (timeoutError) Unwrap() error { return brisk.ErrTimeout }
