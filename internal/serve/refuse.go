package serve

import (
	"errors"
	"io"
	"net"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/wire/http1"
	"github.com/brisk/brisk/internal/wire/http2"
	"github.com/brisk/brisk/message"
)

// refuse answers a request that cannot be served, and returns why the connection ends.
func (c *conn) refuse(err error) error {
	if c.failed {
		return err
	}
	w := c.work
	if c.phase.Load() == phaseNew {
		w.request = request{}
		w.x.begin(1, w.name)
	}
	if !c.setRefusal(w.x, &err) {
		return err
	}
	return c.reject(err)
}

// setRefusal sets the response to a request that is refused for *why, which it gives the shape
// that App.HandleError expects. It reports false if nobody is left to tell.
func (c *conn) setRefusal(x *Exchange, why *error) bool {
	if _, shaped := (*why).(*net.OpError); !shaped && errs.IsTimeout(*why) {
		*why = &net.OpError{Op: "read", Net: "tcp", Source: c.nc.LocalAddr(), Addr: c.nc.RemoteAddr(), Err: *why}
	}
	if syntax, ok := (*why).(*http1.Error); ok && c.config.SecureErrors {
		syntax.Input = ""
	}

	status, reason := c.countRefusal(*why)
	if status == 0 {
		return false
	}
	x.Response.SetStatusCode(status)
	if !c.config.App.HandleError(x, *why) {
		x.Response.SetBodyString(reason)
	}
	return true
}

// countRefusal also returns its status and its short reason. Status zero means that nobody is left to tell.
func (c *conn) countRefusal(err error) (status int, reason string) {
	count := &c.server.counters
	if _, ok := errors.AsType[*errs.SmallBufferError](err); ok {
		count.rejectedHeaderSize.Add(1)
		return message.StatusRequestHeaderFieldsTooLarge, "Request header too large"
	}
	switch err := err.(type) {
	case *http1.Error:
		count.rejectedMalformed.Add(1)
		return err.Status, "Bad request: " + err.Reason
	case *http2.StreamError:
		count.rejectedMalformed.Add(1)
		return message.StatusBadRequest, "Bad request: " + err.Reason
	case errs.BrokenChunkError:
		count.rejectedMalformed.Add(1)
		return message.StatusBadRequest, "Bad request: invalid chunked body"
	case storageError:
		count.rejectedStorage.Add(1)
		return message.StatusInsufficientStorage, "Cannot store the upload"
	}
	switch {
	case err == errs.BodyTooLarge:
		count.rejectedBodySize.Add(1)
		return message.StatusRequestEntityTooLarge, "Request body too large"
	case err == message.ErrGetOnly:
		count.rejectedMethod.Add(1)
		return message.StatusBadRequest, "Bad request: only GET and HEAD are served"
	case errs.IsTimeout(err):
		count.rejectedTimeout.Add(1)
		return message.StatusRequestTimeout, "Request timeout"
	case isDisconnect(err):
		return 0, ""
	case err == io.ErrUnexpectedEOF:
		reason = ": incomplete request"
	}
	count.rejectedMalformed.Add(1)
	return message.StatusBadRequest, "Bad request" + reason
}

// turnAway answers a connection that is over a limit, without reading from it.
func (c *conn) turnAway(limit error) error {
	if c.failed {
		return limit
	}
	w := c.work
	w.request = request{}
	w.x.begin(1, w.name)
	w.x.Response.SetStatusCode(message.StatusServiceUnavailable)
	w.x.Response.SetBodyString("Too many connections")
	if limit == ErrPerIPConnLimit {
		w.x.Response.SetStatusCode(message.StatusTooManyRequests)
		w.x.Response.SetBodyString("Too many connections from your address")
	}
	if c.secure {
		c.nc.SetReadDeadline(c.since.Add(lingerTime)) // bounds the handshake that the write needs
		if c.config.HTTP2 && c.turnAwayHTTP2(limit) {
			return limit
		}
	}
	return c.reject(limit)
}

// reject is answerLast for a request that the handler has not seen.
func (c *conn) reject(why error) error {
	late := c.work.x.late.Load()
	c.work.request.watch = c.work.x.Rejection(c.config)
	if late != nil {
		c.substitute(late)
	}
	return c.answerLast(why)
}

// answerLast sends the current response as the last, to a peer that may still be sending, and returns why.
func (c *conn) answerLast(why error) error {
	c.wake(phaseActive)
	c.work.x.responseHead.Close, c.unread = true, true
	_ = c.respond()                     // why explains the end better
	c.guard(func() { c.endWatch(why) }) // this may be the answer to a panic already
	c.endExchange()
	return why
}
