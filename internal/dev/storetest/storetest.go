// Package storetest is the one test suite of every middleware.Store. It may import middleware and all below it.
package storetest

import (
	"bytes"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
	"github.com/brisk/brisk/internal/dev/testwait"
	"github.com/brisk/brisk/middleware"
)

const (
	long  = time.Hour
	short = 30 * time.Millisecond
)

// Run tests an empty store that has room for entries of 1 KB.
func Run(t *testing.T, store middleware.Store) {
	for name, test := range map[string]func(subject){
		"ValuesComeBackAsTheyWere":       subject.valuesComeBack,
		"ASwapNeedsTheOldValue":          subject.swapNeedsOldValue,
		"EntriesExpire":                  subject.entriesExpire,
		"ASwapSetsANewExpiry":            subject.swapSetsExpiry,
		"ACountKeepsItsFirstExpiry":      subject.countKeepsExpiry,
		"NoConcurrentSwapIsLost":         subject.noSwapIsLost,
		"ALimitOf100LetsExactly100Pass":  subject.limitIsExact,
		"ASessionLastsFromLoginToLogout": subject.sessionLasts,
	} {
		t.Run(name, func(t *testing.T) { test(subject{t, store, name}) })
	}
}

// A subject is a store in one test, which has a key of its own.
type subject struct {
	t     *testing.T
	store middleware.Store
	key   string
}

func (s subject) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s subject) get() []byte {
	s.t.Helper()
	value, err := s.store.Get(s.key)
	s.check(err)
	return value
}

func (s subject) expect(want []byte) {
	s.t.Helper()
	if got := s.get(); !bytes.Equal(got, want) || (got == nil) != (want == nil) {
		s.t.Fatalf("the store has %q, want %q", got, want)
	}
}

func (s subject) swap(old, value []byte, ttl time.Duration, want bool) {
	s.t.Helper()
	swapped, err := s.store.CompareAndSwap(s.key, old, value, ttl)
	s.check(err)
	if swapped != want {
		s.t.Fatalf("swapping %q for %q reports %t", old, value, swapped)
	}
}

func (s subject) valuesComeBack() {
	s.key += "\x00\r\n {é}"
	s.expect(nil)
	want := make([]byte, 512)
	for i := range want {
		want[i] = byte(i)
	}
	given := bytes.Clone(want)
	s.swap(nil, given, long, true)
	clear(given)
	clear(s.get())
	s.expect(want)
	s.check(s.store.Delete(s.key))
	s.expect(nil)
	s.check(s.store.Delete(s.key))
}

func (s subject) swapNeedsOldValue() {
	a, b := []byte("a"), []byte("b")
	s.swap(a, b, long, false)
	s.expect(nil)
	s.swap(nil, a, long, true)
	s.swap(nil, b, long, false)
	s.swap(b, b, long, false)
	s.expect(a)
	s.swap(a, b, long, true)
	s.expect(b)
}

func (s subject) entriesExpire() {
	a := []byte("a")
	s.swap(nil, a, short, true)
	testwait.Until(s.t, "the value has expired", func() bool { return s.get() == nil })
	s.swap(a, a, long, false)
	s.swap(nil, a, time.Nanosecond, true)
	testwait.Until(s.t, "the briefest value has expired", func() bool { return s.get() == nil })
}

func (s subject) swapSetsExpiry() {
	a := []byte("a")
	s.swap(nil, a, long, true)
	s.swap(a, a, short, true)
	testwait.Until(s.t, "the value has expired", func() bool { return s.get() == nil })
}

func (s subject) countKeepsExpiry() {
	for i, ttl := range []time.Duration{long, 2 * long, short} {
		count, left, err := s.store.Increment(s.key, ttl)
		s.check(err)
		if count != int64(i+1) || left > long || left < long/2 {
			s.t.Fatalf("increment %d gives %d with %v left", i+1, count, left)
		}
	}
	starts := 0
	testwait.Until(s.t, "a count has started again", func() bool {
		count, _, err := s.store.Increment(s.key+" brief", short)
		s.check(err)
		if count == 1 {
			starts++
		}
		return starts == 2
	})
}

// together calls f 400 times from 8 goroutines.
func together(f func()) {
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 50 {
				f()
			}
		})
	}
	group.Wait()
}

func (s subject) noSwapIsLost() {
	together(func() {
		for swapped := false; !swapped; {
			old, err := s.store.Get(s.key)
			if n, _ := strconv.Atoi(string(old)); err == nil {
				swapped, err = s.store.CompareAndSwap(s.key, old, []byte(strconv.Itoa(n+1)), long)
			}
			if err != nil {
				s.t.Error(err)
				return
			}
		}
	})
	s.expect([]byte("400"))
}

func (s subject) limitIsExact() {
	var passed, refused atomic.Int32
	limit := middleware.RateLimit(middleware.RateLimitConfig{Limit: 100, Window: long, Store: s.store})
	h := limit(func(*brisk.RequestCtx) { passed.Add(1) })
	together(func() {
		var ctx brisk.RequestCtx
		h(&ctx)
		if ctx.Response.StatusCode() == brisk.StatusTooManyRequests {
			refused.Add(1)
		}
	})
	if passed.Load() != 100 || refused.Load() != 300 {
		s.t.Errorf("%d passed and %d were refused", passed.Load(), refused.Load())
	}
}

func (s subject) sessionLasts() {
	h := middleware.Sessions(middleware.SessionsConfig{Store: s.store, Cookie: "id"})(func(ctx *brisk.RequestCtx) {
		session := middleware.SessionOf(ctx)
		switch string(ctx.Path()) {
		case "/login":
			session.Set("user", "ada")
		case "/logout":
			session.Destroy()
		}
		ctx.SetBodyString(session.Get("user"))
	})
	cookie, _, _ := bytes.Cut(brisktest.Get(s.t, h, "/login").Header.PeekCookie("id"), []byte(";"))
	for _, step := range [][2]string{{"/", "ada"}, {"/logout", ""}, {"/", ""}} {
		resp := brisktest.Get(s.t, h, step[0], "Cookie: "+string(cookie))
		if resp.StatusCode() != brisk.StatusOK || string(resp.Body()) != step[1] {
			s.t.Fatalf("%s gets %d %q, want %q", step[0], resp.StatusCode(), resp.Body(), step[1])
		}
	}
}
