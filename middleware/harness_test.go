package middleware_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
)

func sayOK(ctx *brisk.RequestCtx) { ctx.SetBodyString("ok") }

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

type reply struct {
	*brisk.Response
	t testing.TB
}

// call runs h for a request such as "GET /", from 192.0.2.1 unless a field "Peer" says otherwise.
// Field names keep their case, as on a Server with DisableHeaderNamesNormalizing.
func call(t testing.TB, h brisk.RequestHandler, line string, fields ...string) reply {
	var req brisk.Request
	method, target, _ := strings.Cut(line, " ")
	req.Header.DisableNormalizing()
	req.Header.SetMethod(method)
	req.SetRequestURI(target)
	req.Header.SetHost("example.test")
	peer := "192.0.2.1"
	for _, field := range fields {
		if name, value, _ := strings.Cut(field, ": "); name == "Peer" {
			peer = value
		} else {
			req.Header.Add(name, value)
		}
	}
	ctx := new(brisk.RequestCtx)
	ctx.Init(&req, net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(peer), 1000)), nil)
	h(ctx)
	if late := ctx.LastTimeoutErrorResponse(); late != nil {
		return reply{late, t}
	}
	return reply{&ctx.Response, t}
}

func (r reply) status(want int) reply {
	r.t.Helper()
	equal(r.t, "status", r.StatusCode(), want)
	return r
}

func (r reply) says(body string) reply {
	r.t.Helper()
	equal(r.t, "body", string(r.status(200).Body()), body)
	return r
}

func (r reply) field(name string) string { return string(r.Header.Peek(name)) }

func (r reply) has(name, value string) reply {
	r.t.Helper()
	equal(r.t, name, r.field(name), value)
	return r
}

// A logBook is a log that a test can read.
type logBook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logBook) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBook) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *logBook) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func (l *logBook) has(t *testing.T, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(l.String(), fragment) {
			t.Errorf("the log lacks %q:\n%s", fragment, l)
		}
	}
}

var errDown = errors.New("the store is down")

// A flakyStore fails when it is told to, and counts its writes.
type flakyStore struct {
	middleware.Store
	readsFail, writesFail bool
	writes                atomic.Int32
	lastKey               atomic.Value
}

func newFlakyStore() *flakyStore {
	return &flakyStore{Store: middleware.NewMemoryStore(middleware.MemoryStoreConfig{})}
}

func (s *flakyStore) Get(key string) ([]byte, error) {
	if s.readsFail {
		return nil, errDown
	}
	return s.Store.Get(key)
}

func (s *flakyStore) CompareAndSwap(key string, old, value []byte, ttl time.Duration) (bool, error) {
	if s.writesFail {
		return false, errDown
	}
	s.writes.Add(1)
	s.lastKey.Store(key)
	return s.Store.CompareAndSwap(key, old, value, ttl)
}

func (s *flakyStore) Delete(key string) error {
	if s.writesFail {
		return errDown
	}
	return s.Store.Delete(key)
}

func (s *flakyStore) Increment(key string, ttl time.Duration) (int64, time.Duration, error) {
	if s.writesFail {
		return 0, 0, errDown
	}
	s.lastKey.Store(key)
	return s.Store.Increment(key, ttl)
}

func panicOf(f func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	f()
	return
}
