package test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
	"github.com/brisk/brisk/proxy"
)

const unusualCookies = `j={"a":1}; py="a\054b"; q="x y"; ok=1`

func echoCookieField(w http.ResponseWriter, r *http.Request) {
	io.WriteString(w, strings.Join(r.Header["Cookie"], "|"))
}

func TestAnAdaptedHandlerGetsTheCookieFieldAsItWasSent(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, adaptor.NewFastHTTPHandlerFunc(echoCookieField))
		s.ask(get("/", "Cookie: "+unusualCookies)).is(200, unusualCookies)
	})
}

func TestSettingOneCookieBeforeTheProxyLeavesTheOthers(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		server := &brisk.Server{Handler: func(ctx *brisk.RequestCtx) { ctx.Request.Header.SetCookie("user", "ada") }}
		s := tr.gateway(t, server, proxy.Config{Backends: []string{stdBackend(t, echoCookieField)}})
		s.ask(get("/", `Cookie: user="ev\e"; `+unusualCookies)).is(200, unusualCookies+"; user=ada")
	})
}

func TestEveryContentEncodingLineIsPassedOn(t *testing.T) {
	stacked := func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Encoding"] = []string{"gzip", "br"}
		io.WriteString(w, "x")
	}
	eachTransport(t, func(t *testing.T, tr transport) {
		for _, s := range []*site{tr.proxyTo(t, stdBackend(t, stacked)), tr.handle(t, adaptor.NewFastHTTPHandlerFunc(stacked))} {
			equal(t, "codings", strings.Join(s.ask(get("/")).is(200, "x").Header["Content-Encoding"], "|"), "gzip|br")
		}
	})
}

func TestABackendsChunksOverruleItsLength(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		backend := cannedBackend(t, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n")
		p := tr.proxyTo(t, backend).dial()
		for range 2 {
			p.send(get("/")).reply().is(200, "hello")
		}
	})
}

func TestRedirectSendsThePathAsItWasGiven(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, func(ctx *brisk.RequestCtx) { ctx.RedirectBytes(ctx.Request.Header.Peek("To"), 302) })
		const signed = "https://cdn.test/bucket/a%2Fb.pdf?sig=x%2By"
		s.ask(get("/", "To: "+signed)).has("Location", signed)
		_, relative, _ := strings.Cut(s.ask(get("/a%2Fb/c", "To: d!")).Header.Get("Location"), "://")
		equal(t, "Location", relative, "example.test/a%2Fb/d!")
	})
}

func TestCookiesOfOneNameForTwoPathsAreBothSent(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			var cookie brisk.Cookie
			cookie.SetKey("lang")
			cookie.SetValue("de")
			for _, path := range []string{"/shop", "/blog", "/shop"} {
				cookie.SetPath(path)
				ctx.Response.Header.SetCookie(&cookie)
			}
		})
		equal(t, "cookies", strings.Join(s.ask(get("/")).Header["Set-Cookie"], "|"), "lang=de; path=/shop|lang=de; path=/blog")
	})
}
