package cache

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/router"
)

// The clock of synctest starts on 1 January 2000.
const (
	tenHoursAgo = "Fri, 31 Dec 1999 14:00:00 GMT"
	inAMinute   = "Sat, 01 Jan 2000 00:01:00 GMT"
)

func inBubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func TestNewRefusesSettingsThatCannotWork(t *testing.T) {
	for _, config := range []Config{{}, {MaxBytes: 256}, {MaxBytes: 1 << 20, MaxObjectBytes: 1 << 20}, {MaxBytes: 1 << 20, MaxObjectBytes: -1}, {MaxBytes: 1 << 20, MaxWait: -1}} {
		if _, err := New(config); err == nil {
			t.Errorf("%+v was accepted", config)
		}
	}
}

func TestAResponseIsFreshForItsLifetime(t *testing.T) {
	for header, seconds := range map[string]time.Duration{
		fresh:                  60,
		fresh + "|Age: 20":     40,
		fresh + ", s-maxage=5": 5,
		fresh + "|CDN-Cache-Control: max-age=600":              600,
		fresh + "|CDN-Cache-Control: MAX-AGE=600":              60,
		"Cache-Control: no-store|CDN-Cache-Control: max-age=9": 9,
		"Expires: " + inAMinute:                                60,
		"Last-Modified: " + tenHoursAgo:                        3600,
		"Last-Modified: Mon, 01 Jan 1990 00:00:00 GMT":         86400,
	} {
		inBubble(t, header, func(t *testing.T) {
			s := newSite(t, Config{}, sending(strings.Split(header, "|")...))
			s.get("/").is(200, "1").was(missedStored)
			time.Sleep(seconds*time.Second - 1)
			s.get("/").is(200, "1").was(hit)
			time.Sleep(time.Nanosecond)
			s.get("/").is(200, "2")
		})
	}
}

func TestAHitHasTheStoredHeaderAndItsAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, Config{}, sending(fresh, "Age: 7", "Link: a", "Link: b", "Connection: X-Hop", "X-Hop: 1", "Cache-Status: inner; hit"))
		s.get("/")
		time.Sleep(3 * time.Second)
		s.get("/").has("Age", "10").has("Link", "a|b").has("X-Hop", "").has("Date", "Sat, 01 Jan 2000 00:00:00 GMT").
			has("Cache-Status", "inner; hit|brisk; hit")
		s.serve(newCtx("HEAD", "/")).has("Age", "10")
		s.serve(newCtx("HEAD", "/other")).has("Cache-Status", "inner; hit|brisk; fwd=miss")
		s.get("/other").is(200, "3")
	})
}

func TestNothingPrivateIsShared(t *testing.T) {
	const guessed = "Last-Modified: " + tenHoursAgo
	for _, c := range []struct {
		response, first, second string
		shared                  bool
	}{
		{response: fresh + ", private"},
		{response: fresh + `, private="X-User"`},
		{response: "Cache-Control: private; max-age=60|" + guessed},
		{response: fresh + `, x="open, private`},
		{response: fresh + "|Cache-Control: No-Store"},
		{response: fresh + ", public|Set-Cookie: a=b"},
		{response: "Cache-Control: private|CDN-Cache-Control: max-age=60"},
		{response: fresh + "|CDN-Cache-Control: no-store"},
		{response: fresh + "|Vary: *"},
		{response: fresh + "|Trailer: Sum"},
		{response: fresh + "|Content-Type: text/event-stream"},
		{response: fresh + "|Age: old"},
		{response: fresh + "|Age: 0|Age: 7200"},
		{response: fresh + "|Age: 0, 7200", shared: true},
		{response: fresh, first: "Cache-Control: no-store"},
		{response: fresh, first: "Authorization: a"},
		{response: fresh, second: "Authorization: a"},
		{response: fresh + ", must-revalidate", first: "authorization: a"},
		{response: guessed, first: "Cookie: a=b"},
		{response: guessed, second: "Cookie: a=b"},
		{response: fresh + "|Vary: Cookie", first: "Cookie: a=b", second: "Cookie: a=c"},
		{response: fresh + "|Vary: Cookie", first: "Cookie: a=b", second: "Cookie: a=b", shared: true},
		{response: fresh, first: "Cookie: a=b", shared: true},
		{response: fresh + ", public", first: "Authorization: a", shared: true},
		{response: "Cache-Control: s-maxage=60", first: "Authorization: a", second: "Authorization: b", shared: true},
	} {
		s := newSite(t, Config{}, sending(strings.Split(c.response, "|")...))
		s.get("/", c.first)
		equal(t, fmt.Sprintf("%+v is shared", c), string(s.get("/", c.second).Body()) == "1", c.shared)
	}
}

