package test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brisk/brisk"
)

func TestResponseHasItsDefaultFields(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		before := time.Now().Add(-patience)
		r := tr.handle(t, sayOK).ask(get("/")).is(200, "ok")
		r.has("Server", "brisk").has("Content-Type", "text/plain; charset=utf-8").has("Content-Length", "2")
		date, err := http.ParseTime(r.Header.Get("Date"))
		must(t, err)
		equal(t, "Date is now", date.After(before) && !date.After(time.Now()), true)
	})
}

func TestDefaultFieldsCanBeLeftOutEvenAfterAReset(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.start(t, &brisk.Server{
			Handler:       func(ctx *brisk.RequestCtx) { ctx.NotFound() },
			NoDefaultDate: true, NoDefaultContentType: true, NoDefaultServerHeader: true,
		})
		equal(t, "fields", fmt.Sprint(s.ask(get("/")).Header), "map[Content-Length:[18]]")
	})
}

func TestNameCaseCanBeKept(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		p := tr.start(t, &brisk.Server{DisableHeaderNamesNormalizing: true, Handler: func(ctx *brisk.RequestCtx) {
			ctx.Response.Header.SetBytesV("x-oUT", ctx.Request.Header.Peek("x-IN"))
		}}).dial()
		raw, _ := io.ReadAll(p.send(get("/", "x-in: no", "x-IN: yes", "Connection: close")).in)
		equal(t, string(raw), strings.Contains(string(raw), "\r\nx-oUT: yes\r\n"), true)
	})
}

func TestBodilessResponsesLeaveTheConnectionInStep(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		p := tr.handle(t, func(ctx *brisk.RequestCtx) {
			ctx.SetBodyString("body")
			ctx.SetStatusCode(ctx.QueryArgs().GetUintOrZero("status"))
			if ctx.QueryArgs().Has("stream") {
				ctx.SetBodyStream(strings.NewReader("body"), -1)
			}
			if ctx.QueryArgs().Has("empty") {
				ctx.ResetBody()
			}
		}).dial()
		p.send(head("HEAD", "/") + head("HEAD", "/?stream") + head("HEAD", "/?empty") +
			get("/?status=204") + get("/?status=304&stream") + get("/"))
		equal(t, "length of HEAD", p.header("HEAD").ContentLength, 4)
		equal(t, "length of a stream's HEAD", p.header("HEAD").ContentLength, -1)
		equal(t, "length of a HEAD that states none", p.header("HEAD").ContentLength, -1)
		p.reply().is(204, "").has("Content-Length", "")
		p.reply().is(304, "")
		p.reply().is(200, "body")
	})
}

func TestHandlersTextCannotSplitAResponse(t *testing.T) {
	const attack = "a\r\nInjected: 1\r\n\r\nHTTP/1.1 200 OK\n\x00"
	eachTransport(t, func(t *testing.T, tr transport) {
		p := tr.start(t, &brisk.Server{Name: attack, Handler: func(ctx *brisk.RequestCtx) {
			var cookie brisk.Cookie
			cookie.SetKey(attack)
			cookie.SetValue(attack)
			ctx.Response.Header.SetCookie(&cookie)
			ctx.Response.Header.Set(attack, attack)
			ctx.Response.Header.SetStatusMessage([]byte(attack))
			ctx.Redirect("/"+attack, 302)
			ctx.SuccessString(attack, "body")
		}}).dial()
		p.send(get("/") + get("/", "Connection: close"))
		p.reply().is(302, "body").has("Injected", "")
		p.reply().is(302, "body")
		p.expectClosed()
	})
}

