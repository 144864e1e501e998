package serve

import (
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
type Exchange struct {
	Owner    any // the RequestCtx
	Request  *message.Request
	Response *message.Response

	// What a handler may set.
	Remote         net.Addr
	Hijacker       func(net.Conn)
	HijackSilently bool
	Timed          int      // how many TimeoutHandlers the running code is inside
	upgrader       Upgrader // counts only while Hijacker is set

	requestHead   *fields.RequestHeader
	responseHead  *fields.ResponseHeader
	requestState  *msgstate.State
	responseState *msgstate.State

	nc       net.Conn
	connID   uint64
	connTime time.Time
	number   uint64
	begun    bool   // and not ended, so its messages may hold anything
	started  moment // when the handler was called; zero until that is known

	// A handler that has been abandoned, or a context made from the RequestCtx, may use these at any time.
	epoch        atomic.Pointer[epoch]
	doneIsCancel atomic.Bool
	late         atomic.Pointer[message.Response]
	holders      atomic.Int32 // besides the driver; see LetGo
	context      atomic.Pointer[requestContext]

	mu     sync.Mutex // keeps conn from being taken away while a handler uses it
	conn   *conn      // nil once the exchange has lost its connection
	stream *stream    // its part of conn, if that speaks HTTP/2
	cause  error      // why it has
	lent   [2]uint64  // the id of the last request for which Conn was called

	hosted    bool // a Host ends its watch
	watch     *Watch
	requestID []byte
}

// Bind gives a new exchange its owner and messages.
func (x *Exchange) Bind(owner any, req *message.Request, resp *message.Response) {
	x.Owner, x.Request, x.Response = owner, req, resp
	x.requestHead, x.requestState = msgstate.RequestHeadOf(&req.Header), msgstate.Of(req)
	x.responseHead, x.responseState = msgstate.ResponseHeadOf(&resp.Header), msgstate.Of(resp)
}

// Adopt makes x the exchange of a connection that no Server drives.
func (x *Exchange) Adopt(nc net.Conn) {
	x.nc, x.connID, x.connTime, x.number = nc, lastConnID.Add(1), time.Now(), 0
	x.started, x.conn, x.cause = moment{}, nil, nil
	x.Remote, x.Hijacker, x.HijackSilently = nil, nil, false
	x.late.Store(nil)
	x.holders.Store(0)
	x.context.Store(nil)
	x.Timed, x.watch, x.requestID = 0, nil, nil
	var host Host
	host, x.hosted = nc.(Host)
	if x.hosted {
		host.Host(x)
	}
}

// A Host is a connection that does a Server's work for the exchange that adopts it.
type Host interface{ Host(*Exchange) }

func (x *Exchange) attach(c *conn) {
	x.conn, x.nc, x.connID, x.connTime = c, c.nc, c.id, c.since
	if x.epoch.Load() != c.epoch {
		x.epoch.Store(c.epoch)
	}
	if x.doneIsCancel.Load() != c.config.CancelOnDisconnect {
		x.doneIsCancel.Store(c.config.CancelOnDisconnect)
	}
}

func (x *Exchange) begin(number uint64, serverName []byte) {
	cfg := x.conn.config
	x.begun, x.number, x.started.tick, x.requestState.TLS = true, number, nil, x.conn.secure
	x.requestHead.KeepNameCase, x.responseHead.KeepNameCase = cfg.KeepNameCase, cfg.KeepNameCase
	x.responseHead.DefaultServer, x.responseHead.NoDate, x.responseHead.NoContentType = serverName, cfg.NoDate, cfg.NoContentType
}

// end releases what the messages hold. Unless the exchange is kept by someone, it is then ready for another request.
func (x *Exchange) end(app App, kept bool) {
	var epitaph string
	if mem.Debug {
		epitaph = x.epitaph(app)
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
		x.Remote, x.Hijacker, x.HijackSilently, x.requestID = nil, nil, false, x.requestID[:0]
		x.begun = false
	}
	if mem.Debug {
		x.retire(epitaph)
	} else if !kept && x.context.Load() != nil {
		x.context.Store(nil)
	}
}

// release takes the connection away from x. A cause cancels its context too.
func (x *Exchange) release(cause error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.cut(cause)
}

// cut needs x.mu.
func (x *Exchange) cut(cause error) {
	x.conn = nil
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
	x.cut(cause)
	return first
}

// Late returns what Abandon was given, or nil.
func (x *Exchange) Late() *message.Response { return x.late.Load() }

// LetGo ends one hold on an abandoned exchange: the driver's, or that of a caller of Abandon.
// The last closes the user values, which until then a late handler or a wrapper around it may be using.
func (x *Exchange) LetGo() {
	if x.holders.Add(-1) < 0 {
		x.Request.ResetUserValues()
	}
}

// letGo ends the driver's hold on x, once those who wait for its outcome have heard it.
func (c *conn) letGo(x *Exchange, watch *Watch) {
	if watch == nil {
		c.guard(x.LetGo)
	} else {
		watch.waiting = slices.Insert(watch.waiting, 0, func(*Outcome) { c.guard(x.LetGo) })
	}
}