func TestOneClientCannotChooseWhatOthersGet(t *testing.T) {
	for _, line := range []string{
		"X-Forwarded-Host: evil.test", "X_Forwarded_Host: evil.test", "x-forwarded-proto: ftp", "Forwarded: for=a;host=evil.test",
		"X-Original-URL: /admin", "X-HTTP-Method-Override: HEAD", "Connection: Accept-Language", "Accept_Language: de",
		"Host: example.test:80", "Host: EXAMPLE.test", "Content-Length: 5", "If-Match: \"a\"", "Upgrade: websocket",
		"Origin: https://evil.test", "Accept-Encoding: rare",
	} {
		s := newSite(t, Config{}, sending(fresh, "Vary: Accept-Language", "Access-Control-Allow-Origin: echoed", "Content-Encoding: chosen"))
		s.get("/", line).is(200, "1")
		equal(t, "the answer after "+line, string(s.get("/").Body()), "2")
	}
	s := newSite(t, Config{}, func(ctx *brisk.RequestCtx) {
		sending(fresh, "Vary: X-Tenant")(ctx)
		ctx.Request.Header.Del("X-Tenant")
	})
	s.get("/b", "Host: example.test/a").was(bypassed)
	s.get("/a/b", "X-Tenant: a").is(200, "2")
	s.get("/a/b").is(200, "3")
	s.get("/a/b", "Host: other.test").is(200, "4")
	s.get("/a/b?").is(200, "5")
	s.handler = s.Wrap(func(ctx *brisk.RequestCtx) { ctx.SetBodyString("another handler") })
	s.get("/a/b").is(200, "another handler")
}

func TestClientsBehindABalancerShareResponses(t *testing.T) {
	s := newSite(t, Config{}, sending(fresh))
	for _, client := range []string{"10.0.0.1", "10.0.0.2"} {
		s.get("/", "X-Forwarded-For: "+client, "X-Forwarded-Proto: https", "Forwarded: for="+client+";proto=https", "Connection: close, TE").is(200, "1")
	}
}

func TestVariantsAreKeptApartAndBounded(t *testing.T) {
	s := newSite(t, Config{}, sending(fresh, "Vary: Accept-Encoding", "Vary: x-a"))
	s.get("/", "Accept-Encoding: gzip, br").is(200, "1")
	s.get("/", "Accept-Encoding: gzip, br", "X-A: ").is(200, "2")
	s.get("/", "Accept-Encoding: GZIP", "Accept-Encoding: br").is(200, "1")
	for i := range maxVariants {
		s.get("/", "X-A: "+strconv.Itoa(i))
	}
	s.get("/", "X-A: 0").was(hit)
	s.get("/", "Accept-Encoding: gzip, br").was(missedStored)
}

