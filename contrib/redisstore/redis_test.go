//go:build conformance

package redisstore_test

import (
	"bytes"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
	"github.com/brisk/brisk/contrib/internal/redistest"
	"github.com/brisk/brisk/contrib/redisstore"
	"github.com/brisk/brisk/internal/dev/storetest"
	"github.com/brisk/brisk/internal/dev/testwait"
	"github.com/brisk/brisk/middleware"
)

func storeOn(r *redistest.Server) middleware.Store {
	return redisstore.New(r.Client(), redisstore.Config{})
}

func TestRedisStore(t *testing.T) { storetest.Run(t, storeOn(redistest.New(t))) }

func TestEveryKeyHasThePrefixAndExpires(t *testing.T) {
	client := redistest.New(t).Client()
	store := redisstore.New(client, redisstore.Config{Prefix: "shop:"})
	_, _, _ = store.Increment("count", time.Hour)
	_, _ = store.CompareAndSwap("value", nil, []byte("a"), time.Hour)
	for _, key := range []string{"shop:count", "shop:value"} {
		if ttl, err := client.TTL(t.Context(), key).Result(); ttl <= 0 {
			t.Errorf("%s expires in %v: %v", key, ttl, err)
		}
	}
}

func TestALimitOf100LetsExactly100ThroughTwoServers(t *testing.T) {
	r := redistest.New(t)
	var passed, refused atomic.Int32
	var clients sync.WaitGroup
	for range 2 {
		limit := middleware.RateLimit(middleware.RateLimitConfig{Limit: 100, Window: time.Hour, Store: storeOn(r)})
		server, ln := &brisk.Server{Handler: limit(func(*brisk.RequestCtx) { passed.Add(1) })}, redistest.Listen(t)
		go server.Serve(ln)
		defer server.Shutdown()
		for range 8 {
			clients.Go(func() {
				for range 25 {
					if status, _, _ := brisk.GetTimeout(nil, "http://"+ln.Addr().String(), redistest.Patience); status == brisk.StatusTooManyRequests {
						refused.Add(1)
					}
				}
			})
		}
	}
	if clients.Wait(); passed.Load() != 100 || refused.Load() != 300 {
		t.Errorf("%d passed and %d were refused", passed.Load(), refused.Load())
	}
}

func TestRedisGoesAwayAndComesBack(t *testing.T) {
	r, quiet := redistest.New(t), slog.New(slog.DiscardHandler)
	store := storeOn(r)
	greet := func(ctx *brisk.RequestCtx) { ctx.SetBodyString("hello") }
	strict := middleware.RateLimit(middleware.RateLimitConfig{Limit: 1, Window: time.Hour, Store: store, Logger: quiet})(greet)
	lenient := middleware.RateLimit(middleware.RateLimitConfig{Limit: 1, Store: store, Logger: quiet, AllowOnStoreError: true})(greet)
	site := middleware.Sessions(middleware.SessionsConfig{Store: store, Cookie: "id", Logger: quiet})(func(ctx *brisk.RequestCtx) {
		if string(ctx.Path()) == "/login" {
			middleware.SessionOf(ctx).Set("user", "ada")
		}
		ctx.SetBodyString(middleware.SessionOf(ctx).Get("user"))
	})
	expect := func(resp *brisk.Response, status int, body string) {
		t.Helper()
		if resp.StatusCode() != status || string(resp.Body()) != body {
			t.Fatalf("got %d %q, want %d %q", resp.StatusCode(), resp.Body(), status, body)
		}
	}
	id, _, _ := bytes.Cut(brisktest.Get(t, site, "/login").Header.PeekCookie("id"), []byte(";"))
	cookie := "Cookie: " + string(id)
	expect(brisktest.Get(t, strict, "/"), 200, "hello")

	r.Kill()
	expect(brisktest.Get(t, strict, "/"), 503, "Service Unavailable")
	expect(brisktest.Get(t, lenient, "/"), 200, "hello")
	expect(brisktest.Get(t, site, "/", cookie), 503, "Service Unavailable")
	expect(brisktest.Get(t, site, "/login"), 503, "Service Unavailable")

	r.Start()
	testwait.Until(t, "the client has reconnected", func() bool { return brisktest.Get(t, site, "/", cookie).StatusCode() != 503 })
	expect(brisktest.Get(t, site, "/", cookie), 200, "ada")
	expect(brisktest.Get(t, strict, "/"), 429, "Too Many Requests")
	expect(brisktest.Get(t, site, "/login"), 200, "ada")
}
