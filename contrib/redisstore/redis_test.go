//go:build conformance

package redisstore_test

import (
	"bytes"
	"log/slog"
	"net"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
	"github.com/brisk/brisk/contrib/redisstore"
	"github.com/brisk/brisk/internal/dev/storetest"
	"github.com/brisk/brisk/internal/dev/testwait"
	"github.com/brisk/brisk/middleware"
)

const patience = 30 * time.Second

// A redisServer is a redis-server of the test's own, on loopback. It keeps its data over a restart.
type redisServer struct {
	t    *testing.T
	port string
	dir  string
	cmd  *exec.Cmd
}

func startRedis(t *testing.T) *redisServer {
	ln := listen(t)
	r := &redisServer{t: t, port: strconv.Itoa(ln.Addr().(*net.TCPAddr).Port), dir: t.TempDir()}
	ln.Close()
	t.Cleanup(r.kill)
	r.start()
	return r
}

func listen(t *testing.T) net.Listener {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return ln
}

func (r *redisServer) start() {
	cmd := exec.Command("redis-server", "--bind", "127.0.0.1", "--port", r.port, "--dir", r.dir, "--save", "", "--appendonly", "yes")
	if err := cmd.Start(); err != nil {
		r.t.Fatalf("these tests need redis-server: %v", err)
	}
	r.cmd = cmd
	client := r.client()
	testwait.Until(r.t, "Redis answers", func() bool { return client.Exists(r.t.Context(), "any").Err() == nil })
}

func (r *redisServer) kill() {
	if r.cmd != nil {
		_ = r.cmd.Process.Kill()
		_ = r.cmd.Wait() // reports the kill
		r.cmd = nil
	}
}

func (r *redisServer) client() *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + r.port, ReadTimeout: patience, MaxRetries: -1, DialerRetries: 1})
	r.t.Cleanup(func() { client.Close() })
	return client
}

func (r *redisServer) store() middleware.Store {
	return redisstore.New(r.client(), redisstore.Config{})
}

func TestRedisStore(t *testing.T) { storetest.Run(t, startRedis(t).store()) }

func TestEveryKeyHasThePrefixAndExpires(t *testing.T) {
	client := startRedis(t).client()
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
	r := startRedis(t)
	var passed, refused atomic.Int32
	var clients sync.WaitGroup
	for range 2 {
		limit := middleware.RateLimit(middleware.RateLimitConfig{Limit: 100, Window: time.Hour, Store: r.store()})
		server, ln := &brisk.Server{Handler: limit(func(*brisk.RequestCtx) { passed.Add(1) })}, listen(t)
		go server.Serve(ln)
		defer server.Shutdown()
		for range 8 {
			clients.Go(func() {
				for range 25 {
					if status, _, _ := brisk.GetTimeout(nil, "http://"+ln.Addr().String(), patience); status == brisk.StatusTooManyRequests {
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
	r, quiet := startRedis(t), slog.New(slog.DiscardHandler)
	store := r.store()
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

	r.kill()
	expect(brisktest.Get(t, strict, "/"), 503, "Service Unavailable")
	expect(brisktest.Get(t, lenient, "/"), 200, "hello")
	expect(brisktest.Get(t, site, "/", cookie), 503, "Service Unavailable")
	expect(brisktest.Get(t, site, "/login"), 503, "Service Unavailable")

	r.start()
	testwait.Until(t, "the client has reconnected", func() bool { return brisktest.Get(t, site, "/", cookie).StatusCode() != 503 })
	expect(brisktest.Get(t, site, "/", cookie), 200, "ada")
	expect(brisktest.Get(t, strict, "/"), 429, "Too Many Requests")
	expect(brisktest.Get(t, site, "/login"), 200, "ada")
}