func TestFieldsOfOuterMiddlewareAreKeptAndNeverStored(t *testing.T) {
	s := newSite(t, Config{}, func(ctx *brisk.RequestCtx) {
		sending(fresh, "X-Frame-Options: inner", "X-Id: "+string(ctx.Request.Header.Peek("X-Id")))(ctx)
	})
	for _, id := range []string{"a", "b"} {
		ctx := newCtx("GET", "/", "X-Id: "+id)
		sending("X-Id: "+id, "Set-Cookie: user="+id, "X-Frame-Options: outer", "Only-"+id+": 1")(ctx)
		s.serve(ctx).is(200, "1").has("X-Id", id).has("Set-Cookie", "user="+id).has("X-Frame-Options", "inner").has("Only-"+id, "1")
		ctx.Response.Header.Set("Cache-Control", "changed afterwards")
	}
	s.get("/").was(hit).has("X-Id", "").has("Set-Cookie", "").has("Only-a", "").has("Cache-Control", "max-age=60")

	ctx := newCtx("GET", "/account")
	ctx.Response.Header.Set("Cache-Control", "private")
	s.serve(ctx).was(missed)
}

// validating answers 304 with the given lines if it is asked about its tag.
func validating(lines ...string) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) {
		if string(ctx.Request.Header.Peek("If-None-Match")) == `"v1"` {
			ctx.NotModified()
			sending(lines...)(ctx)
		} else {
			sending(fresh, `ETag: "v1"`, "Kept: 1", "Updated: 1", "Content-Type: text/css")(ctx)
		}
	}
}

func TestAStaleResponseIsRevalidated(t *testing.T) {
	inBubble(t, "confirmed", func(t *testing.T) {
		s := newSite(t, Config{}, validating("Updated: 2", "Content-Encoding: wrong"))
		s.get("/", `If-None-Match: "v1"`).is(304, "").was(missedStored)
		time.Sleep(time.Minute)
		ctx := newCtx("GET", "/", `If-None-Match: "v0"`)
		s.serve(ctx).is(200, "1").was(revalidated).has("Kept", "1").has("Updated", "2").has("Content-Encoding", "").has("Content-Type", "text/css")
		equal(t, "the request's own condition", string(ctx.Request.Header.Peek("If-None-Match")), `"v0"`)
		s.get("/").is(200, "1").was(hit).has("Updated", "2").has("Age", "0")
		s.get("/", "Cache-Control: no-cache", `If-None-Match: "v1"`).is(304, "").was(revalidated)
		s.get("/", "Cache-Control: max-age=0", "Range: bytes=0-0").is(206, "1").was(revalidated)
	})
	inBubble(t, "with a cookie", func(t *testing.T) {
		s := newSite(t, Config{}, validating("Set-Cookie: a=b"))
		s.get("/")
		time.Sleep(time.Minute)
		s.get("/").is(200, "1").has("Set-Cookie", "a=b")
		s.get("/").is(200, "3").has("Set-Cookie", "")
	})
	inBubble(t, "about another response", func(t *testing.T) {
		s := newSite(t, Config{}, validating(`ETag: "v2"`))
		s.get("/")
		time.Sleep(time.Minute)
		s.get("/").is(200, "3").was(replaced)
	})
}

func TestA304ForCredentialsChangesNothingForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, Config{}, func(ctx *brisk.RequestCtx) {
			ctx.Response.Header.Set("ETag", `"a"`)
			if len(ctx.Request.Header.Peek("Authorization")) > 0 {
				ctx.Response.Header.Set("X-User", "ann")
				ctx.SetStatusCode(304)
			} else {
				ctx.Response.Header.Set("Cache-Control", "public, max-age=1")
			}
		})
		s.get("/")
		time.Sleep(2 * time.Second)
		s.get("/", "Authorization: ann").is(200, "1").has("X-User", "ann")
		s.get("/").has("X-User", "")
	})
}

func TestAClientCannotMakeSMaxageLastThroughAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		status := 200
		s := newSite(t, Config{}, func(ctx *brisk.RequestCtx) {
			ctx.SetStatusCode(status)
			ctx.Response.Header.Set("Cache-Control", "s-maxage=1")
		})
		s.get("/")
		time.Sleep(time.Hour)
		status = 503
		s.get("/", "Cache-Control: stale-if-error=99999").is(503, "2")
	})
}

