package test

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brisk/brisk"
)

func (s *site) shutDown(ctx context.Context) <-chan error {
	result := make(chan error, 1)
	go func() { result <- s.ShutdownWithContext(ctx) }()
	return result
}

func TestShutdownFinishesRequestsAndClosesTheRest(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		proceed, begun := make(chan struct{}), make(chan struct{}, 3)
		s := tr.start(t, &brisk.Server{
			HeaderReceived: func(*brisk.RequestHeader) (_ brisk.RequestConfig) {
				begun <- struct{}{}
				return
			},
			Handler: func(ctx *brisk.RequestCtx) {
				if string(ctx.Path()) == "/wait" {
					<-ctx.Done()
					<-proceed
				}
				echoBody(ctx)
			},
		})
		silent, idle := s.dial(), s.dial()
		idle.send(get("/")).reply()
		waiting := s.dial().send(post("/wait", "late"))
		uploading := s.dial().send(head("POST", "/", "Content-Length: 2") + "a")
		for range cap(begun) { // Stats would not do: a preface makes a connection active too
			receive(t, begun)
		}
		s.await("the handler waits", func(stats brisk.Stats) bool { return stats.Requests == 2 })

		result := s.shutDown(context.Background())
		must(t, receive(t, s.served))
		idle.expectClosed()
		if !tr.http2 {
			silent = newPeer(t, silent.bare())
		}
		silent.expectClosed()
		uploading.send("b").reply().is(200, "ab").closes()
		equal(t, "results before the last response", len(result), 0)
		close(proceed)
		waiting.reply().is(200, "late").closes()
		must(t, receive(t, result))
		equal(t, "log", s.log.String(), "")
	})
}

func TestShutdownTellsEventStreams(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, eventSource(nil, make(chan error, 1)))
		resp := s.dial().send(get("/")).header("GET")
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		must(t, s.ShutdownWithContext(ctx))
		body, err := io.ReadAll(resp.Body)
		must(t, err)
		equal(t, "last words", string(body), "bye")
	})
}

// deafStream writes until that fails.
func deafStream(contentType string, ended chan<- struct{}) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) {
		ctx.SetContentType(contentType)
		ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
			for w.WriteByte('.') == nil && w.Flush() == nil {
				time.Sleep(10 * time.Millisecond)
			}
			close(ended)
		})
	}
}

func TestShutdownsDeadlineClosesStreamsAndSparesHandlers(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		proceed, ended := make(chan struct{}), make(chan struct{})
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			if ctx.IsGet() {
				deafStream("text/plain", ended)(ctx)
				return
			}
			<-proceed
			sayOK(ctx)
		})
		stream, slow := s.dial().send(get("/")).header("GET"), s.dial().send(post("/", ""))
		s.await("both are in", func(stats brisk.Stats) bool { return stats.Requests == 2 })

		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
		defer cancel()
		equal(t, "error", s.ShutdownWithContext(ctx), context.DeadlineExceeded)
		receive(t, ended)
		_, err := io.ReadAll(stream.Body)
		equal(t, "the stream is seen to be cut", err != nil, true)
		close(proceed)
		slow.reply().is(200, "ok").closes()
	})
}

func TestCloseOnShutdownStopsHijacks(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		for _, set := range []bool{false, true} {
			s := tr.start(t, &brisk.Server{CloseOnShutdown: set, Handler: func(ctx *brisk.RequestCtx) {
				<-ctx.Done()
				ctx.Hijack(func(net.Conn) {})
			}})
			p := s.dial().send(get("/"))
			s.await("the request is in", func(stats brisk.Stats) bool { return stats.Requests == 1 })
			must(t, s.Shutdown())
			equal(t, "Connection: close", p.reply().Close, set)
			equal(t, "hijacked", s.Stats().HijackedConns == 1, !set)
		}
	})
}

func TestServeReturnsWhenItsListenerIsClosedAndConnectionsGoOn(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, sayOK)
		p := s.dial()
		p.send(get("/")).reply()
		s.listener.Close()
		must(t, receive(t, s.served))
		p.send(get("/")).reply().is(200, "ok")
	})
}

func TestServerServesAgainAfterShutdown(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		server := &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
			if ctx.Err() == nil {
				sayOK(ctx)
			}
		}}
		must(t, server.Shutdown())
		for range 2 {
			equal(t, "Connection: close", tr.start(t, server).ask(get("/")).is(200, "ok").Close, false)
			must(t, server.Shutdown())
		}
	})
}

func TestShutdownUnderLoadLosesNoAcceptedRequest(t *testing.T) {
	inTurn(t, everyTransport, func(t *testing.T, tr transport) {
		defer noLeaks(t)()
		var handled, answered atomic.Int64
		s := tr.handle(t, func(*brisk.RequestCtx) {
			if handled.Add(1)%3 == 0 {
				time.Sleep(time.Millisecond)
			}
		})
		var peers sync.WaitGroup
		for range 50 {
			p := s.dial()
			p.send(get("/")).reply()
			answered.Add(1)
			peers.Go(func() {
				defer p.Close()
				for closing := false; !closing; answered.Add(1) {
					io.WriteString(p, post("/", "body"))
					resp, err := http.ReadResponse(p.in, nil)
					if err != nil {
						return
					}
					closing = resp.Close
				}
			})
		}
		eventually(t, "the load is on", func() bool { return answered.Load() > 2000 })
		must(t, s.Shutdown())
		peers.Wait()
		equal(t, "requests answered", answered.Load(), handled.Load())
	})
}
