package test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
)

// An ending is what a test keeps of an Outcome.
type ending struct {
	summary  string
	duration time.Duration
	err      error
}

type endings chan ending

func (e endings) record(o *brisk.Outcome) {
	e <- ending{fmt.Sprintf("%s %s %s %d %d %t", o.Method, o.Target, o.Protocol, o.Status, o.BodyBytes, o.Rejected), o.Duration, o.Err}
}

func (e endings) around(h brisk.RequestHandler) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) {
		ctx.OnEnd(e.record)
		h(ctx)
	}
}

func (e endings) next(t *testing.T, want string, failed bool) ending {
	t.Helper()
	got := receive(t, e)
	equal(t, "outcome", got.summary, want)
	equal(t, fmt.Sprintf("failure (%v)", got.err), got.err != nil, failed)
	return got
}

func TestEveryResponseEndsOnce(t *testing.T) {
	file := filepath.Join(t.TempDir(), "f")
	must(t, os.WriteFile(file, make([]byte, 100_000), 0o600))
	eachTransport(t, func(t *testing.T, tr transport) {
		ends, release := make(endings, 16), make(chan struct{})
		defer close(release)
		s := tr.handle(t, ends.around(func(ctx *brisk.RequestCtx) {
			switch string(ctx.Path()) {
			case "/file":
				f, _ := os.Open(file)
				ctx.SetBodyStream(f, 100_000)
			case "/late":
				brisk.TimeoutHandler(func(ctx *brisk.RequestCtx) {
					<-release
					ctx.Request.Reset()
				}, time.Millisecond, "late")(ctx)
			case "/panic":
				panic("on purpose")
			case "/hijack":
				ctx.SetStatusCode(brisk.StatusSwitchingProtocols)
				ctx.Hijack(func(net.Conn) { <-release })
			default:
				ctx.Request.SetRequestURI("/rewritten")
				ctx.Error("gone", brisk.StatusGone)
			}
		}))
		p := s.dial()
		go io.Copy(io.Discard, p.in)
		for _, c := range []struct{ method, target, outcome string }{
			{"GET", "/a?b", "410 4"}, {"HEAD", "/", "410 0"}, {"GET", "/file", "200 100000"}, {"GET", "/late", "408 4"}, {"GET", "/panic", "500 21"},
		} { // one at a time, because HTTP/2 ends its streams in any order
			p.send(head(c.method, c.target))
			ends.next(t, fmt.Sprint(c.method, " ", c.target, " ", tr.protocol(), " ", c.outcome, " false"), c.target == "/panic")
		}
		hijacked := s.dial().send(get("/hijack"))
		hijacked.header("GET")
		ends.next(t, "GET /hijack "+tr.protocol()+" "+map[bool]string{false: "101 0", true: "505 28"}[tr.http2]+" false", false)
		p.Close()
		hijacked.Close()
		s.awaitNoConns()
		equal(t, "further outcomes", len(ends), 0)
	})
}

func TestAStreamEndsAfterItsLastByte(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		ends, more := make(endings, 1), make(chan struct{})
		s := tr.handle(t, ends.around(func(ctx *brisk.RequestCtx) {
			ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
				w.WriteString("first")
				w.Flush()
				<-more
				w.WriteString("second")
			})
		}))
		resp := s.dial().send(get("/")).header("GET")
		began := time.Now()
		_, err := io.ReadFull(resp.Body, make([]byte, 5))
		must(t, err)
		equal(t, "early outcomes", len(ends), 0)
		waited := time.Since(began)
		close(more)
		if got := ends.next(t, "GET / "+tr.protocol()+" 200 11 false", false); got.duration < waited {
			t.Errorf("the duration is %v, of a stream that took over %v", got.duration, waited)
		}
	})
}

func TestAFailedStreamEndsWithItsError(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		ends := make(endings, 1)
		s := tr.handle(t, ends.around(func(ctx *brisk.RequestCtx) { ctx.SetBodyStream(strings.NewReader("short"), 10) }))
		s.dial().send(get("/"))
		ends.next(t, "GET / "+tr.protocol()+" 200 5 false", true)
	})
}

func TestRejectedRequestsAreReported(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		ends := make(endings, 4)
		server := &brisk.Server{Handler: sayOK, MaxRequestBodySize: 2, ContinueHandler: func(*brisk.RequestHeader) bool { return false }}
		server.OnReject(ends.record)
		s := tr.start(t, server)
		s.ask(get("/")).is(200, "ok")
		s.ask(post("/big", "abc"))
		ends.next(t, "POST /big "+tr.protocol()+" 413 22 true", true)
		s.ask(post("/wait", "a", "Expect: 100-continue"))
		ends.next(t, "POST /wait "+tr.protocol()+" 417 0 true", false)
		if tr.http2 {
			return
		}
		s.ask("\x01\r\n\r\n")
		if got := receive(t, ends); !strings.HasPrefix(got.summary, "   400 ") || got.err == nil {
			t.Errorf("a malformed request ended with %+v", got)
		}
	})
}

func TestResponsesEndUnderNetHTTPToo(t *testing.T) {
	ends := make(endings, 1)
	handler := &adaptor.HTTPHandler{Handler: ends.around(sayOK)}
	handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/a", nil))
	ends.next(t, "GET /a HTTP/1.1 200 2 false", false)
}

func TestOnEndSaysWhenNothingWillCall(t *testing.T) {
	equal(t, "OnEnd without a server", new(brisk.RequestCtx).OnEnd(func(*brisk.Outcome) {}), false)
}