func TestAPrivateResponseStillAnswersItsClientsCondition(t *testing.T) {
	s := newSite(t, Config{}, sending("Cache-Control: private", `ETag: "v1"`))
	s.get("/", `If-None-Match: "v1"`).is(304, "").has("ETag", `"v1"`)
}

func TestConditionsAndRangesAreAnsweredFromTheStore(t *testing.T) {
	s := newSite(t, Config{}, func(ctx *brisk.RequestCtx) {
		sending(fresh, `ETag: "v1"`, "Last-Modified: "+tenHoursAgo)(ctx)
		ctx.SetBodyString("0123456789")
	})
	s.get("/")
	s.get("/", `If-None-Match: "v0", W/"v1"`).is(304, "").has("ETag", `"v1"`)
	s.get("/", "If-Modified-Since: "+tenHoursAgo).is(304, "")
	s.get("/", "Range: bytes=2-4").is(206, "234").has("Content-Range", "bytes 2-4/10")
	s.get("/", "Range: bytes=-1", `If-Range: "v1"`).is(206, "9")
	s.get("/", "Range: bytes=-1", `If-Range: "v0"`).is(200, "0123456789")
	s.get("/", "Range: bytes=10-").is(416, "").has("Content-Range", "bytes */10").has("Cache-Control", "")
	s.get("/").is(200, "0123456789").has("Content-Range", "")
	s.get("/other", "Cache-Control: only-if-cached").is(504, "")
	equal(t, "calls", s.calls.Load(), 1)
}

func TestStaleWhileRevalidateRefreshesOnceInTheBackground(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, Config{}, func(ctx *brisk.RequestCtx) {
			time.Sleep(time.Second)
			sending(fresh + ", stale-while-revalidate=30")(ctx)
			ctx.SetBodyStream(strings.NewReader(fmt.Sprint(string(ctx.Response.Body()), " ", string(ctx.Method()), " ", router.Param(ctx, "id"))), -1)
		})
		routes := router.New()
		routes.Handle("/{id}", s.handler)
		s.handler = routes.Serve
		s.get("/a").is(200, "1 GET a")
		time.Sleep(time.Minute)
		s.serve(newCtx("HEAD", "/a", "Range: bytes=0-0")).was(hitStale)
		s.get("/a").is(200, "1 GET a").was(hitStale)
		time.Sleep(2 * time.Second)
		s.get("/a").is(200, "2 GET a").was(hit)

		time.Sleep(time.Minute)
		ctx := newCtx("GET", "/a")
		ctx.SetUserValue("tenant", 1)
		s.serve(ctx).is(200, "3 GET a").was(replaced)
		time.Sleep(90 * time.Second)
		s.get("/a").is(200, "4 GET a").was(replaced)
	})
}

func TestCloseCancelsARefreshWhoseResponseIsThenNotStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, Config{}, func(ctx *brisk.RequestCtx) {
			if sending(fresh + ", stale-while-revalidate=30")(ctx); string(ctx.Response.Body()) == "2" {
				<-ctx.Context().Done()
			}
		})
		s.get("/")
		time.Sleep(time.Minute)
		s.get("/").was(hitStale)
		began := time.Now()
		s.Close()
		equal(t, "the wait", time.Since(began), 0)
		s.get("/").is(200, "3")
	})
}

func TestStaleIfErrorCoversAnOutage(t *testing.T) {
	for directives, covers := range map[string]bool{", stale-if-error=30": true, ", s-maxage=60, stale-if-error=30": true, "": false, ", stale-if-error=30, must-revalidate": false} {
		inBubble(t, directives, func(t *testing.T) {
			s := newSite(t, Config{}, func(ctx *brisk.RequestCtx) {
				if sending(fresh + directives)(ctx); string(ctx.Response.Body()) != "1" {
					ctx.Error("down", 503)
					sending("Retry-After: 1")(ctx)
				}
			})
			s.get("/")
			time.Sleep(89 * time.Second)
			if covers {
				s.get("/").is(200, "1").was(staleOnError).has("Retry-After", "")
				time.Sleep(time.Second)
			}
			s.get("/").is(503, "down")
		})
	}
}