func TestNothingOfOneRequestReachesTheNext(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		p := tr.handle(t, func(ctx *brisk.RequestCtx) {
			fmt.Fprintf(ctx, "%d %v %s %s %v", ctx.ConnRequestNum(), ctx.UserValue("k"), ctx.PostBody(),
				ctx.Request.Header.Cookie("c"), ctx.RemoteIP().Equal(net.IPv4(192, 0, 2, 1)))
			if ctx.IsPost() {
				ctx.SetUserValue("k", "v")
				ctx.SetRemoteAddr(&net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)})
				ctx.Response.Header.Set("X-Once", "1")
				ctx.SetStatusCode(201)
			}
		}).dial()
		p.send(post("/", "in", "Cookie: c=1")).reply().is(201, "1 <nil> in 1 false")
		p.send(get("/")).reply().is(200, "2 <nil>   false").has("X-Once", "")
	})
}

func TestConnectionsNeverGetEachOthersResponses(t *testing.T) {
	eachUnderLoad(t, everyTransport, func(t *testing.T, tr transport) {
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			if len(ctx.PostBody())%5 == 0 {
				time.Sleep(time.Millisecond) // so that the engine hands off
			}
			echoBody(ctx)
		})
		rounds := 30
		if tr.http2 {
			rounds = 8 // a translator is slow
		}
		var peers sync.WaitGroup
		for i := range 24 {
			p := s.dial()
			peers.Go(func() {
				for j := range rounds {
					token := strings.Repeat(fmt.Sprint(i, ".", j, ";"), 1+(i*j*j)%3000)
					go io.WriteString(p, post("/", token)+post("/", token+"!"))
					for _, want := range []string{token, token + "!"} {
						resp, err := http.ReadResponse(p.in, nil)
						if err != nil {
							t.Error(err)
							return
						}
						if got, _ := io.ReadAll(resp.Body); string(got) != want {
							t.Errorf("got %.40q, want %.40q", got, want)
						}
					}
				}
			})
		}
		peers.Wait()
	})
}

func TestLongPipelineIsAnsweredInOrder(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		const requests = 5000
		p := tr.handle(t, func(ctx *brisk.RequestCtx) { ctx.SetBody(ctx.RequestURI()) }).dial()
		go func() {
			out := bufio.NewWriterSize(p, 1<<20)
			for i := range requests {
				out.WriteString(get(fmt.Sprint("/", i)))
			}
			out.Flush()
		}()
		for i := range requests {
			p.reply().is(200, fmt.Sprint("/", i))
		}
	})
}

func TestRequestKnowsItsConnection(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		start := time.Now().Add(-time.Millisecond)
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			ordered := start.Before(ctx.ConnTime()) && !ctx.Time().Before(ctx.ConnTime()) && !ctx.Time().After(time.Now())
			fmt.Fprintln(ctx, ctx.RemoteAddr(), ctx.LocalAddr(), ctx.IsTLS(), ctx.TLSConnectionState() != nil, ctx.URI(), ordered)
			ctx.Response.Header.Set("X-Conn", fmt.Sprint(ctx.ID()>>32, ctx.ConnID()))
		})
		ids := map[string]bool{}
		for range 3 { // the engine accepts the first in one way and the others in another
			p := s.dial()
			want := fmt.Sprintln(p.LocalAddr(), p.RemoteAddr(), tr.tls, tr.tls, tr.scheme()+"://example.test/a?b", true)
			id := p.send(get("/a?b")).reply().is(200, want).Header.Get("X-Conn")
			p.send(get("/a?b")).reply().has("X-Conn", id)
			ids[id] = true
		}
		equal(t, "distinct connections", len(ids), 3)
	})
}

func TestLazyRequestTimeIsThatOfTheFirstCall(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		tr.start(t, &brisk.Server{LazyRequestTime: true, Handler: func(ctx *brisk.RequestCtx) {
			before := time.Now()
			first := ctx.Time()
			fmt.Fprint(ctx, !first.Before(before), ctx.Time().Equal(first))
		}}).ask(get("/")).is(200, "true true")
	})
}

