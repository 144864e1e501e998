package router

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
)

func writePattern(ctx *brisk.RequestCtx) { ctx.WriteString(Pattern(ctx)) }

// mark is middleware that adds its name to the field Via.
func mark(name string) func(brisk.RequestHandler) brisk.RequestHandler {
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			ctx.Response.Header.Set("Via", string(ctx.Response.Header.Peek("Via"))+name)
			next(ctx)
		}
	}
}

// expect checks "status via body" for a request given as "METHOD target".
func expect(t *testing.T, r *Router, request, want string, fields ...string) {
	t.Helper()
	method, target, _ := strings.Cut(request, " ")
	resp := &serve(r, method, "a.test", target, fields...).Response
	got := fmt.Sprintf("%d %s %s%s", resp.StatusCode(), resp.Header.Peek("Via"), resp.Body(), resp.Header.Peek("Location"))
	if got = strings.Join(strings.Fields(got), " "); got != want {
		t.Errorf("%s: got %q, want %q", request, got, want)
	}
}

func TestGroupsAddTheirPrefixAndMiddleware(t *testing.T) {
	r := New()
	r.Use(mark("r"), mark("s"))
	api := r.Group("/api/", mark("a"))
	api.Handle("GET /open", writePattern)
	api.Group("", mark("b")).Handle("POST /closed", writePattern)
	api.Group("/{tenant}").Handle("GET /users/{id}", func(ctx *brisk.RequestCtx) {
		fmt.Fprint(ctx, Pattern(ctx), " ", Param(ctx, "tenant"), Param(ctx, "id"), Param(ctx, "none"))
	})
	r.Group("A.test/").Handle("/host", writePattern)

	expect(t, r, "GET /api/open", "200 rsa GET /api/open")
	expect(t, r, "POST /api/closed", "200 rsab POST /api/closed")
	expect(t, r, "GET /api/x/users/7", "200 rsa GET /api/{tenant}/users/{id} x7")
	expect(t, r, "PUT /host", "200 rs a.test/host")
	expect(t, r, "GET /api/none", "404 rs Not Found")
	expect(t, r, "GET /api/closed", "405 rs Method Not Allowed")
	expect(t, r, "GET /api//open", "307 rs /api/open")
	expect(t, r, "OPTIONS /api/closed", "204 rs")
	expect(t, r, "OPTIONS /api/closed", "204 rsab", "Access-Control-Request-Method", "POST")
	expect(t, r, "OPTIONS /api/closed", "204 rs", "Access-Control-Request-Method", "PUT")
}

func TestMountTakesRoutesFromBeforeAndAfter(t *testing.T) {
	r, sub := New(), New()
	sub.Use(mark("s"))
	sub.Handle("/early", writePattern)
	r.Mount("/v1", sub)
	r.Mount("/v2", sub)
	sub.Handle("/late/", writePattern)
	expect(t, r, "GET /v1/early", "200 s /v1/early")
	expect(t, r, "GET /v2/late/x", "200 s /v2/late/")
	expect(t, r, "GET /v2/late?a=b", "307 /v2/late/?a=b")
	expect(t, sub, "GET /early", "200 s /early")
}

func TestFallbackOfTheInnermostGroupAnswers(t *testing.T) {
	say := func(text string) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			fmt.Fprintf(ctx, "%s%s %s", text, Pattern(ctx), ctx.Response.Header.Peek("Allow"))
		}
	}
	r := New()
	r.Fallback(say("page"))
	api := r.Group("/api", mark("a"))
	api.Fallback(say("json"))
	api.Handle("PUT /x", writePattern)
	expect(t, r, "GET /apis", "404 page")
	expect(t, r, "GET /api", "404 a json")
	expect(t, r, "GET /api/y", "404 a json")
	expect(t, r, "GET /api/x", "405 a json OPTIONS, PUT")
	expect(t, r, "OPTIONS /api/x", "204")
}

func TestOddTargets(t *testing.T) {
	r := New()
	r.Handle("GET /{path...}", func(ctx *brisk.RequestCtx) { ctx.Write(ParamBytes(ctx, "path")) })
	for request, want := range map[string]string{
		"GET /a/%2e%2E/b":          "400 Bad Request",
		"GET /a/..%2fb":            "400 Bad Request",
		"GET /%2e/b":               "400 Bad Request",
		"GET /100%":                "400 Bad Request",
		"GET *":                    "400 Bad Request",
		"GET http://a.test:x/":     "400 Bad Request",
		"OPTIONS *":                "204",
		"CONNECT a.test:443":       "404 Not Found",
		"GET http://a.test?q":      "200",
		"GET http://a.test/b":      "200 b",
		"GET /%2F/..a/%252F":       "200 //..a/%2F",
		`GET /./\other.test`:       "307 /%5Cother.test",
		"GET //other.test/a%2Fb?c": "307 /other.test/a%2Fb?c",
	} {
		expect(t, r, request, want)
	}
}

