package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk/message"
)

type doerFunc func(*message.Request, *message.Response)

func (f doerFunc) DoContext(_ context.Context, req *message.Request, resp *message.Response) error {
	resp.Reset()
	f(req, resp)
	return nil
}

func TestDoJSON(t *testing.T) {
	var seen string
	answer := func(status int, body string) doerFunc {
		return func(req *message.Request, resp *message.Response) {
			seen = fmt.Sprintf("%s %s %s %s", req.Header.Method(), req.Header.ContentType(), req.Header.Peek("Authorization"), req.Body())
			resp.SetStatusCode(status)
			resp.Header.Set("Why", "because")
			resp.SetBodyStream(strings.NewReader(body), -1)
		}
	}
	var out struct{ N int }
	err := DoJSON(t.Context(), answer(201, `{"n":2,"more":1}`), "PUT", "http://a.test/", []int{1}, &out, "Authorization: Bearer x")
	if err != nil || out.N != 2 || seen != "PUT application/json Bearer x [1]\n" {
		t.Errorf("sent %q, and got %v, %v", seen, out, err)
	}
	if err := DoJSON(t.Context(), answer(204, ""), "GET", "http://a.test/", nil, &out); err != nil {
		t.Errorf("204: %v", err)
	}
	if err := DoJSON(t.Context(), answer(200, "<html>"), "GET", "http://a.test/", nil, &out); err == nil {
		t.Error("a page passed for JSON")
	}
	if err := DoJSON(t.Context(), answer(200, "{}"), "GET", "http://a.test/", nil, nil, "A: b\r\nC: d"); err == nil {
		t.Error("a header line with a line break was sent")
	}
	err = DoJSON(t.Context(), answer(404, strings.Repeat("x", 2*maxErrorBody)), "GET", "http://a.test/", nil, &out)
	if e, ok := errors.AsType[*ResponseError](err); !ok || e.Status != 404 || len(e.Body) != maxErrorBody || string(e.Header.Peek("Why")) != "because" || len(e.Error()) > 300 {
		t.Errorf("404: %.300v", err)
	}
}

func TestRetrier(t *testing.T) {
	for name, c := range map[string]struct {
		status, attempts  int
		retryAfter        string
		prepare           func(*message.Request)
		deadline, elapsed time.Duration
	}{
		"seconds":          {status: 429, retryAfter: "2", attempts: 3, elapsed: 4 * time.Second},
		"a date":           {status: 503, retryAfter: "Sat, 01 Jan 2000 00:00:05 GMT", attempts: 3, elapsed: 5 * time.Second},
		"over MaxWait":     {status: 503, retryAfter: "99999999999999999999", attempts: 1},
		"the deadline":     {status: 502, retryAfter: "2", deadline: 3 * time.Second, attempts: 2, elapsed: 2 * time.Second},
		"its own timeout":  {status: 504, retryAfter: "2", prepare: func(r *message.Request) { r.SetTimeout(3 * time.Second) }, attempts: 2, elapsed: 2 * time.Second},
		"no usable advice": {status: 503, retryAfter: "soon", attempts: 3, elapsed: -1},
		"another status":   {status: 500, attempts: 1},
		"POST":             {status: 503, prepare: func(r *message.Request) { r.Header.SetMethod("POST") }, attempts: 1},
		"a stream":         {status: 503, prepare: func(r *message.Request) { r.SetBodyStream(strings.NewReader("x"), 1) }, attempts: 1},
		"POST with a key": {status: 503, retryAfter: "0", attempts: 3, prepare: func(r *message.Request) {
			r.Header.SetMethod("POST")
			r.Header.Set("Idempotency-Key", "1")
		}},
	} {
		synctest.Test(t, func(t *testing.T) {
			attempts, start := 0, time.Now()
			retrier := Retrier{Client: doerFunc(func(_ *message.Request, resp *message.Response) {
				attempts++
				resp.SetStatusCode(c.status)
				resp.Header.Set("Retry-After", c.retryAfter)
			})}
			var req message.Request
			var resp message.Response
			if c.prepare != nil {
				c.prepare(&req)
			}
			ctx, cancel := context.WithTimeout(t.Context(), cmp.Or(c.deadline, time.Hour))
			defer cancel()
			timeout := req.GetTimeOut()
			err, elapsed := retrier.DoContext(ctx, &req, &resp), time.Since(start)
			inTime := elapsed == c.elapsed || c.elapsed < 0 && elapsed >= 300*time.Millisecond && elapsed <= 600*time.Millisecond
			if err != nil || resp.StatusCode() != c.status || attempts != c.attempts || !inTime || req.GetTimeOut() != timeout {
				t.Errorf("%s: %d attempts in %v gave %d, %v", name, attempts, elapsed, resp.StatusCode(), err)
			}
		})
	}
}

func TestRetrierStopsWaitingWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	retrier := Retrier{MaxWait: 2 * time.Hour, Client: doerFunc(func(_ *message.Request, resp *message.Response) {
		resp.SetStatusCode(503)
		resp.Header.Set("Retry-After", "3600")
		cancel()
	})}
	if err := retrier.DoContext(ctx, new(message.Request), nil); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