func TestPipelinedRequestsHaveTheirOwnTimes(t *testing.T) {
	inBubbles(t, portableHTTP1, func(t *testing.T, tr transport) {
		start := time.Now()
		p := tr.peerInBubble(t, &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
			if time.Sleep(time.Millisecond); string(ctx.Path()) == "/time" {
				fmt.Fprint(ctx, ctx.Time().Sub(start))
			}
		}})
		p.send(get("/time") + get("/") + get("/time"))
		p.reply().is(200, "0s")
		p.reply().is(200, "")
		p.reply().is(200, "2ms")
	})
}

func TestServerEndsAConnectionWhenToldTo(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		for served, server := range map[int]*brisk.Server{
			1: {Handler: sayOK, DisableKeepalive: true},
			2: {Handler: sayOK, MaxRequestsPerConn: 2},
			3: {Handler: func(ctx *brisk.RequestCtx) {
				if sayOK(ctx); ctx.ConnRequestNum() == 3 {
					ctx.SetConnectionClose()
				}
			}},
		} {
			p := tr.start(t, server).dial().send(strings.Repeat(get("/"), 4))
			for i := 1; i <= served; i++ {
				equal(t, "Connection: close", p.reply().is(200, "ok").Close, i == served)
			}
			p.expectClosed()
			p.Close()
		}
	})
}

func TestExpectHooksDecideOnTheBody(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		wanted := func(h *brisk.RequestHeader) bool { return h.ContentLength() == 2 }
		byStatus := func(ctx *brisk.RequestCtx) int {
			return map[bool]int{true: 100, false: 403}[wanted(&ctx.Request.Header)]
		}
		for refusal, server := range map[int]*brisk.Server{
			417: {Handler: echoBody, ContinueHandler: wanted},
			403: {Handler: echoBody, ContinueHandler: wanted, ExpectHandler: byStatus},
			413: {Handler: echoBody, MaxRequestBodySize: 2},
		} {
			p := tr.start(t, server).dial()
			p.send(head("POST", "/", "Expect: 100-continue", "Content-Length: 2")).reply().is(100, "")
			p.send("hi").reply().is(200, "hi")
			r := p.send(head("POST", "/", "Expect: 100-continue", "Content-Length: 3")).reply()
			equal(t, "status", r.StatusCode, refusal)
			r.closes()
			p.Close()
		}
	})
}

func TestEarlyHintsComeWhileTheHandlerRuns(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		proceed := make(chan struct{})
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			err := ctx.EarlyHints() // nothing to hint at yet
			ctx.Response.Header.Add("Link", "</a.css>; rel=preload")
			ctx.Response.Header.Add("X-Private", "1")
			fmt.Fprint(ctx, errors.Join(err, ctx.EarlyHints()))
			<-proceed
		})
		p := s.dial().send(get("/"))
		p.reply().is(103, "").has("Link", "</a.css>; rel=preload").has("X-Private", "")
		close(proceed)
		p.reply().is(200, "<nil>").has("Link", "</a.css>; rel=preload")
		if !tr.http2 {
			s.ask("GET / HTTP/1.0\r\n\r\n").is(200, "<nil>")
		}
	})
}

func TestRequestTrailersStayApartFromTheHeader(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			fmt.Fprintf(ctx, "%q %q", ctx.Request.Header.Peek("X-User"), ctx.Request.Header.PeekTrailer("X-User"))
		})
		s.ask(head("POST", "/", "Transfer-Encoding: chunked", "Trailer: X-User")+"1\r\na\r\n0\r\nX-User: root\r\n\r\n").is(200, `"" "root"`)
	})
}

func TestNothingOfABrokenRequestReachesAnotherConnection(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			fmt.Fprintf(ctx, "%s%s", ctx.Request.Header.Peek("X-Secret"), ctx.PostBody())
		})
		for range 20 {
			p := s.dial().send(head("POST", "/", "X-Secret: 1", "Content-Length: 9") + "abc")
			s.await("the body is awaited", func(stats brisk.Stats) bool { return stats.ActiveConns == 1 })
			p.vanish()
			s.awaitNoConns()
			s.ask(get("/")).is(200, "")
			s.awaitNoConns()
		}
	})
}
