package exchange

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/message"
)

// An Exchange is one request and its response: the server's view of a RequestCtx.
// The zero value is an exchange without a connection.
//
// It belongs to its handler. But a handler that has timed out or panicked, or a context that was made from the
// RequestCtx, may use it at any time. So those reach the Runner only under mu, and the Runner takes a new Exchange.
type Exchange struct {
	Owner    any // the RequestCtx
	Request  *message.Request
	Response *message.Response

	// What a handler may set.
	Remote         net.Addr
	Hijacker       func(net.Conn)
	HijackSilently bool
	Aborted        bool     // the request ends without a whole response
	Timed          int      // how many TimeoutHandlers the running code is inside
	upgrader       Upgrader // counts only while Hijacker is set

	requestHead   *fields.RequestHeader
	responseHead  *fields.ResponseHeader
	requestState  *msgstate.State
	responseState *msgstate.State

	hooks    *Hooks // nil without a server
	nc       net.Conn
	parent   context.Context
	connID   uint64
	connTime time.Time
	number   uint64
	tick     *Tick         // in which the handler was called; nil until that is known
	started  time.Duration // how long after its start, which costs less to read than the time itself
	scratch  [1]byte

	explaining bool // Hooks.WriteError is running

	lifetime        atomic.Pointer[Lifetime]
	doneIsCancel    atomic.Bool
	ignoresShutdown atomic.Bool
	observed        atomic.Bool // watch takes notes; it is cleared under mu
	late            atomic.Pointer[message.Response]
	holders         atomic.Int32 // besides the Runner; see LetGo
	context         atomic.Pointer[requestContext]

	mu        sync.Mutex // guards what follows, and writes to Remote
	runner    *Runner    // nil once the exchange has lost its connection
	cause     error      // why it has
	watch     *watch
	requestID []byte
	kept      []keptField
}

// Bind gives a new exchange its owner and messages.
func (x *Exchange) Bind(owner any, req *message.Request, resp *message.Response) {
	x.Owner, x.Request, x.Response = owner, req, resp
	x.requestHead, x.requestState = msgstate.RequestHeadOf(&req.Header), msgstate.Of(req)
	x.responseHead, x.responseState = msgstate.ResponseHeadOf(&resp.Header), msgstate.Of(resp)
}

// RequestHead returns the head of Request, for a driver to fill in.
func (x *Exchange) RequestHead() *fields.RequestHeader { return x.requestHead }

// ResponseHead returns the head of Response, for a driver to send.
func (x *Exchange) ResponseHead() *fields.ResponseHeader { return x.responseHead }

// Adopt makes x the exchange of a connection that no server drives.
func (x *Exchange) Adopt(nc net.Conn) {
	x.nc, x.connID, x.connTime, x.number = nc, lastConnID.Add(1), time.Now(), 0
	x.tick, x.runner, x.cause = nil, nil, nil
	x.Remote, x.Hijacker, x.HijackSilently, x.Aborted = nil, nil, false, false
	x.late.Store(nil)
	x.holders.Store(0)
	x.observed.Store(false)
	x.context.Store(nil)
	x.Timed, x.watch, x.requestID, x.kept = 0, nil, nil, nil
}

func (x *Exchange) attach(r *Runner) {
	c := r.conn
	x.runner, x.parent, x.nc, x.connID, x.connTime = r, r.Parent, c.Net, c.ID, c.Since
	if x.hooks != c.Config.Hooks {
		x.hooks = c.Config.Hooks
	}
	if x.lifetime.Load() != c.Lifetime {
		x.lifetime.Store(c.Lifetime)
	}
	if x.doneIsCancel.Load() != c.Config.CancelOnDisconnect {
		x.doneIsCancel.Store(c.Config.CancelOnDisconnect)
	}
}

func (x *Exchange) begin(number uint64, c *Conn) {
	cfg := c.Config
	x.number, x.tick, x.requestState.TLS, x.requestState.Received = number, nil, c.Secure, true
	x.requestHead.KeepNameCase, x.responseHead.KeepNameCase = cfg.KeepNameCase, cfg.KeepNameCase
	x.responseHead.DefaultServer, x.responseHead.NoDate, x.responseHead.NoContentType = mem.Bytes(cfg.Name), cfg.NoDate, cfg.NoContentType
}

// end releases what the messages hold. Unless someone has kept the exchange, it is then ready for another request.
func (x *Exchange) end(cfg *Config, kept bool) {
	if mem.Debug {
		defer msgstate.Retire(x.lateUseMessage(cfg), x.Request, x.Response, &x.Request.Header, &x.Response.Header)
	}
	x.Request.KeepBodyBuffer, x.Response.KeepBodyBuffer = false, false
	if kept {
		x.release(ErrResponseEnded)
		_ = x.responseState.Body.CloseStream(ErrResponseEnded) // nobody is left to tell
		x.Request.RemoveMultipartFormFiles()
		x.Request.ResetBody()
		x.Request.ResetUserValues()
	}
	if !kept || mem.Debug {
		x.Response.Reset()
		x.Request.Reset()
		x.Remote, x.Hijacker, x.HijackSilently, x.Aborted, x.requestID = nil, nil, false, false, x.requestID[:0]
		x.kept = x.kept[:0]
	}
	if !kept && x.ignoresShutdown.Load() {
		x.ignoresShutdown.Store(false)
	}
}

// lateUseMessage is what a briskdebug build panics with when x is used after its end.
func (x *Exchange) lateUseMessage(cfg *Config) string {
	return fmt.Sprintf("brisk: the RequestCtx of %q (request %d of connection %d) was used after its handler %s had returned; "+
		"copy what you need before returning, or call TimeoutError",
		fmt.Sprintf("%s %s", x.Request.Header.Method(), x.Request.Header.RequestURI()), x.number, x.connID, cfg.HandlerName())
}

// release takes the connection away from x. A cause cancels its context too.
func (x *Exchange) release(cause error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.releaseLocked(cause)
}

func (x *Exchange) releaseLocked(cause error) {
	x.runner = nil
	if x.cause == nil {
		x.cause = cause
	}
	if rc := x.context.Load(); rc != nil && cause != nil {
		rc.cancel(cause)
	}
}

// Abandon leaves x to a handler that may go on using it. The server sends late in place of its response.
// It reports whether it is the first call.
func (x *Exchange) Abandon(late *message.Response, cause error) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	first := x.late.Swap(late) == nil
	if late != nil {
		x.holders.Add(1)
	}
	x.releaseLocked(cause)
	return first
}

// Late returns what Abandon was given, or nil.
func (x *Exchange) Late() *message.Response { return x.late.Load() }

// LetGo ends one hold on an abandoned exchange: the Runner's, or that of a caller of Abandon.
// The last closes the user values, which until then a late handler or a wrapper around it may be using.
func (x *Exchange) LetGo() {
	if x.holders.Add(-1) < 0 {
		x.Request.ResetUserValues()
	}
}

// letGo ends the Runner's hold on x, once those who wait for its outcome have heard it.
func (r *Runner) letGo(x *Exchange) {
	if c := r.conn; r.watch == nil {
		c.Guard(x.LetGo)
	} else {
		r.watch.waiting = slices.Insert(r.watch.waiting, 0, func(*Outcome) { c.Guard(x.LetGo) })
	}
}
