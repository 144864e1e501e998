package test

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brisk/brisk"
)

func TestBlockedHandlersHoldUpNobody(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		const blocked = 40
		proceed := make(chan struct{})
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			if ctx.IsPost() {
				<-proceed
			}
			echoBody(ctx)
		})
		var peers []*peer
		for i := range blocked {
			peers = append(peers, s.dial().send(post("/", fmt.Sprint(i))+get("/")))
		}
		s.await("all are blocked", func(stats brisk.Stats) bool { return stats.Requests == blocked })
		s.ask(get("/")).is(200, "")
		if !tr.http2 { // where a request whose body comes late starts on a goroutine of its own
			equal(t, "handed off", s.Stats().HandOffs > 0, tr.engine && hasEngine)
		}
		close(proceed)
		for i, p := range peers {
			p.reply().is(200, fmt.Sprint(i))
			p.reply().is(200, "")
		}
	})
}

func TestComputingHandlersHoldUpNobody(t *testing.T) {
	inTurn(t, everyTransport, func(t *testing.T, tr transport) {
		var stop atomic.Bool
		defer stop.Store(true)
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			for ctx.IsPost() && !stop.Load() {
			}
		})
		spinners := int64(runtime.GOMAXPROCS(0) + 1)
		for range spinners {
			s.dial().send(post("/", ""))
		}
		s.await("all are computing", func(stats brisk.Stats) bool { return stats.Requests == spinners })
		s.ask(get("/")).is(200, "")
	})
}

func explode() { panic("boom") }

func TestPanicCostsOneConnectionOrStream(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		for name, crash := range map[string]brisk.RequestHandler{
			"panic":  func(*brisk.RequestCtx) { explode() },
			"goexit": func(*brisk.RequestCtx) { runtime.Goexit() },
			"timed":  brisk.TimeoutHandler(func(*brisk.RequestCtx) { explode() }, patience, ""),
		} {
			s := tr.handle(t, func(ctx *brisk.RequestCtx) {
				if sayOK(ctx); ctx.IsPost() {
					ctx.Response.Header.Set("X-Half", "done")
					crash(ctx)
				}
			})
			for range 3 {
				p := s.dial().send(get("/") + post("/", "") + get("/"))
				p.reply().is(200, "ok")
				p.reply().is(500, "Internal Server Error").has("X-Half", "").closes()
				if tr.http2 {
					p.reply().is(200, "ok")
				} else {
					p.expectClosed()
				}
				p.Close()
			}
			s.log.await(t, map[bool]string{false: "test.explode", true: "runtime.Goexit"}[name == "goexit"])
			equal(t, "panics", s.Stats().Panics, 3)
		}
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestPanicAfterTheHandlerIsLoggedAndClosesTheConnection(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		for name, handler := range map[string]brisk.RequestHandler{
			"writer": func(ctx *brisk.RequestCtx) { ctx.SetBodyStreamWriter(func(*bufio.Writer) { explode() }) },
			"reader": func(ctx *brisk.RequestCtx) {
				ctx.SetBodyStream(readerFunc(func([]byte) (int, error) { explode(); return 0, nil }), -1)
			},
			"hijacker": func(ctx *brisk.RequestCtx) { ctx.Hijack(func(net.Conn) { explode() }) },
		} {
			if name == "hijacker" && tr.http2 {
				continue
			}
			s := tr.handle(t, handler)
			p := s.dial().send(get("/"))
			if _, err := io.ReadAll(p.header("GET").Body); (err == nil) != (name == "hijacker") {
				t.Errorf("%s: the body ended with %v", name, err)
			}
			p.expectClosed()
			p.Close()
			s.log.await(t, "test.explode")
		}
	})
}

func TestPanicInAHookCostsOneConnection(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		for state := brisk.StateNew; state <= brisk.StateClosed; state++ {
			if state == brisk.StateHijacked && tr.http2 {
				continue
			}
			s := tr.start(t, &brisk.Server{
				GetOnly: true,
				Handler: func(ctx *brisk.RequestCtx) {
					if state == brisk.StateHijacked {
						ctx.Hijack(func(net.Conn) {})
					}
				},
				ErrorHandler: func(*brisk.RequestCtx, error) { explode() },
				ConnState: func(_ net.Conn, now brisk.ConnState) {
					if now == state {
						explode()
					}
				},
			})
			p := s.dial()
			refused := "not HTTP\r\n"
			if tr.http2 {
				refused = post("/", "", "Connection: close")
			}
			io.WriteString(p, get("/")+refused)
			io.Copy(io.Discard, p)
			p.Close()
			s.log.await(t, "test.explode")
			s.awaitNoConns()
		}
	})
}

