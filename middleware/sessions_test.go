package middleware_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
)

// A visitor keeps a cookie, as a browser does.
type visitor struct {
	t        *testing.T
	sessions middleware.Middleware
	cookie   string
}

func newVisitor(t *testing.T, config middleware.SessionsConfig) *visitor {
	return &visitor{t: t, sessions: middleware.Sessions(config)}
}

func (v *visitor) do(f func(*middleware.Session)) reply {
	return v.handle(func(ctx *brisk.RequestCtx) { f(middleware.SessionOf(ctx)) })
}

func (v *visitor) handle(h brisk.RequestHandler) reply {
	r := call(v.t, v.sessions(h), "GET /", "Cookie: "+v.cookie)
	if cookie, _, _ := strings.Cut(r.field("Set-Cookie"), ";"); cookie != "" {
		v.cookie = cookie
	}
	return r
}

func (v *visitor) set(key, value string) reply {
	return v.do(func(s *middleware.Session) { s.Set(key, value) })
}

func (v *visitor) get(key string) reply {
	return v.handle(func(ctx *brisk.RequestCtx) { ctx.SetBodyString(middleware.SessionOf(ctx).Get(key)) })
}

func TestASessionStartsWithItsFirstValue(t *testing.T) {
	store := newFlakyStore()
	v := newVisitor(t, middleware.SessionsConfig{Store: store})
	v.get("user").says("").has("Set-Cookie", "").has("Vary", "Cookie")
	equal(t, "writes", store.writes.Load(), 0)

	v.set("user", "ada\x00").has("Set-Cookie", v.cookie+"; max-age=86400; path=/; HttpOnly; secure; SameSite=Lax").has("Cache-Control", "no-store")
	name, id, _ := strings.Cut(v.cookie, "=")
	equal(t, "the cookie", fmt.Sprint(name, len(id)), "__Host-session43")
	equal(t, "the store sees the id", strings.Contains(store.lastKey.Load().(string), id), false)
	v.get("user").says("ada\x00").has("Set-Cookie", "")
	equal(t, "writes", store.writes.Load(), 1)

	v.do(func(s *middleware.Session) { s.Delete("user") })
	v.get("user").says("")
}

func TestTheSessionIsFoundAmongCookiesOfItsName(t *testing.T) {
	v := newVisitor(t, middleware.SessionsConfig{Cookie: "id"})
	v.set("user", "ada")
	valid, stale := v.cookie, "id="+strings.Repeat("A", 43)+"; "
	for before, user := range map[string]string{
		stale: "ada", strings.Repeat("id=another-program's; ", 9): "ada", strings.Repeat(stale, 3): "ada", strings.Repeat(stale, 4): "",
	} {
		v.cookie = before + valid
		v.get("user").says(user)
	}
}

func TestTheCookieFollowsItsConfig(t *testing.T) {
	v := newVisitor(t, middleware.SessionsConfig{Domain: "example.test", Path: "/app", SameSite: brisk.CookieSameSiteStrictMode, Lifetime: time.Minute})
	v.set("a", "b").has("Set-Cookie", "__Secure-session="+v.cookie[17:]+"; max-age=60; domain=example.test; path=/app; HttpOnly; secure; SameSite=Strict")
	v = newVisitor(t, middleware.SessionsConfig{Insecure: true})
	v.set("a", "b").has("Set-Cookie", "session="+v.cookie[8:]+"; max-age=86400; path=/; HttpOnly; SameSite=Lax")
}

func TestOnlyAnIDThatWasIssuedForThisCookieCounts(t *testing.T) {
	store := newFlakyStore()
	v, admin := newVisitor(t, middleware.SessionsConfig{Store: store, Cookie: "a"}), newVisitor(t, middleware.SessionsConfig{Store: store, Cookie: "b"})
	chosen := "a=" + strings.Repeat("x", 43)
	v.cookie = chosen
	v.set("user", "ada")
	equal(t, "the chosen id was adopted", v.cookie == chosen, false)
	admin.cookie = "b" + v.cookie[1:]
	admin.get("user").says("")
}

func TestRenewKeepsTheValuesAndEndsTheOldID(t *testing.T) {
	v := newVisitor(t, middleware.SessionsConfig{})
	v.set("cart", "tea")
	before := *v
	v.do(func(s *middleware.Session) { s.Renew(); s.Set("user", "ada") })
	v.get("cart").says("tea")
	v.get("user").says("ada")
	before.get("cart").says("")
}

