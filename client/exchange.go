package client

import (
	"context"
	"io"
	"net"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/message"
)

// An exchange is one request and its response on one connection. A streamed response takes it over.
type exchange struct {
	conn    *conn
	upload  *upload     // nil if the request went in one write
	unwatch func() bool // stops watching the context
	timed   bool        // the watchdog has deadlines
	last    bool        // the connection is not to be kept
}

// roundTrip makes one attempt. With an error it reports whether another attempt could help.
func (h *HostClient) roundTrip(call *call, req *message.Request, resp *message.Response) (retryable bool, err error) {
	head := msgstate.RequestHeadOf(&req.Header)
	body, err := prepare(req)
	if err != nil {
		return false, err
	}
	var c *conn
	if h.multiplexes() {
		defer call.closeReplay(body)
		if c, retryable, err = h.roundTripHTTP2(call, req, body, resp); err != errUseHTTP1 {
			return retryable, err
		}
		h.makeRoomForHTTP1()
	}
	err = nil
	if c == nil {
		c, err = h.acquire(call)
	}
	var x exchange
	defer x.finish(false) // unless it has been finished or handed on
	for ; ; c, err = h.replace(c, call) {
		if err != nil {
			return false, err
		}
		x.begin(c, call)
		state := msgstate.Of(resp)
		state.Remote, state.Local = c.remote, c.local
		if err = x.send(call, req, body, resp.StreamBody); err == nil {
			break
		}
		if err != errStale || c.watchdog.cause() != nil {
			return true, c.explain(phaseWrite, err)
		}
		x.stopWatching()
		x = exchange{}
	}
	if err := x.receive(call, head.Method, resp); err != nil {
		return err != errs.BodyTooLarge, err
	}
	return false, nil
}

func parseURI(req *message.Request) (*message.URI, error) {
	uri := req.URI()
	return uri, msgstate.Of(req).URIError
}

// prepare brings the request's header up to date, and returns the body to send.
func prepare(req *message.Request) (*msgstate.Body, error) {
	body, err := msgstate.Of(req).Prepare(msgstate.RequestHeadOf(&req.Header), req.URI(), req.UseHostHeader)
	if err == nil && body.Stream != nil && body.Failed() {
		err = body.WriteContent(io.Discard)
	}
	return body, err
}

// resetResponse empties resp and keeps what its owner asked of the call.
func resetResponse(resp *message.Response) {
	stream, skip := resp.StreamBody, resp.SkipBody
	resp.Reset()
	resp.StreamBody, resp.SkipBody = stream, skip
}

func (x *exchange) begin(c *conn, call *call) {
	x.conn, call.reused = c, c.reused
	c.ready()
	if call.deadline != never {
		c.watchdog.set(callLimit, call.deadline)
	}
	x.timed = call.deadline != never || c.host.WriteTimeout > 0 || c.host.ReadTimeout > 0
	if call.relay != nil {
		x.unwatch = call.relay.Watch(&c.watchdog)
	} else if call.done != nil {
		ctx := call.ctx
		x.unwatch = context.AfterFunc(ctx, func() { c.watchdog.abort(ctx.Err()) })
	}
	if call.trace.GotConn != nil {
		call.trace.GotConn(c.net, c.reused)
	}
}

// stopWatching reports whether neither a deadline nor the context has closed the connection, or is about to.
func (x *exchange) stopWatching() bool {
	open := x.unwatch == nil || x.unwatch()
	if x.timed {
		open = x.conn.watchdog.clear() && open
	}
	return open
}

// finish ends the exchange, once. The connection is kept if the response was read whole and nothing else forbids it.
func (x *exchange) finish(whole bool) {
	c := x.conn
	if c == nil {
		return
	}
	keep := whole && !x.last && c.in.Buffered() == 0
	if x.upload != nil {
		keep = x.upload.end(whole) && keep
	}
	keep = x.stopWatching() && keep
	x.conn = nil
	if keep {
		c.host.keep(c)
		return
	}
	if !whole {
		c.watchdog.abort(net.ErrClosed) // a polite close of TLS could wait for the server
	}
	c.host.discard(c)
}
