package brisk_test

import (
	"fmt"
	"log"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
)

func TestZeroContextWorks(t *testing.T) {
	var ctx brisk.RequestCtx
	ctx.SetBodyString("body")
	got := fmt.Sprintln(string(ctx.Path()), ctx.RemoteAddr(), ctx.LocalIP(), ctx.Conn(), ctx.IsTLS(), ctx.Done(), ctx.Err(),
		ctx.Context().Err(), ctx.EarlyHints(), ctx.SetReadDeadline(time.Now()) == brisk.ErrNilConnection, string(ctx.Response.Body()))
	if want := "/ 0.0.0.0:0 0.0.0.0 <nil> false <nil> <nil> <nil> <nil> true body\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInitGivesAContextItsRequestAddressAndLogger(t *testing.T) {
	var req brisk.Request
	var ctx brisk.RequestCtx
	var logged strings.Builder
	req.SetRequestURI("http://example.test/a")
	ctx.Init(&req, &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 5}, log.New(&logged, "", 0))
	ctx.Logger().Printf("hello %d", 1)
	if want := " - 0.0.0.0:0<->192.0.2.1:5 - GET http://example.test/a - hello 1\n"; !strings.HasSuffix(logged.String(), want) {
		t.Errorf("logged %q, want it to end in %q", logged.String(), want)
	}
}

func TestRedirectIsAbsolute(t *testing.T) {
	for uri, want := range map[string]string{
		"../z y?q#h": "http://example.test/z%20y?q#h", "//other.test/": "http://other.test/", "mailto:a@example.test": "mailto:a@example.test",
	} {
		resp := brisktest.Get(t, func(ctx *brisk.RequestCtx) { ctx.Redirect(uri, 200) }, "/a/b")
		if got := string(resp.Header.Peek("Location")); got != want || resp.StatusCode() != 302 {
			t.Errorf("%s: got %d %s, want 302 %s", uri, resp.StatusCode(), got, want)
		}
	}
}

func TestFormValueFuncChoosesBetweenQueryAndBody(t *testing.T) {
	for want, search := range map[string]brisk.FormValueFunc{"query": nil, "body": brisk.NetHttpFormValueFunc} {
		var req brisk.Request
		req.Header.SetMethod("POST")
		req.Header.SetContentType("application/x-www-form-urlencoded")
		req.SetRequestURI("/?k=query")
		req.SetBodyString("k=body")
		server := &brisk.Server{FormValueFunc: search, Handler: func(ctx *brisk.RequestCtx) { ctx.Write(ctx.FormValue("k")) }}
		if got := string(brisktest.Do(t, server, &req).Body()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestIfModifiedSinceComparesWholeSeconds(t *testing.T) {
	var ctx brisk.RequestCtx
	since := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	ctx.Request.Header.SetBytesV("If-Modified-Since", brisk.AppendHTTPDate(nil, since))
	if ctx.IfModifiedSince(since.Add(999*time.Millisecond)) || !ctx.IfModifiedSince(since.Add(time.Second)) {
		t.Error("the comparison is not by whole seconds")
	}
}
