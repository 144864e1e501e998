package middleware_test

import (
	"errors"
	"fmt"
	"io"
	"net/netip"
	"strings"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
)

func sayTarget(ctx *brisk.RequestCtx) { ctx.SetBody(ctx.Request.Header.RequestURI()) }

func say(text string) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) { ctx.SetBodyString(text) }
}

func TestCleanPathRewritesTheTargetAndKeepsOtherEscapes(t *testing.T) {
	h := middleware.CleanPath()(sayTarget)
	for target, want := range map[string]string{
		"/a/b?x=/../": "/a/b?x=/../", "//admin": "/admin", "/public/../admin?q": "/admin?q", "/a/%2e%2E/b/.": "/b/",
		"/../..": "/", "/a%2Fb//%20": "/a%2Fb/%20", "/a/.b/..c": "/a/.b/..c", "/a#/../b": "/a", "*": "*",
		"http://other.test//a?": "/a?",
	} {
		call(t, h, "GET "+target).says(want)
	}
	for _, target := range []string{"/a/..%2Fb", "/a%2f../b", `/a/..\b`, "/a/..%5Cb", "/a/..;x/b", "/a/%2e;/b"} {
		call(t, h, "GET "+target).status(400)
	}
}

func TestStripPrefixTakesWholeSegmentsWhileTheHandlerRuns(t *testing.T) {
	strip := middleware.StripPrefix("/api/")
	for target, want := range map[string]string{"/api/a%2Fb?c": "/a%2Fb?c", "/api": "/", "/api?x": "/?x", "/%61pi/": "/", "/x/../api//a": "/a"} {
		call(t, func(ctx *brisk.RequestCtx) {
			strip(sayTarget)(ctx)
			equal(t, "the target afterwards", string(ctx.Request.Header.RequestURI()), target)
		}, "GET "+target).says(want)
	}
	for _, target := range []string{"/apix", "/api%2Fa", "/api/../a", "/"} {
		call(t, strip(sayTarget), "GET "+target).status(404)
	}
	origin := func(ctx *brisk.RequestCtx) { ctx.SetBody(ctx.URI().FullURI()) }
	call(t, strip(origin), "GET http://other.test/api/a").says("http://other.test/a")
	behindProxy := middleware.ClientAddr(middleware.ClientAddrConfig{TrustedProxies: []string{"192.0.2.1"}, SchemeHeader: "X-Forwarded-Proto"})
	call(t, behindProxy(strip(origin)), "GET /api/a", "X-Forwarded-Proto: https").says("https://example.test/a")
}

func TestByHostTakesTheClosestMatch(t *testing.T) {
	sites := map[string]brisk.RequestHandler{
		"Example.test.": say("exact"), "*.example.test": say("wide"), "*.a.example.test": say("narrow"), "::1": say("six"),
	}
	h := middleware.ByHost(sites)
	for host, want := range map[string]string{
		"EXAMPLE.test:8080": "exact", "example.test.:1": "exact", "a.example.test": "wide", "x.y.example.test": "wide",
		"b.a.example.test": "narrow", "[::1]": "six", "[::1]:80": "six",
	} {
		call(t, h, "GET http://"+host+"/").says(want)
	}
	call(t, h, "GET http://badexample.test/").status(421)
	sites["*"] = say("other")
	call(t, middleware.ByHost(sites), "GET http://badexample.test/").says("other")
}

func TestAllowFromGoesByTheClientsAddress(t *testing.T) {
	h := middleware.AllowFrom(netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("2001:db8::/32"))(sayOK)
	for peer, want := range map[string]int{"10.1.2.3": 200, "::ffff:10.0.0.1": 200, "2001:db8::1": 200, "11.0.0.1": 403, "::1": 403} {
		call(t, h, "GET /", "Peer: "+peer, "X-Forwarded-For: 10.0.0.1").status(want)
	}
}

func TestSetHeadersReplacesAndRemoves(t *testing.T) {
	h := middleware.SetHeaders(map[string]string{"cache-control": "max-age=1", "X-Powered-By": ""})(func(ctx *brisk.RequestCtx) {
		ctx.Response.Header.Add("Cache-Control", "a")
		ctx.Response.Header.Add("Cache-Control", "b")
		ctx.Response.Header.Set("X-Powered-By", "x")
	})
	r := call(t, h, "GET /").has("X-Powered-By", "")
	equal(t, "Cache-Control", fmt.Sprintf("%s", r.Header.PeekAll("Cache-Control")), "[max-age=1]")
}

func TestRedirectCannotBeLedToAnotherHost(t *testing.T) {
	for _, c := range [][3]string{
		{"https://{host}{uri}", "http://A.test:80/a%2Fb?c=d", "https://a.test/a%2Fb?c=d"},
		{"/new/{uri}", "/a", "/new/a"},
		{"/fixed?a", "/b?c", "/fixed?a"},
		{"{uri}", "//evil.test/", "/evil.test/"},
		{"/{uri}", `/\evil.test/é`, "/%5Cevil.test/%C3%A9"},
		{"https://a.test{uri}", "@evil.test", "https://a.test/@evil.test"},
		{"https://a.test{uri}", "*", "https://a.test/"},
	} {
		call(t, middleware.Redirect(c[0], 308), "GET "+c[1]).status(308).has("Location", c[2])
	}
}

func TestBodyLimitHoldsForAStreamOfUnknownLength(t *testing.T) {
	for _, c := range []struct{ size, declared, want int }{{10, 10, 200}, {11, 11, 413}, {10, -1, 200}, {11, -1, 413}} {
		limited := middleware.BodyLimit(10)(func(ctx *brisk.RequestCtx) {
			_, err := io.ReadAll(ctx.RequestBodyStream())
			equal(t, "too large", errors.Is(err, brisk.ErrBodyTooLarge), c.size > 10)
		})
		call(t, func(ctx *brisk.RequestCtx) {
			ctx.Request.SetBodyStream(strings.NewReader(strings.Repeat("x", c.size)), c.declared)
			limited(ctx)
		}, "POST /").status(c.want)
	}
}

func TestGatewayMiddlewareRefusesABadConfig(t *testing.T) {
	for want, build := range map[string]func(){
		"clean path":          func() { middleware.StripPrefix("/") },
		"no scheme, port":     func() { middleware.ByHost(map[string]brisk.RequestHandler{"a:80": sayOK}) },
		"exactly one handler": func() { middleware.ByHost(map[string]brisk.RequestHandler{"a": sayOK, "A.": sayOK}) },
		"needs networks":      func() { middleware.AllowFrom() },
		"one line":            func() { middleware.SetHeaders(map[string]string{"A": "b\r\nC: d"}) },
		"a final {uri}":       func() { middleware.Redirect("/{uri}/a", 301) },
		"not the status":      func() { middleware.Redirect("/", 200) },
		"must be positive":    func() { middleware.BodyLimit(0) },
	} {
		if got := panicOf(build); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
