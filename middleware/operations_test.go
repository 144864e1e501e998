package middleware_test

import (
	"bufio"
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
	"github.com/brisk/brisk/middleware"
	"github.com/brisk/brisk/router"
)

func TestARequestsOwnIDCountsOnlyIfTrustedAndTame(t *testing.T) {
	sayID := func(ctx *brisk.RequestCtx) {
		equal(t, "the request's field", string(ctx.Request.Header.Peek("X-Request-Id")), middleware.RequestIDOf(ctx))
		ctx.SetBodyString(middleware.RequestIDOf(ctx))
	}
	trusting := middleware.RequestID(middleware.RequestIDConfig{TrustIncoming: true})(sayID)
	call(t, trusting, "GET /", "x-request-id: abc-1").says("abc-1").has("X-Request-Id", "abc-1")

	seen := map[string]bool{}
	for _, r := range []reply{
		call(t, middleware.RequestID(middleware.RequestIDConfig{})(sayID), "GET /", "X-Request-Id: abc-1"),
		call(t, trusting, "GET /"),
		call(t, trusting, "GET /", `X-Request-Id: a "b"`),
		call(t, trusting, "GET /", "X-Request-Id: "+strings.Repeat("a", 129)),
	} {
		id := r.field("X-Request-Id")
		equal(t, "a new id of 32 digits", len(id) == 32 && !seen[id], true)
		seen[id] = true
		r.says(id)
	}
}

func TestTheAccessLogHasTheWholeRequest(t *testing.T) {
	var log logBook
	r := router.New()
	r.Handle("GET /users/{id}", func(ctx *brisk.RequestCtx) {
		ctx.SetBodyStreamWriter(func(w *bufio.Writer) { w.Write(make([]byte, 100_000)) })
	})
	h := middleware.Wrap(r.Serve, middleware.AccessLog(middleware.AccessLogConfig{
		Logger: log.logger(),
		Attrs: func(ctx *brisk.RequestCtx) []slog.Attr {
			return []slog.Attr{slog.String("agent", string(ctx.UserAgent()))}
		},
		Skip: func(o *brisk.Outcome) bool { return o.Status == 404 },
	}), middleware.RequestID(middleware.RequestIDConfig{TrustIncoming: true}))
	brisktest.Get(t, h, "/users/7?token=secret", "X-Request-Id: abc", `User-Agent: a" status=1`)
	brisktest.Get(t, h, "/skipped")
	log.has(t, "level=INFO msg=request method=GET path=/users/7 proto=HTTP/1.1 status=200 bytes=100000 duration=",
		` route="GET /users/{id}" request_id=abc host=example.test user_agent="a\" status=1" agent="a\" status=1"`)
	equal(t, "lines", strings.Count(log.String(), "\n"), 1)
	equal(t, "the query is logged", strings.Contains(log.String(), "secret"), false)
}

func TestTheAccessLogHasRejectionsAndPanics(t *testing.T) {
	var log logBook
	server := &brisk.Server{MaxRequestBodySize: 1, Slog: slog.New(slog.DiscardHandler)}
	config := middleware.AccessLogConfig{Logger: log.logger(), Server: server, Query: true}
	server.Handler = middleware.AccessLog(config)(func(*brisk.RequestCtx) { panic("on purpose") })
	for _, body := range []string{"too long", ""} {
		var req brisk.Request
		req.Header.SetMethod("PUT")
		req.SetRequestURI("/a?b")
		req.SetBodyString(body)
		brisktest.Do(t, server, &req)
	}
	log.has(t, "level=WARN msg=request method=PUT path=/a proto=HTTP/1.1 status=413", "query=b rejected=true error=",
		"level=ERROR msg=request method=PUT path=/a proto=HTTP/1.1 status=500", "on purpose")
}

func TestReadinessFollowsItsCheckAndDraining(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log logBook
		draining, hangs := make(chan struct{}), false
		h := middleware.Health(middleware.HealthConfig{Draining: draining, Logger: log.logger(), Timeout: time.Second,
			Ready: func(ctx context.Context) error {
				if hangs {
					<-ctx.Done()
				}
				return ctx.Err()
			},
		})(sayOK)
		call(t, h, "GET /readyz").says("ok\n").has("Cache-Control", "no-store")
		call(t, h, "GET /other").says("ok")
		call(t, h, "POST /readyz").says("ok")
		hangs = true
		call(t, h, "GET /readyz").status(503)
		log.has(t, "deadline exceeded")
		hangs = false
		close(draining)
		call(t, h, "HEAD /readyz").status(503)
		call(t, h, "GET /livez").says("ok\n")
	})
}
