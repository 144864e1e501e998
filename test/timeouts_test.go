package test

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"github.com/brisk/brisk"
)

func TestDefaultTimeouts(t *testing.T) {
	timedOut := func(p *peer) func() { return func() { p.reply().is(408, "Request timeout") } }
	large := strings.Repeat("x", 1<<20)
	for name, test := range map[string]func(*testing.T, *peer){
		"a silent connection": func(t *testing.T, p *peer) { expectAfter(t, 30*time.Second, p.expectClosed) },
		"a trickled header": func(t *testing.T, p *peer) {
			p.send(get("/")).reply()
			time.Sleep(10 * time.Minute)
			expectAfter(t, 30*time.Second, func() {
				for _, piece := range []string{"GET", " / ", "HTTP"} {
					p.send(piece)
					time.Sleep(9 * time.Second)
				}
				timedOut(p)()
			})
		},
		"a slow body that then stalls": func(t *testing.T, p *peer) {
			p.send(head("POST", "/", "Content-Length: 9"))
			for range 5 {
				time.Sleep(59 * time.Second)
				p.send("x")
			}
			expectAfter(t, time.Minute, timedOut(p))
		},
		"an idle connection": func(t *testing.T, p *peer) {
			p.send(get("/")).reply()
			expectAfter(t, 620*time.Second, p.expectClosed)
		},
		"a slow reader": func(t *testing.T, p *peer) {
			body, step := p.send(post("/", large)).header("POST").Body, int64(8<<10)
			if _, secure := p.Conn.(*tls.Conn); secure {
				step = 96 << 10 // progress is seen only in larger pieces
			}
			for range 5 {
				time.Sleep(59 * time.Second)
				_, err := io.CopyN(io.Discard, body, step)
				must(t, err)
			}
		},
		"a peer that never reads": func(t *testing.T, p *peer) {
			p.send(post("/", large))
			time.Sleep(62 * time.Second)
			p.expectClosed()
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubbles(t, portableHTTP1, func(t *testing.T, tr transport) { test(t, tr.peerInBubble(t, &brisk.Server{Handler: echoBody})) })
		})
	}
}

func TestHandlersAndQuietStreamsAreNeverTimed(t *testing.T) {
	inBubbles(t, everyPortable, func(t *testing.T, tr transport) {
		p := tr.peerInBubble(t, &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
			request := ctx.Context()
			time.Sleep(time.Hour + time.Millisecond)
			ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
				time.Sleep(time.Hour)
				fmt.Fprint(w, request.Err())
			})
		}})
		p.send(get("/")).reply().is(200, "<nil>").has("Date", "Sat, 01 Jan 2000 01:00:00 GMT")
		p.send(get("/")).reply().is(200, "<nil>")
	})
}

func TestNegativeTimeoutsAreOff(t *testing.T) {
	inBubbles(t, everyPortable, func(t *testing.T, tr transport) {
		p := tr.peerInBubble(t, &brisk.Server{Handler: echoBody, ReadTimeout: -1, WriteTimeout: -1, IdleTimeout: -1})
		for range 2 {
			for _, piece := range strings.SplitAfter(post("/", "a\nb"), "\n") {
				time.Sleep(time.Hour)
				p.send(piece)
			}
			time.Sleep(time.Hour)
			p.reply().is(200, "a\nb")
		}
	})
}

func TestReadTimeoutCoversTheWholeRequestAndIdling(t *testing.T) {
	server := func() *brisk.Server { return &brisk.Server{Handler: echoBody, ReadTimeout: 5 * time.Minute} }
	inBubbles(t, everyPortable, func(t *testing.T, tr transport) {
		p := tr.peerInBubble(t, server())
		p.send(get("/")).reply()
		time.Sleep(4 * time.Minute)
		expectAfter(t, 5*time.Minute, func() {
			p.send(head("POST", "/", "Content-Length: 9"))
			time.Sleep(4 * time.Minute)
			p.send("x").reply().is(408, "Request timeout")
		})
	})
	inBubbles(t, everyPortable, func(t *testing.T, tr transport) {
		p := tr.peerInBubble(t, server())
		p.send(get("/")).reply()
		expectAfter(t, 5*time.Minute, p.expectClosed)
	})
}

