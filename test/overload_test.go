package test

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
	"github.com/brisk/brisk/websocket"
)

const overloaded = "The server is overloaded"

// holding returns a handler that keeps the requests for /hold, and the function that lets them go.
func holding(next brisk.RequestHandler) (h brisk.RequestHandler, held chan struct{}, release func()) {
	held, released := make(chan struct{}, 16), make(chan struct{})
	return func(ctx *brisk.RequestCtx) {
		if string(ctx.Path()) == "/hold" {
			held <- struct{}{}
			<-released
			return
		}
		next(ctx)
	}, held, func() { close(released) }
}

func (s *site) awaitEmptyBudget() {
	s.t.Helper()
	s.await("the budget is unused", func(stats brisk.Stats) bool { return stats.BufferedBytes == 0 })
}

func TestLargeUploadWaitsForMemoryWhileSmallRequestsPass(t *testing.T) {
	upload := strings.Repeat("x", 200<<10)
	eachTransport(t, func(t *testing.T, tr transport) {
		handler, held, release := holding(sayOK)
		s := tr.start(t, &brisk.Server{Handler: handler, MaxBufferedBytes: 256 << 10})
		first := s.dial().send(post("/hold", upload)) // it is over the budget, and passes as the oldest
		receive(t, held)
		s.ask(get("/")).is(200, "ok")
		before, second := s.Stats().BufferedBytes, s.dial()
		go io.WriteString(second, post("/", upload))
		s.await("the second waits", func(stats brisk.Stats) bool { return stats.BufferedBytes > before })
		s.ask(post("/", upload[:20<<10])).is(200, "ok")
		equal(t, "requests", s.Stats().Requests, 3)
		release()
		first.reply().is(200, "")
		second.reply().is(200, "ok")
		s.awaitEmptyBudget()
	})
}

func TestUploadGetsMemoryWhenItIsReleasedOrA503(t *testing.T) {
	upload := strings.Repeat("x", 1500<<10)
	inBubbles(t, bothProtocols, func(t *testing.T, tr transport) {
		var hold atomic.Int64
		server := &brisk.Server{MaxBufferedBytes: 4 << 20, Handler: func(*brisk.RequestCtx) { time.Sleep(time.Duration(hold.Swap(0))) }}
		send := func(after time.Duration) *peer {
			hold.Store(int64(after))
			p := tr.peerInBubble(t, server)
			go io.WriteString(p, post("/", upload))
			synctest.Wait()
			return p
		}
		first, second, third := send(15*time.Second), send(time.Minute), send(0)
		expectAfter(t, 10*time.Second, func() { third.reply().is(503, overloaded).has("Retry-After", "1") })
		third.Close()
		fourth := send(0)
		expectAfter(t, 5*time.Second, func() { fourth.reply().is(200, "") })
		first.reply().is(200, "")
		second.reply().is(200, "")
		time.Sleep(time.Minute)
	})
}

func TestUnreadResponsesCountTowardsTheBudget(t *testing.T) {
	large := make([]byte, 8<<20)
	inTurn(t, []transport{engineTCP, portableH2C}, func(t *testing.T, tr transport) {
		outcomes := make(chan error, 2)
		s := tr.start(t, &brisk.Server{MaxBufferedBytes: 4 << 20, Handler: func(ctx *brisk.RequestCtx) {
			ctx.OnEnd(func(o *brisk.Outcome) { outcomes <- o.Err })
			ctx.SetBody(large)
		}})
		var deaf net.Conn
		if tr.http2 {
			f := s.dialFrames(streamWindow(0))
			f.request(1, true, "GET", "/")
			deaf = f.conn
		} else {
			deaf = s.dial().send(get("/"))
		}
		s.await("the response is held", func(stats brisk.Stats) bool { return stats.BufferedBytes >= 8<<20 })
		s.ask(get("/")).is(503, overloaded)
		equal(t, "the outcome is ErrOverloaded", errors.Is(receive(t, outcomes), brisk.ErrOverloaded), true)
		deaf.Close()
		s.awaitEmptyBudget()
	})
}

func TestPartialHeadersCountTowardsTheBudget(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		s := tr.start(t, &brisk.Server{Handler: sayOK, MaxBufferedBytes: 60 << 10})
		slow := s.dial().send("GET / HTTP/1.1\r\n")
		s.await("the header is counted", func(stats brisk.Stats) bool { return stats.BufferedBytes > 0 })
		s.ask("GET / HTTP/1.1\r\nX: "+strings.Repeat("x", 40<<10)).is(503, overloaded).closes()
		s.ask(get("/")).is(200, "ok")
		slow.send("Host: h\r\n\r\n").reply().is(200, "ok")
		s.awaitEmptyBudget()
	})
}

func TestHTTP2WindowIsWithheldUntilTheBodyIsRead(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		read := make(chan struct{})
		s := tr.start(t, &brisk.Server{StreamRequestBody: true, Handler: func(ctx *brisk.RequestCtx) {
			<-read
			io.Copy(io.Discard, ctx.RequestBodyStream())
		}})
		f := s.dialFrames()
		f.request(1, false, "POST", "/", "content-length: 1000000")
		for range 4 {
			must(t, f.WriteData(1, false, make([]byte, 16<<10)))
		}
		s.await("the window is counted", func(stats brisk.Stats) bool { return stats.BufferedBytes == 64<<10 })
		close(read)
		for granted := 0; granted < 448<<10; {
			if update := next[*http2.WindowUpdateFrame](f); update.StreamID == 1 {
				granted += int(update.Increment)
			}
		}
		f.conn.Close()
		s.awaitEmptyBudget()
	})
}

