package client

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/positive"
	"github.com/brisk/brisk/message"
)

const (
	defaultRetrierAttempts = 3
	defaultRetrierWait     = 30 * time.Second
	firstRetrierPause      = 200 * time.Millisecond
)

// A Retrier sends a request again when the answer is 429, 502, 503 or 504. It does so only if the method is idempotent
// or the request has an Idempotency-Key field, and never if the body is a stream. The zero value is ready, and safe for concurrent use.
//
// It waits as long as Retry-After says, or else 200 ms, doubling each time, less a random part of up to half.
// If that would pass MaxWait or the deadline, or the attempts are used up, the caller gets the last response.
type Retrier struct {
	// Client sends the requests, and has its own rules for a connection that fails.
	// Nil means a shared one, which takes bodies of up to 64 MB.
	Client ContextDoer
	// MaxAttempts counts the first too. The default is 3.
	MaxAttempts int
	// MaxWait is the longest pause, by default 30 s.
	MaxWait time.Duration
}

// DoContext is Client.DoContext with retries. The request's own timeout, like the deadline of ctx, covers them all.
func (r *Retrier) DoContext(ctx context.Context, req *message.Request, resp *message.Response) error {
	client := r.Client
	if client == nil {
		client = &jsonClient
	}
	if !isRepeatable(req) {
		return client.DoContext(ctx, req, resp)
	}
	if resp == nil {
		resp = message.AcquireResponse()
		defer message.ReleaseResponse(resp)
	}
	call := callUnder(ctx, req)
	defer req.SetTimeout(req.GetTimeOut())
	for attempts := 1; ; attempts++ {
		if err := client.DoContext(ctx, req, resp); err != nil {
			return err
		}
		pause, again := r.pause(resp, attempts)
		if !again || now().add(pause) >= min(call.deadline, call.contextDeadline()) {
			return nil
		}
		_ = resp.CloseBodyStream() // it is not wanted
		select {
		case <-time.After(pause):
		case <-call.done:
		}
		if err := call.ended(); err != nil {
			return err
		}
		if call.deadline != never {
			req.SetTimeout(max(call.deadline.left(), 1))
		}
	}
}

func isRepeatable(req *message.Request) bool {
	return !req.IsBodyStream() && (msgstate.RequestHeadOf(&req.Header).IsIdempotent() || len(req.Header.Peek("Idempotency-Key")) > 0)
}

// pause returns how long to wait before another attempt, and whether to make one.
func (r *Retrier) pause(resp *message.Response, attempts int) (time.Duration, bool) {
	switch resp.StatusCode() {
	case message.StatusTooManyRequests, message.StatusBadGateway, message.StatusServiceUnavailable, message.StatusGatewayTimeout:
	default:
		return 0, false
	}
	most := positive.Or(r.MaxWait, defaultRetrierWait)
	pause := min(firstRetrierPause<<min(attempts-1, 16), most)
	pause -= rand.N(pause/2 + 1)
	if asked, ok := retryAfter(&resp.Header); ok {
		pause = asked
	}
	return pause, pause <= most && attempts < positive.Or(r.MaxAttempts, defaultRetrierAttempts)
}

// retryAfter reads a number of seconds or a date (RFC 9110, 10.2.3). A date counts from the response's own, since clocks differ.
func retryAfter(h *message.ResponseHeader) (time.Duration, bool) {
	text := string(h.Peek(message.HeaderRetryAfter))
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second, true
	}
	at, err := http.ParseTime(text)
	if err != nil {
		return 0, false
	}
	sent, err := http.ParseTime(string(h.Peek(message.HeaderDate)))
	if err != nil {
		sent = time.Now()
	}
	return max(at.Sub(sent), 0), true
}