func TestHandlersDeadlinesHoldForItsRequestOnly(t *testing.T) {
	inBubbles(t, portableHTTP1, func(t *testing.T, tr transport) {
		p := tr.peerInBubble(t, &brisk.Server{StreamRequestBody: true, Handler: func(ctx *brisk.RequestCtx) {
			ctx.SetReadDeadline(time.Now().Add(time.Hour))
			ctx.SetWriteDeadline(time.Now().Add(2 * time.Hour))
			echoBody(ctx)
		}})
		p.send(head("POST", "/", "Content-Length: 1"))
		time.Sleep(59 * time.Minute)
		p.send("x")
		time.Sleep(59 * time.Minute)
		p.reply().is(200, "x")
		expectAfter(t, 620*time.Second, p.expectClosed)
	})
}

// briefTimeout is for timeouts on the real clock. No test needs anything to happen within it.
const briefTimeout = 50 * time.Millisecond

func TestIdleTimeoutEndsAConnection(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.start(t, &brisk.Server{Handler: sayOK, IdleTimeout: briefTimeout})
		if !tr.http2 || tr.foreign != nil {
			p := s.dial()
			p.send(get("/")).reply().is(200, "ok")
			p.expectClosed()
			return
		}
		f := s.dialFrames()
		f.request(1, true, "GET", "/") // served even if the preface starts the timeout, since the first GOAWAY allows for it
		f.expectData(1, "ok")
		equal(t, "code", next[*http2.GoAwayFrame](f).ErrCode, http2.ErrCodeNo)
		f.conn.Close() // as a client would; TestHTTP2ConnectionOutlastsThePeersReading has one that does not
		s.awaitNoConns()
	})
}

func TestSetTimeoutsEndSlowPeers(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		if !tr.tls && !tr.http2 && !tr.proxied { // a busy machine might not shake hands in time
			s := tr.start(t, &brisk.Server{Handler: sayOK, ReadTimeout: briefTimeout})
			for _, text := range []string{"", "GET / HT"} {
				p := s.dial()
				io.WriteString(p, text) // fails if the time is up already
				p.reply().is(408, "Request timeout")
				p.Close()
			}
		}

		s := tr.start(t, &brisk.Server{WriteTimeout: briefTimeout, Handler: func(ctx *brisk.RequestCtx) { ctx.SetBodyStream(zeros{}, -1) }})
		s.dial().send(get("/"))
		s.await("the request is in", func(stats brisk.Stats) bool { return stats.Requests == 1 })
		s.awaitNoConns()
	})
}

func TestTimeoutHandlerLeavesALateHandlerItsContext(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		proceed, saw := make(chan struct{}), make(chan string, 1)
		late := brisk.TimeoutWithCodeHandler(func(ctx *brisk.RequestCtx) {
			<-ctx.Context().Done()
			<-proceed
			ctx.SetBodyString("too late")
			saw <- fmt.Sprint(string(ctx.PostBody()), errors.Is(context.Cause(ctx.Context()), context.DeadlineExceeded),
				ctx.SetWriteDeadline(time.Now()) == brisk.ErrDeadlineUpdatesDisabled, ctx.LastTimeoutErrorResponse().StatusCode())
		}, time.Millisecond, "busy", 503)
		quick := brisk.TimeoutHandler(echoBody, patience, "busy")
		p := tr.handle(t, func(ctx *brisk.RequestCtx) {
			map[string]brisk.RequestHandler{"/late": late, "/": quick}[string(ctx.Path())](ctx)
		}).dial()

		p.send(post("/late", "mine ")).reply().is(503, "busy")
		p.send(post("/", "other")).reply().is(200, "other")
		close(proceed)
		equal(t, "the late handler saw", receive(t, saw), "mine true true 503")
		p.send(post("/", "third")).reply().is(200, "third")
	})
}

func TestTimeoutHandlerBoundsLateHandlers(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		proceed := make(chan struct{})
		defer close(proceed)
		stuck := brisk.TimeoutHandler(func(*brisk.RequestCtx) { <-proceed }, time.Millisecond, "busy")
		p := tr.start(t, &brisk.Server{Handler: stuck, Concurrency: 1}).dial()
		p.send(get("/")).reply().is(408, "busy")
		p.send(get("/")).reply().is(429, "busy")
	})
}

func TestTimeoutEndsAConnectionOrStreamWhoseBodyIsBeingRead(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		failed := make(chan error, 1)
		p := tr.start(t, &brisk.Server{StreamRequestBody: true, Handler: brisk.TimeoutHandler(func(ctx *brisk.RequestCtx) {
			_, err := io.ReadAll(ctx.RequestBodyStream())
			failed <- err
		}, 10*time.Millisecond, "busy")}).dial()
		p.send(head("POST", "/", "Content-Length: 1000000")+"abc").reply().is(408, "busy").closes()
		if !tr.http2 {
			p.expectClosed()
		}
		equal(t, "the read failed", receive(t, failed) != nil, true)
	})
}
