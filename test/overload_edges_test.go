package test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
	"golang.org/x/net/http2"
)

var bothProtocols = []transport{portableTCP, portableH2C}

// exhaust uses up the budget of a server in a bubble, with small uploads that stall.
func exhaust(t *testing.T, server *brisk.Server) {
	for server.Stats().BufferedBytes <= int64(server.MaxBufferedBytes) {
		portableTCP.peerInBubble(t, server).send("GET / HT")
		synctest.Wait()
	}
}

func TestWholeSmallRequestsPassAFullBudget(t *testing.T) {
	inBubbles(t, bothProtocols, func(t *testing.T, tr transport) {
		server := &brisk.Server{Handler: sayOK, MaxBufferedBytes: 100 << 10, H2C: true}
		exhaust(t, server)
		for _, request := range []string{
			post("/", strings.Repeat("x", 8000)),
			chunked("{}"),
			get("/", "Cookie: a="+strings.Repeat("x", 5000)),
		} {
			tr.peerInBubble(t, server).send(request).reply().is(200, "ok")
		}
		exhaust(t, server)
		tr.peerInBubble(t, server).send(head("POST", "/", "Content-Length: 5")).reply().is(503, overloaded)
	})
}

func TestUploadThatIsBeingReadSurvivesAFullBudget(t *testing.T) {
	half := strings.Repeat("x", 64<<10)
	for _, streamed := range []bool{false, true} {
		t.Run(fmt.Sprint("streamed: ", streamed), func(t *testing.T) {
			inBubbles(t, bothProtocols, func(t *testing.T, tr transport) {
				server := &brisk.Server{MaxBufferedBytes: 1 << 20, StreamRequestBody: streamed, Handler: func(ctx *brisk.RequestCtx) {
					fmt.Fprint(ctx, len(ctx.PostBody()))
				}}
				p := tr.peerInBubble(t, server).send(head("POST", "/", "Content-Length: 131072") + half)
				synctest.Wait()
				exhaust(t, server)
				p.send(half).reply().is(200, "131072")
			})
		})
	}
}

func TestTimeLostInAWaitForMemoryIsNotTheClientsFault(t *testing.T) {
	upload := post("/", strings.Repeat("x", 200<<10))
	inBubbles(t, bothProtocols, func(t *testing.T, tr transport) {
		server := &brisk.Server{MaxBufferedBytes: 256 << 10, ReadTimeout: time.Second, Handler: func(*brisk.RequestCtx) { time.Sleep(2 * time.Second) }}
		tr.peerInBubble(t, server).send(upload)
		synctest.Wait()
		second := tr.peerInBubble(t, server)
		go io.WriteString(second, upload)
		if status := second.reply().StatusCode; status != 200 && status != 503 {
			t.Errorf("status %d", status)
		}
		time.Sleep(time.Minute)
	})
}

func TestStreamsWithoutWindowCannotExceedTheBudget(t *testing.T) {
	inBubbles(t, []transport{portableH2C}, func(t *testing.T, tr transport) {
		server := &brisk.Server{MaxBufferedBytes: 256 << 10, Handler: func(ctx *brisk.RequestCtx) { ctx.SetBody(make([]byte, 16000)) }}
		f := tr.framesInBubble(t, server, streamWindow(1))
		go io.Copy(io.Discard, f.conn)
		for i := range uint32(100) {
			f.request(2*i+1, true, "GET", "/")
			synctest.Wait()
		}
		if stats := server.Stats(); stats.BufferedBytes > 300<<10 || stats.RejectedMemory < 80 {
			t.Errorf("%d bytes are held, and %d streams were refused", stats.BufferedBytes, stats.RejectedMemory)
		}
	})
}

func TestPipelinedRequestsAreShedByTheirOwnWait(t *testing.T) {
	inBubbles(t, []transport{portableTCP}, func(t *testing.T, tr transport) {
		server := &brisk.Server{MaxQueueWait: 20 * time.Millisecond, Handler: func(*brisk.RequestCtx) { time.Sleep(10 * time.Millisecond) }}
		p := tr.peerInBubble(t, server).send(strings.Repeat(get("/"), 50))
		for range 50 {
			p.reply()
		}
		equal(t, "the requests served", server.Stats().Requests, 13)
	})
}

func TestConcurrencyLimitForgetsAWaiterThatLeaves(t *testing.T) {
	inBubbles(t, bothProtocols, func(t *testing.T, tr transport) {
		handler, held, release := holding(sayOK)
		server := &brisk.Server{Handler: middleware.ConcurrencyLimit(middleware.ConcurrencyLimitConfig{Limit: 1, MaxWaiting: 1})(handler)}
		first := tr.peerInBubble(t, server).send(get("/hold"))
		<-held
		left := tr.peerInBubble(t, server).send(get("/"))
		synctest.Wait()
		left.Close()
		synctest.Wait()
		live := tr.peerInBubble(t, server).send(get("/"))
		synctest.Wait()
		release()
		first.reply().is(200, "")
		live.reply().is(200, "ok")
	})
}

func TestContextThatIsMadeAsItsRequestEndsIsCancelled(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		contexts := make(chan context.Context, 1)
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			ctx.SetUserValue("late", closerFunc(func() { contexts <- ctx.Context() }))
		})
		s.ask(get("/")).is(200, "")
		receive(t, receive(t, contexts).Done())
	})
}

func TestOutcomeOfAResetStreamHasTheBytesThatWereSent(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		sent := make(chan int64, 1)
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			ctx.OnEnd(func(o *brisk.Outcome) { sent <- o.BodyBytes })
			ctx.SetBody(make([]byte, 1<<20))
		})
		f := s.dialFrames(streamWindow(1000))
		f.request(1, true, "GET", "/")
		next[*http2.DataFrame](f)
		must(t, f.WriteRSTStream(1, http2.ErrCodeCancel))
		equal(t, "BodyBytes", receive(t, sent), 1000)
	})
}

func TestConcurrentUploadsTakeTurnsWithinASmallBudget(t *testing.T) {
	upload := make([]byte, 1<<20)
	inTurn(t, []transport{engineTCP, engineH2C}, func(t *testing.T, tr transport) {
		s := tr.start(t, &brisk.Server{Handler: sayOK, MaxBufferedBytes: 10 << 20})
		client := s.hostClient()
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() {
				req, resp := new(brisk.Request), new(brisk.Response)
				req.Header.SetMethod("POST")
				req.SetRequestURI("http://example.test/")
				req.SetBodyRaw(upload)
				if err := client.Do(req, resp); err != nil || resp.StatusCode() != 200 {
					t.Errorf("status %d, and %v", resp.StatusCode(), err)
				}
			})
		}
		callers.Wait()
		s.awaitEmptyBudget()
	})
}
