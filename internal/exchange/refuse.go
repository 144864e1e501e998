package exchange

import (
	"errors"
	"io"
	"net"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/wire/http1"
	"github.com/brisk/brisk/internal/wire/http2"
	"github.com/brisk/brisk/message"
)

// The errors of a connection that is over a limit.
var (
	ErrConcurrencyLimit = errors.New("brisk: the server is serving Server.Concurrency connections already")
	ErrPerIPConnLimit   = errors.New("brisk: too many connections from one address")
)

// refuse answers a request that the handler will not see, if anyone is left to tell. It returns the request's error.
func (r *Runner) refuse(why error) error {
	x := r.X
	r.Refused = true
	switch why {
	case ErrQueueWait: // nothing is wrong with the connection, and a new one would add to the load
		x.RefuseForOverload(why)
		r.Refused, why = x.requestHead.ExpectsContinue(), nil
	case ErrNoMemory:
		x.RefuseForOverload(why)
	case errUnwanted:
		if why = nil; x.Response.StatusCode() >= message.StatusBadRequest && x.responseState.Body.InMemory() && len(x.Response.Body()) == 0 {
			x.Explain(nil)
		}
	case ErrConcurrencyLimit:
		r.setResponse(message.StatusServiceUnavailable, "Too many connections")
		x.Explain(why)
	case ErrPerIPConnLimit:
		r.setResponse(message.StatusTooManyRequests, "Too many connections from your address")
		x.Explain(why)
	default:
		if isDisconnect(why) || r.transport.Flush() != nil {
			r.watch = x.takeWatch()
			return why
		}
		why = r.conn.presentable(why)
		status, reason := r.config.Count.Refusal(why)
		if x.Response.SetStatusCode(status); r.config.HandleError != nil {
			if r.config.HandleError(x, why); x.Aborted {
				return why
			}
		} else {
			x.Response.SetBodyString(reason)
			x.Explain(why)
		}
	}

	late := x.late.Load()
	r.watch = x.takeRejectionWatch(r.config)
	if late != nil {
		r.substitute(late)
	}
	_ = r.respond() // why says more
	return why
}

// presentable gives err the shape that Hooks.HandleError expects.
func (c *Conn) presentable(err error) error {
	if _, shaped := err.(*net.OpError); !shaped && errs.IsTimeout(err) {
		return &net.OpError{Op: "read", Net: "tcp", Source: c.Net.LocalAddr(), Addr: c.Net.RemoteAddr(), Err: err}
	}
	if syntax, ok := err.(*http1.Error); ok && c.Config.SecureErrors {
		syntax.Input = ""
	}
	return err
}

// Refusal counts a request that is refused for err, and returns the status and the short reason of its answer.
func (count *Counters) Refusal(err error) (status int, reason string) {
	if _, ok := errors.AsType[*errs.SmallBufferError](err); ok {
		count.RejectedHeaderSize.Add(1)
		return message.StatusRequestHeaderFieldsTooLarge, "Request header too large"
	}
	status = message.StatusBadRequest
	switch err := err.(type) {
	case *http1.Error:
		status, reason = err.Status, ": "+err.Reason
	case *http2.StreamError:
		reason = ": " + err.Reason
	case errs.BrokenChunkError:
		reason = ": invalid chunked body"
	case storageError:
		count.RejectedStorage.Add(1)
		return message.StatusInsufficientStorage, "Cannot store the upload"
	}
	switch {
	case err == errs.BodyTooLarge:
		count.RejectedBodySize.Add(1)
		return message.StatusRequestEntityTooLarge, "Request body too large"
	case err == message.ErrGetOnly:
		count.RejectedMethod.Add(1)
		return status, "Bad request: only GET and HEAD are served"
	case errs.IsTimeout(err):
		count.RejectedTimeout.Add(1)
		return message.StatusRequestTimeout, "Request timeout"
	case err == io.ErrUnexpectedEOF:
		reason = ": incomplete request"
	}
	count.RejectedMalformed.Add(1)
	return status, "Bad request" + reason
}
