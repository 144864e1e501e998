package cache

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/brisk/brisk"
)

const fresh = "Cache-Control: max-age=60"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// A site is a Cache around a handler, called without a server so that synctest's clock applies.
type site struct {
	*Cache
	t       testing.TB
	handler brisk.RequestHandler
	calls   atomic.Int32
}

// newSite starts each body as the number of the call that made it.
func newSite(t testing.TB, config Config, origin brisk.RequestHandler) *site {
	if config.MaxBytes == 0 {
		config.MaxBytes = 1 << 20
	}
	c, err := New(config)
	must(t, err)
	s := &site{Cache: c, t: t}
	s.handler = c.Wrap(func(ctx *brisk.RequestCtx) {
		fmt.Fprint(ctx, s.calls.Add(1))
		origin(ctx)
	})
	t.Cleanup(func() {
		c.Close()
		equal(t, "URLs with a fetch at the end", len(c.pending), 0)
		equal(t, "bytes in flight at the end", c.inFlight.Load(), 0)
	})
	return s
}

// sending returns a handler that adds the given lines to the header.
func sending(lines ...string) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) {
		for _, line := range lines {
			name, value, _ := strings.Cut(line, ": ")
			ctx.Response.Header.Add(name, value)
		}
	}
}

func newCtx(method, target string, lines ...string) *brisk.RequestCtx {
	var req brisk.Request
	req.Header.SetMethod(method)
	req.Header.SetRequestURI(target)
	req.Header.SetHost("example.test")
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		req.Header.Add(name, value)
	}
	ctx := new(brisk.RequestCtx)
	ctx.Init(&req, nil, nil)
	return ctx
}

type reply struct {
	*brisk.Response
	t testing.TB
}

// serve returns the response, whose body may still be a stream.
func (s *site) serve(ctx *brisk.RequestCtx) reply {
	s.handler(ctx)
	return reply{&ctx.Response, s.t}
}

func (s *site) get(target string, lines ...string) reply {
	return s.serve(newCtx("GET", target, lines...))
}

func (r reply) is(status int, body string) reply {
	r.t.Helper()
	if got := string(r.Body()); r.StatusCode() != status || got != body {
		r.t.Errorf("got %d %.80q, want %d %.80q", r.StatusCode(), got, status, body)
	}
	return r
}

func (r reply) has(name, value string) reply {
	r.t.Helper()
	var values []string
	for _, v := range r.Header.PeekAll(name) {
		values = append(values, string(v))
	}
	equal(r.t, name, strings.Join(values, "|"), value)
	return r
}

func (r reply) was(result *result) reply {
	r.t.Helper()
	return r.has("Cache-Status", string(result.status))
}
