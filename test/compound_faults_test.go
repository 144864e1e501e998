package test

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"testing"
	"time"

	"github.com/brisk/brisk"
)

func TestTimeoutInAnErrorHandlerAnswersOnlyItsOwnRequest(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.start(t, &brisk.Server{Handler: sayOK, GetOnly: true, ErrorHandler: func(ctx *brisk.RequestCtx, _ error) {
			ctx.TimeoutError("late")
		}})
		for range 10 {
			s.ask(post("/", "")).is(408, "late")
			s.awaitNoConns()
			s.ask(get("/")).is(200, "ok")
		}
	})
}

func TestPanicWhileAPanicIsReportedCostsOneRequest(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			ctx.OnEnd(func(*brisk.Outcome) { explode() })
			explode()
		})
		s.ask(get("/")).is(500, "Internal Server Error")
		s.await("both are counted", func(stats brisk.Stats) bool { return stats.Panics == 2 })
	})
}

func TestUnwantedBodyMayNotTrickleForEver(t *testing.T) {
	inBubbles(t, portableHTTP1, func(t *testing.T, tr transport) {
		p := tr.peerInBubble(t, &brisk.Server{Handler: sayOK, StreamRequestBody: true})
		p.send(head("POST", "/", "Content-Length: 1000")).reply().is(200, "ok")
		expectAfter(t, 30*time.Second, func() {
			time.Sleep(20 * time.Second)
			p.send("x").expectClosed()
		})
	})
}

// quietEvents answers with an event stream whose Read waits until it is closed.
func quietEvents(ctx *brisk.RequestCtx) {
	source, _ := net.Pipe()
	ctx.SetContentType("text/event-stream")
	ctx.SetBodyStream(source, -1)
}

func TestQuietEventReaderIsClosedWhenItsPeerLeaves(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, quietEvents)
		p := s.dial().send(get("/"))
		p.header("GET")
		p.vanish()
		s.awaitNoConns()
	})
}

func TestEventStreamThatStartsAfterShutdownsDeadlineEnds(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		proceed := make(chan struct{})
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			<-proceed
			quietEvents(ctx)
		})
		s.dial().send(get("/"))
		s.await("the request is in", func(stats brisk.Stats) bool { return stats.Requests == 1 })
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		equal(t, "error", s.ShutdownWithContext(ctx), context.Canceled)
		close(proceed)
		s.awaitNoConns()
	})
}

func TestClosingTheHandleCancelsTheContext(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.start(t, &brisk.Server{ConnState: func(net.Conn, brisk.ConnState) {}, Handler: func(ctx *brisk.RequestCtx) {
			done := ctx.Context().Done()
			ctx.Conn().Close()
			<-done
		}})
		s.dial().send(get("/")).expectClosed()
		s.awaitNoConns()
	})
}

func TestNextProtoLeavesHTTP1OnOffer(t *testing.T) {
	each(t, []transport{engineTLS, portableOwnTLS}, func(t *testing.T, tr transport) {
		server := &brisk.Server{Handler: sayOK}
		server.NextProto("other/1", func(net.Conn) error { return io.EOF })
		config := clientTLS()
		config.NextProtos = []string{"h2", "http/1.1"}
		newPeer(t, tls.Client(tr.start(t, server).dial().bare(), config)).send(get("/")).reply().is(200, "ok")
	})
}
