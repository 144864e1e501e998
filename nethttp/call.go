package nethttp

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/stdhttp"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/message"
)

// A slot is what the server reuses from request to request. No handler can reach it after it has returned.
type slot struct {
	exchange exchange.Exchange
	request  message.Request
	response message.Response
	output   output
}

func newExchange() *exchange.Exchange {
	s := new(slot)
	s.exchange.Bind(s, &s.request, &s.response)
	return &s.exchange
}

// A call is one call of the handler: its request, its context and its writer, in one allocation. It is never reused,
// so the handler may keep them. Locks are taken in this order: writing, the body's own, mu.
type call struct {
	request stdhttp.Request
	service *service
	scope   *exchange.Scope
	runner  *exchange.Runner // usable under writing while out is set, and under mu until ended is
	body    *body            // nil if the request has none
	header  http.Header      // the handler's

	cancellation atomic.Pointer[cancellation]

	writing sync.Mutex // held during a write; guards out
	out     *output    // nil once the handler has returned

	mu         sync.Mutex  // never held while waiting; guards what follows
	expiry     *time.Timer // see expireAt
	expired    bool
	ended      bool
	endedWell  bool // the context was not cancelled before that
	hijacked   bool // set under both locks
	fullDuplex bool

	multiplexed bool // the request is a stream of HTTP/2 or later. It never changes
}

// handle implements Hooks.Handle.
func (s *service) handle(x *exchange.Exchange) {
	h, runner := x.RequestHead(), x.Runner()
	c := &call{service: s, runner: runner, out: &x.Owner.(*slot).output, header: http.Header{}}
	r := &c.request.Request
	c.request.SetContext((*requestContext)(c))
	if err := cmp.Or(c.request.Fill(h), checkHost(h)); err != nil {
		runner.Refused = true
		x.Response.SetStatusCode(http.StatusBadRequest)
		s.refuse(x, err)
		return
	}
	isPreface := r.Method == "PRI" && r.RequestURI == "*"
	if c.multiplexed = r.ProtoMajor > 1 && !isPreface; !c.multiplexed && !s.protocols.HTTP1() {
		x.Aborted = true
		return
	}

	conn := runner.Conn()
	if c.scope = conn.Scope; c.scope == nil {
		c.scope = newScope(s.base, conn.Net)
	}
	r.RemoteAddr, r.TLS = c.scope.Peer(conn)
	if r.Body = http.NoBody; h.Length != 0 || runner.EndPending {
		c.body = newBody(c, x)
		r.Body = c.body
	}
	c.out.begin(x.ResponseHead(), h.HTTP10)
	if timeout := s.server.WriteTimeout; timeout > 0 {
		c.limitWrites(timeout)
	}

	handler := s.handlerFor(r)
	if !c.multiplexed && h.Fields.Has(fields.Expect) && r.Header.Get("Expect") != "" && !h.Fields.HasToken(fields.Expect, "100-continue") {
		handler = http.HandlerFunc(refuseExpectation)
	}
	c.run(handler, x)
}

func (s *service) handlerFor(r *http.Request) http.Handler {
	switch {
	case r.RequestURI == "*" && r.Method == http.MethodOptions && !s.server.DisableGeneralOptionsHandler:
		return http.HandlerFunc(answerOptions)
	case s.server.Handler == nil:
		return http.DefaultServeMux
	}
	return s.server.Handler
}

// answerOptions answers "OPTIONS *". Nothing is defined that its body could say.
func answerOptions(w http.ResponseWriter, r *http.Request) {
	const maxBody = 4 << 10
	w.Header().Set("Content-Length", "0")
	if n, _ := io.CopyN(io.Discard, r.Body, maxBody+1); n > maxBody {
		w.Header().Set("Connection", "close")
	}
}

func refuseExpectation(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Connection", "close")
	w.WriteHeader(http.StatusExpectationFailed)
}

// run calls the handler and ends its response. A panic aborts that, and the peer gets no status in its place.
func (c *call) run(handler http.Handler, x *exchange.Exchange) {
	returned := false
	defer func() {
		if !returned {
			c.logPanic(recover())
			x.Aborted = true
		}
		c.finish(returned)
	}()
	if c.multiplexed {
		handler.ServeHTTP(streamWriter{writer{c}}, &c.request.Request)
	} else {
		handler.ServeHTTP(connWriter{writer{c}}, &c.request.Request)
	}
	returned = true
}

func (c *call) logPanic(value any) {
	if value == nil || value == http.ErrAbortHandler {
		return
	}
	conn, protocol := c.runner.Conn(), "http"
	if c.multiplexed {
		protocol = "http2"
	}
	conn.Config.Count.Panics.Add(1)
	c.service.logf("%s: panic serving %v: %v\n%s", protocol, conn.Net.RemoteAddr(), value, debug.Stack())
}

var errEnded = errors.New("brisk: the ResponseWriter was used after its handler had returned")

// finish cancels the context, sends the rest of the response if there is to be one, and lets go of the slot.
func (c *call) finish(respond bool) {
	c.mu.Lock()
	c.ended = true
	if made := c.cancellation.Load(); made != nil {
		c.runner.Unwatch()
		c.endedWell = made.Err() == nil
		made.cancel()
	}
	if c.expiry != nil {
		c.expiry.Stop()
	}
	c.mu.Unlock()

	c.writing.Lock()
	if respond && !c.hijacked {
		c.complete()
	}
	if c.out.flusher != nil {
		c.out.flusher.Stop()
	}
	c.out = nil
	c.writing.Unlock()

	if c.body != nil {
		c.body.closed.Store(true)
	}
	if form := c.request.MultipartForm; form != nil {
		_ = form.RemoveAll() // nobody is left to tell
	}
}
