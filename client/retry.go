package client

import (
	"io"
	"math/rand/v2"
	"time"

	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/positive"
	"github.com/brisk/brisk/message"
)

// DefaultMaxIdemponentCallAttempts is the most attempts that a call makes, unless a client says otherwise.
const DefaultMaxIdemponentCallAttempts = 5

// The pause before a retry doubles from one of these to the other, less a random part of up to half.
const (
	minBackoff = 5 * time.Millisecond
	maxBackoff = 500 * time.Millisecond
)

// A RetryIfFunc reports whether a request that failed should be sent again, after a pause.
// It is asked in the same cases as a RetryIfErrFunc, and so not when a dial has failed.
type RetryIfFunc func(request *message.Request) bool

// A RetryIfErrFunc decides whether a request is sent again, at once, after attempts of them have failed.
// With resetTimeout the call gets its whole timeout anew. err is io.EOF where the caller would get ErrConnectionClosed.
//
// It is not asked after the last attempt, a cancellation or ErrBodyTooLarge, when no connection
// could be had (the dial or the handshake failed, or the pool was full), or about a request whose body is a stream.
type RetryIfErrFunc func(request *message.Request, attempts int, err error) (resetTimeout bool, retry bool)

// A RetryIfErrUpstreamFunc is a RetryIfErrFunc that is also told the server's address, if that is known.
type RetryIfErrUpstreamFunc func(request *message.Request, attempts int, err error, upstream string) (resetTimeout bool, retry bool)

// retry makes attempts until one succeeds or the rules say stop.
func (h *HostClient) retry(call *call, req *message.Request, resp *message.Response) error {
	once := msgstate.Of(req).Body.Stream != nil
	for attempts := 1; ; attempts++ {
		retryable, err := h.attempt(call, req, resp)
		if err == nil {
			return nil
		}
		again := retryable && !once && attempts < positive.Or(h.MaxIdemponentCallAttempts, DefaultMaxIdemponentCallAttempts)
		if call.done != nil && call.ctx.Err() != nil {
			return call.ctx.Err()
		}
		if !again || !h.allowRetry(call, req, resp, attempts, err) {
			if err == io.EOF {
				return ErrConnectionClosed
			}
			return err
		}
		if err := call.ended(); err != nil {
			return err
		}
		call.fresh = call.reused // its neighbours in the pool may be dead too
	}
}

// allowRetry applies the hooks or the default rule, and waits out any back-off.
func (h *HostClient) allowRetry(call *call, req *message.Request, resp *message.Response, attempts int, err error) bool {
	var renew, again bool
	switch {
	case h.RetryIfErrUpstream != nil:
		var upstream string
		if addr := resp.RemoteAddr(); addr != nil {
			upstream = addr.String()
		}
		renew, again = h.RetryIfErrUpstream(req, attempts, err, upstream)
	case h.RetryIfErr != nil:
		renew, again = h.RetryIfErr(req, attempts, err)
	case h.RetryIf != nil:
		return h.RetryIf(req) && call.backOff(attempts)
	default:
		return msgstate.RequestHeadOf(&req.Header).IsIdempotent() && isTransient(err) && call.backOff(attempts)
	}
	if renew && call.deadline != never {
		call.deadline = now().add(call.timeout)
	}
	return again
}

// backOff pauses before a retry, and reports false if the deadline leaves no time for one.
// A pooled connection that was closed as the request left says nothing of the server, so that retry is immediate.
func (c *call) backOff(attempts int) bool {
	if attempts == 1 && c.reused {
		return true
	}
	pause := min(minBackoff<<min(attempts-1, 16), maxBackoff)
	pause -= rand.N(pause / 2)
	if now().add(pause) >= c.deadline {
		return false
	}
	select {
	case <-time.After(pause):
	case <-c.done:
	}
	return true
}