func TestMistakesPanicWithAnExplanation(t *testing.T) {
	for want, mistake := range map[string]func(*Router){
		`"/api/{b}/x" (|router_test.go:|"GET /api/a/{a}" (|neither is more specific`: func(r *Router) { r.Group("/api").Handle("/{b}/x", writePattern) },
		"the same requests":    func(r *Router) { r.Handle("GET /api/%61/{b}", writePattern) },
		"before the routes":    func(r *Router) { r.Use(mark("late")) },
		"handler is nil":       func(r *Router) { r.Handle("/", nil) },
		"without their port":   func(r *Router) { r.Handle("a.test:80/", writePattern) },
		"no request reaches":   func(r *Router) { r.Handle("/a//b", writePattern) },
		"has no method":        func(r *Router) { r.Group("GET /a") },
		"no slash":             func(r *Router) { r.Group("api") },
		"must come last":       func(r *Router) { r.Group("/{all...}") },
		"named id":             func(r *Router) { r.Group("/{id}").Handle("/{id}", writePattern) },
		"both name a host":     func(r *Router) { r.Group("a.test/").Handle("b.test/", writePattern) },
		"router inside itself": func(r *Router) { r.Group("/a").Mount("/b", r) },
	} {
		r := New()
		r.Handle("GET /api/a/{a}", writePattern)
		got := fmt.Sprint(panicOf(func() { mistake(r) }))
		for part := range strings.SplitSeq(want, "|") {
			if !strings.Contains(got, part) {
				t.Errorf("the panic %q lacks %q", got, part)
			}
		}
	}
}

func TestMatchLastsUntilTheRequestIsReset(t *testing.T) {
	r := New()
	var kept string
	r.Handle("GET /users/{id}", func(ctx *brisk.RequestCtx) {
		ctx.Request.SetRequestURI("/rewritten/path")
		ctx.Path()
		kept = Param(ctx, "id")
	})
	ctx := serve(r, "GET", "a.test", "/users/42")
	if Pattern(ctx) != "GET /users/{id}" || Param(ctx, "id") != "42" {
		t.Errorf("after Serve: %q, %q", Pattern(ctx), Param(ctx, "id"))
	}
	ctx.Request.Reset()
	if Pattern(ctx) != "" || ParamBytes(ctx, "id") != nil {
		t.Errorf("after Reset: %q, %q", Pattern(ctx), Param(ctx, "id"))
	}
	first := kept
	ctx.Request.SetRequestURI("http://a.test/users/77")
	if r.Serve(ctx); first != "42" || kept != "77" {
		t.Errorf("kept %q, then %q", first, kept)
	}
}

func TestInnerRouterReplacesTheMatch(t *testing.T) {
	outer, inner := New(), New()
	outer.Handle("/{a}/{b}/", inner.Serve)
	inner.Handle("/x/y/{c}", writePattern)
	expect(t, outer, "GET /x/y/z", "200 /x/y/{c}")
	if ctx := serve(outer, "GET", "a.test", "/no/such/route"); Pattern(ctx) != "" || Param(ctx, "b") != "" {
		t.Errorf("a 404 has the pattern %q", Pattern(ctx))
	}
}

func TestPatternCanBeReadBesideATimedOutHandler(t *testing.T) {
	r, release, done := New(), make(chan struct{}), make(chan struct{})
	r.Handle("/slow", func(*brisk.RequestCtx) { <-release; close(done) })
	timed := brisk.TimeoutHandler(r.Serve, time.Millisecond, "late")
	resp := brisktest.Get(t, func(ctx *brisk.RequestCtx) {
		for timed(ctx); Pattern(ctx) != "/slow"; {
			time.Sleep(time.Millisecond) // a channel would order the accesses, and hide a race
		}
	}, "/slow")
	close(release)
	<-done
	if resp.StatusCode() != 408 {
		t.Errorf("status %d", resp.StatusCode())
	}
}

func TestHeadGetsTheHeaderOfGet(t *testing.T) {
	r := New()
	r.Handle("GET /a", writePattern)
	resp := brisktest.Call(t, r.Serve, "HEAD", "/a", "")
	if resp.StatusCode() != 200 || resp.Header.ContentLength() != len("GET /a") || len(resp.Body()) > 0 {
		t.Errorf("got %s", resp)
	}
}