func TestErrorsGoToSlogWithAttributes(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		var book logBook
		s := tr.start(t, &brisk.Server{Slog: slog.New(slog.NewJSONHandler(&book, nil)), Handler: func(ctx *brisk.RequestCtx) {
			ctx.Logger().Printf("about to %s", "fail")
			explode()
		}})
		s.ask(get("/a"))
		book.await(t, `"level":"INFO","msg":"about to fail","request":`)
		book.await(t, `"error":"brisk: panic: boom","stack":"goroutine`)
		equal(t, "Logger's text", s.log.String(), "")
	})
}

// expectFieldRefused sends a request with a field that is too broken for a translator to read.
func (s *site) expectFieldRefused(field string) {
	s.t.Helper()
	if !s.transport.http2 {
		equal(s.t, "status", s.ask(get("/", field)).StatusCode, 400)
		return
	}
	if s.transport.foreign != nil {
		equal(s.t, "status", s.transport.foreign.statusWith(s, field), "400")
		return
	}
	f := s.dialFrames()
	defer f.conn.Close()
	f.request(1, true, "GET", "/", field)
	f.expectStatus(1, "400")
}

func TestLogLinesCannotBeForged(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, func(ctx *brisk.RequestCtx) { ctx.Logger().Printf("path %s", ctx.Path()) })
		s.ask(get("/a%0Aforged"))
		s.expectFieldRefused("x: a\x1b[2Jforged")
		s.log.await(t, "invalid character")
		equal(t, s.log.String(), strings.Count(s.log.String(), "\n"), 2)
		equal(t, s.log.String(), strings.Contains(s.log.String(), "\x1b"), false)
	})
}

func TestLoggingOptions(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		for _, set := range []bool{false, true} {
			s := tr.start(t, &brisk.Server{Handler: sayOK, LogAllErrors: set, SecureErrorLogMessage: set})
			s.expectFieldRefused("token: secret\x00")
			if !tr.http2 {
				cut := s.dial().send("GET / HT")
				cut.closeWrite()
				cut.reply().is(400, "Bad request: incomplete request")
			}
			s.awaitNoConns()
			equal(t, "the secret is logged", strings.Contains(s.log.String(), "secret"), !set && !tr.http2) // whose errors quote no field
			equal(t, "the routine error is logged", strings.Contains(s.log.String(), "unexpected EOF"), set && !tr.http2)
		}
	})
}

func TestContextEndsWhenThePeerLeaves(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		for name, server := range map[string]*brisk.Server{
			"plain": {}, "streamed": {StreamRequestBody: true}, "detached": {}, "done": {CancelOnDisconnect: true},
		} {
			waiting, left := make(chan struct{}), make(chan error)
			server.Handler = func(ctx *brisk.RequestCtx) {
				done, err := ctx.Context().Done(), ctx.Context().Err
				if ctx.PostBody(); name == "detached" {
					ctx.Conn()
				} else if name == "done" {
					done, err = ctx.Done(), ctx.Err
				}
				waiting <- struct{}{}
				<-done
				left <- err()
			}
			s := tr.start(t, server)
			for _, leave := range []func(*peer){(*peer).vanish, func(p *peer) { p.Close() }} {
				p := s.dial().send(post("/", "body"))
				receive(t, waiting)
				leave(p)
				equal(t, name, fmt.Sprint(receive(t, left)), "context canceled")
			}
		}
	})
}

func TestContextEndsWithItsResponseAndNoSooner(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		watched, nextSent := make(chan (<-chan struct{}), 3), make(chan struct{})
		p := tr.handle(t, func(ctx *brisk.RequestCtx) {
			watched <- ctx.Context().Done()
			<-nextSent
			select {
			case <-ctx.Context().Done():
			case <-time.After(time.Millisecond): // nothing tells when the server has seen the next request
			}
			fmt.Fprint(ctx, string(ctx.Path()), ctx.Context().Err(), ctx.Err())
		}).dial().send(get("/1"))
		first := receive(t, watched)
		p.send(get("/2"))
		close(nextSent)
		p.reply().is(200, "/1<nil> <nil>")
		p.reply().is(200, "/2<nil> <nil>")
		p.send(get("/3")).reply().is(200, "/3<nil> <nil>")
		for _, done := range []<-chan struct{}{first, receive(t, watched), receive(t, watched)} {
			receive(t, done)
		}
	})
}