func TestDestroyEndsTheSession(t *testing.T) {
	v := newVisitor(t, middleware.SessionsConfig{Cookie: "id"})
	v.set("user", "ada")
	before := *v
	v.do((*middleware.Session).Destroy).has("Set-Cookie", "id=; max-age=0; path=/; HttpOnly; secure; SameSite=Lax")
	before.get("user").says("")

	v.set("user", "ada")
	v.do(func(s *middleware.Session) { s.Destroy(); s.Set("notice", "bye") })
	v.get("notice").says("bye")
	v.get("user").says("")
}

func TestARequestInFlightCannotUndoALogout(t *testing.T) {
	for _, renew := range []bool{false, true} {
		v := newVisitor(t, middleware.SessionsConfig{})
		v.set("user", "ada")
		otherTab := *v
		v.do(func(s *middleware.Session) {
			otherTab.do((*middleware.Session).Destroy)
			if s.Set("page", "2"); renew {
				s.Renew()
			}
		}).status(200)
		v.get("user").says("")
		v.get("page").says("")
	}
}

func TestConcurrentChangesAreAllKept(t *testing.T) {
	v := newVisitor(t, middleware.SessionsConfig{})
	v.set("user", "ada")
	const tabs = 20
	var loaded, done sync.WaitGroup
	loaded.Add(tabs)
	for i := range tabs {
		done.Go(func() {
			v.do(func(s *middleware.Session) {
				loaded.Done()
				loaded.Wait()
				s.Set(fmt.Sprint(i), "kept")
			})
		})
	}
	done.Wait()
	for i := range tabs {
		v.get(fmt.Sprint(i)).says("kept")
	}
}

func TestSessionsEndWhenIdleAndWhenOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := newVisitor(t, middleware.SessionsConfig{IdleTimeout: 10 * time.Minute, Lifetime: time.Hour})
		v.set("user", "ada")
		time.Sleep(10 * time.Minute)
		v.get("user").says("")

		v.set("user", "ada")
		for i := range 7 {
			time.Sleep(9 * time.Minute)
			if i == 0 {
				v.do((*middleware.Session).Renew)
			}
			v.get("user").says("ada")
		}
		time.Sleep(6 * time.Minute)
		v.get("user").says("")
	})
}

func TestAFailedStoreIsNoEmptySession(t *testing.T) {
	var log logBook
	store := newFlakyStore()
	v := newVisitor(t, middleware.SessionsConfig{Store: store, Logger: log.logger()})
	v.set("user", "ada")
	store.readsFail = true
	v.do(func(*middleware.Session) { t.Error("the handler ran") }).status(503).has("Set-Cookie", "")
	log.has(t, errDown.Error())

	store.readsFail, store.writesFail = false, true
	v.set("user", "bob").status(503)
	v.do((*middleware.Session).Renew).status(503).has("Set-Cookie", "")
	v.do((*middleware.Session).Destroy).status(503).has("Set-Cookie", "")
	store.writesFail = false
	v.set("large", strings.Repeat("x", 64<<10)).status(500)
	v.get("user").says("ada")
}

func TestARecordOfAnotherVersionIsLoggedAndLeftAlone(t *testing.T) {
	var log logBook
	store := newFlakyStore()
	v := newVisitor(t, middleware.SessionsConfig{Store: store, Logger: log.logger()})
	v.set("user", "ada")
	key := store.lastKey.Load().(string)
	old, _ := store.Get(key)
	_, _ = store.CompareAndSwap(key, old, []byte("\x02new"), time.Hour)
	v.get("user").says("")
	log.has(t, "has version 2")
	v.set("user", "bob").status(200)
	kept, _ := store.Get(key)
	equal(t, "the record", string(kept), "\x02new")
}

func TestAHandlerThatTimesOutChangesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := newVisitor(t, middleware.SessionsConfig{})
		v.set("user", "ada")
		slow := func(ctx *brisk.RequestCtx) {
			middleware.SessionOf(ctx).Set("user", "bob")
			time.Sleep(2 * time.Second)
		}
		v.handle(brisk.TimeoutHandler(slow, time.Second, "late")).status(408)
		call(t, brisk.TimeoutHandler(v.sessions(slow), time.Second, "late"), "GET /", "Cookie: "+v.cookie).status(408)
		time.Sleep(time.Minute)
		v.get("user").says("ada")
	})
}
