package middleware_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
)

func TestRetryAfterIsWhenTheWindowEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := middleware.RateLimit(middleware.RateLimitConfig{Limit: 2})(sayOK)
		call(t, h, "GET /").says("ok").has("X-Ratelimit-Limit", "2").has("X-Ratelimit-Remaining", "1")
		time.Sleep(20500 * time.Millisecond)
		call(t, h, "GET /").says("ok").has("X-Ratelimit-Remaining", "0")
		call(t, h, "GET /").status(429).has("Retry-After", "40").has("X-Ratelimit-Remaining", "0")
		time.Sleep(39 * time.Second)
		call(t, h, "GET /").status(429).has("Retry-After", "1")
		time.Sleep(time.Second)
		call(t, h, "GET /").says("ok")
	})
}

func TestAClientIsAnAddressOrAnIPv6Network(t *testing.T) {
	h := middleware.RateLimit(middleware.RateLimitConfig{Limit: 1, Window: time.Hour})(sayOK)
	for _, step := range []struct {
		peer   string
		status int
	}{{"192.0.2.1", 200}, {"192.0.2.2", 200}, {"::ffff:192.0.2.1", 429}, {"2001:db8::1", 200}, {"2001:db8::2", 429}, {"2001:db8:0:1::1", 200}} {
		equal(t, step.peer, call(t, h, "GET /", "Peer: "+step.peer).StatusCode(), step.status)
	}
}

func TestLimitsCountByNameAndKey(t *testing.T) {
	store := newFlakyStore()
	named := func(name string) brisk.RequestHandler {
		key := func(ctx *brisk.RequestCtx) string { return string(ctx.Path()) }
		return middleware.RateLimit(middleware.RateLimitConfig{Limit: 1, Window: time.Hour, Name: name, Store: store, Key: key})(sayOK)
	}
	call(t, named("a"), "GET /one").status(200)
	call(t, named("a"), "GET /one").status(429)
	call(t, named("b"), "GET /one").status(200)
	call(t, named("a"), "GET /secret").status(200)
	equal(t, "the store sees the key", strings.Contains(store.lastKey.Load().(string), "secret"), false)
}

func TestAFailedStoreLetsRequestsThroughOnlyByChoice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log logBook
		config := middleware.RateLimitConfig{Limit: 1, Store: &flakyStore{writesFail: true}, Logger: log.logger()}
		strict := middleware.RateLimit(config)(sayOK)
		for range 3 {
			call(t, strict, "GET /").status(503)
		}
		equal(t, "lines in one second", strings.Count(log.String(), errDown.Error()), 1)
		time.Sleep(time.Second)
		call(t, strict, "GET /").status(503)
		log.has(t, "suppressed=2")

		config.AllowOnStoreError = true
		call(t, middleware.RateLimit(config)(sayOK), "GET /").says("ok")
		equal(t, "lines", strings.Count(log.String(), errDown.Error()), 3)
	})
}