func TestAnUnsafeRequestThatSucceedsInvalidates(t *testing.T) {
	s := newSite(t, Config{}, func(ctx *brisk.RequestCtx) {
		sending(fresh, "Location: ../list?page=1", "Content-Location: http://other.test/kept")(ctx)
		if ctx.IsPut() {
			ctx.SetStatusCode(403)
		}
	})
	for _, target := range []string{"/items/1", "/list?page=1", "/kept"} {
		s.get(target)
	}
	s.get("/kept", "Host: other.test")
	s.serve(newCtx("PUT", "/items/1")).was(otherMethod)
	s.serve(newCtx("OPTIONS", "/items/1"))
	s.get("/items/1").was(hit)
	s.Wrap(sending())(newCtx("DELETE", "/items/1"))
	s.get("/items/1").was(missedStored)
	s.serve(newCtx("POST", "http://example.test/items/1"))
	s.get("/items/1").was(missedStored)
	s.get("/list?page=1").was(missedStored)
	s.get("/kept").was(hit)
	s.get("/kept", "Host: other.test").was(hit)
}

func TestPurges(t *testing.T) {
	s := newSite(t, Config{}, sending(fresh))
	stored := func() (list string) {
		for _, target := range []string{"/", "/a", "/a?b", "/ab"} {
			if strings.HasSuffix(string(s.get(target).Header.Peek("Cache-Status")), "hit") {
				list += target + " "
			}
		}
		return list
	}
	stored()
	for _, c := range []struct {
		purge     func(string) error
		url, left string
	}{
		{s.Purge, "HTTP://Example.test:80/a#top", "/ /a?b /ab "},
		{s.Purge, "http://example.test", "/a /a?b /ab "},
		{s.Purge, "https://example.test/a", "/ /a /a?b /ab "},
		{s.PurgePrefix, "http://example.test/a", "/ "},
		{s.PurgePrefix, "http://example.te", "/ /a /a?b /ab "},
		{s.PurgePrefix, "http://example.test", ""},
		{func(string) error { s.PurgeAll(); return nil }, "", ""},
	} {
		must(t, c.purge(c.url))
		equal(t, "left after "+c.url, stored(), c.left)
	}
	for _, url := range []string{"", "/a", "example.test/a", "ftp://example.test/", "http:///a"} {
		if s.Purge(url) == nil || s.PurgePrefix(url) == nil {
			t.Errorf("%q was accepted", url)
		}
	}
}

func TestAPurgeCoversAResponseThatIsBeingFetched(t *testing.T) {
	var s *site
	s = newSite(t, Config{}, func(ctx *brisk.RequestCtx) {
		if sending(fresh)(ctx); s.calls.Load() == 1 {
			s.PurgeAll()
		}
	})
	s.get("/").is(200, "1")
	s.get("/").is(200, "2")
	s.get("/").is(200, "2")
}

func TestTheStoreStaysWithinItsBytes(t *testing.T) {
	const limit = 256 << 10
	s := newSite(t, Config{MaxBytes: limit}, func(ctx *brisk.RequestCtx) {
		sending(fresh)(ctx)
		ctx.SetBody(make([]byte, ctx.QueryArgs().GetUintOrZero("size")))
	})
	for i := range 300 {
		s.get(fmt.Sprintf("/%d?size=%d", i, i*100))
		var held int64
		for r := range s.resources.Values() {
			held += r.size
		}
		if held > limit || held == 0 {
			t.Fatalf("%d bytes are stored after %d responses", held, i+1)
		}
	}
	s.get("/?size=32768").was(missedStored)
	s.get("/?size=32769").was(missed)
}