func TestWebSocketMessagesCountTowardsTheBudget(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			_ = websocket.Accept(ctx, nil, func(c *websocket.Conn) { _, _, _ = c.Read(c.Context()) })
		})
		p := s.dial().send(get("/", "Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA=="))
		equal(t, "status", p.header("GET").StatusCode, 101)
		p.send("\x82\xfe\xff\xff\x00\x00\x00\x00" + strings.Repeat("x", 40<<10))
		s.await("the message is counted", func(stats brisk.Stats) bool { return stats.BufferedBytes >= 40<<10 })
		p.Close()
		s.awaitEmptyBudget()
	})
}

// A listener that nobody accepts from yet is a queue that a test can make as long as it likes.
func (tr transport) unstarted(t *testing.T, server *brisk.Server) (s *site, start func()) {
	server.H2C, server.Logger = true, new(logBook)
	s = &site{Server: server, t: t, transport: tr, listener: tr.listen(t)}
	return s, func() {
		go func() { _ = tr.serve(server, s.listener) }()
		t.Cleanup(func() { s.listener.Close() })
	}
}

func TestTimeInTheAcceptQueueIsWaiting(t *testing.T) {
	if !hasEngine {
		t.Skip("only Linux tells how long input has waited")
	}
	each(t, []transport{engineTCP, portableTCP, engineH2C}, func(t *testing.T, tr transport) {
		server := &brisk.Server{Handler: sayOK, MaxQueueWait: 10 * time.Millisecond, ProbePaths: []string{"/livez"}}
		var accepted atomic.Int32
		server.ConnState = func(_ net.Conn, state brisk.ConnState) {
			if state == brisk.StateNew && accepted.Add(1) > 1 {
				eventually(t, "the first is served", func() bool { return server.Stats().Requests > 0 })
				time.Sleep(150 * time.Millisecond) // the queue lasts
			}
		}
		s, start := tr.unstarted(t, server)
		first := s.dial().send(get("/"))
		late := s.dial().send(get("/"))
		time.Sleep(100 * time.Millisecond) // in the accept queue
		start()
		if statuses := first.reply().StatusCode + late.reply().StatusCode; statuses == 400 {
			t.Error("neither request was shed")
		}
		late.send(get("/livez")).reply().is(200, "ok") // the connection stays open
		equal(t, "shedding is counted", s.Stats().RejectedQueueWait > 0, true)
	})
}

func TestRequestWhosePeerLeftWhileQueuedStartsCancelled(t *testing.T) {
	if !hasEngine {
		t.Skip("elsewhere only a read finds the end of the input")
	}
	each(t, []transport{engineTCP, portableTCP}, func(t *testing.T, tr transport) {
		s, start := tr.unstarted(t, &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
			if ctx.Context().Err() != nil {
				ctx.SetBodyString("cancelled")
			}
		}})
		left, stayed := s.dial().send(get("/")), s.dial().send(get("/"))
		left.closeWrite()
		start()
		left.reply().is(200, "cancelled")
		stayed.reply().is(200, "")
	})
}

func TestStreamThatWasResetWhileQueuedStartsCancelled(t *testing.T) {
	each(t, []transport{engineH2C, portableH2C}, func(t *testing.T, tr transport) {
		causes := make(chan error, 1)
		s, start := tr.unstarted(t, &brisk.Server{Handler: func(ctx *brisk.RequestCtx) { causes <- ctx.Context().Err() }})
		conn, err := s.connectDirectly()
		must(t, err)
		defer conn.Close()
		io.WriteString(conn, http2.ClientPreface)
		f := http2.NewFramer(conn, conn)
		must(t, f.WriteSettings())
		must(t, f.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, EndStream: true, EndHeaders: true, BlockFragment: []byte("\x82\x86\x84\x01\x01h")}))
		must(t, f.WriteRSTStream(1, http2.ErrCodeCancel))
		start()
		equal(t, "the context is cancelled", receive(t, causes) != nil, true)
	})
}

func TestConcurrencyLimit(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		handler, held, release := holding(sayOK)
		limit := middleware.ConcurrencyLimit(middleware.ConcurrencyLimitConfig{Limit: 1, MaxWait: patience, MaxWaiting: 1})
		s := tr.start(t, &brisk.Server{Handler: limit(handler), ProbePaths: []string{"/livez"}})
		first := s.dial().send(get("/hold"))
		receive(t, held)
		statuses := make(chan int, 2)
		for range 2 {
			p := s.dial().send(get("/"))
			go func() { statuses <- p.reply().StatusCode }()
		}
		equal(t, "the one that cannot wait", receive(t, statuses), 503)
		s.ask(get("/livez")).is(200, "ok")
		release()
		first.reply().is(200, "")
		equal(t, "the one that has waited", receive(t, statuses), 200)
		equal(t, "refusals", s.Stats().RejectedInFlight, 1)
	})
}

func TestConcurrencyLimitWaitsForABoundedTime(t *testing.T) {
	inBubbles(t, bothProtocols, func(t *testing.T, tr transport) {
		handler, held, release := holding(sayOK)
		log := new(logBook)
		accessLog := middleware.AccessLog(middleware.AccessLogConfig{Logger: slog.New(slog.NewTextHandler(log, nil))})
		server := &brisk.Server{Handler: accessLog(middleware.ConcurrencyLimit(middleware.ConcurrencyLimitConfig{Limit: 1})(handler))}
		first := tr.peerInBubble(t, server).send(get("/hold"))
		<-held
		expectAfter(t, time.Second, func() { tr.peerInBubble(t, server).send(get("/")).reply().is(503, overloaded).has("Retry-After", "1") })
		log.await(t, "requests in flight")
		release()
		first.reply().is(200, "")
	})
}
