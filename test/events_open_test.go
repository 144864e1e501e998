package test

import (
	"bytes"
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/sse"
)

// openStreams serves streams that have sent "hi", after calling more with each.
func (tr transport) openStreams(t *testing.T, more func(*brisk.RequestCtx, *sse.Stream)) (*site, <-chan *sse.Stream) {
	opened := make(chan *sse.Stream, 4)
	return tr.handle(t, func(ctx *brisk.RequestCtx) {
		s := sse.Open(ctx)
		_ = s.Send(sse.Event{Data: "hi"})
		if more != nil {
			more(ctx, s)
		}
		opened <- s
	}), opened
}

func TestOpenStreamIsSentToUntilItIsClosed(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s, opened := tr.openStreams(t, func(ctx *brisk.RequestCtx, _ *sse.Stream) {
			if string(ctx.Path()) == "/conn" {
				ctx.Conn()
			}
		})
		for _, path := range []string{"/", "/conn"} {
			resp, stream := s.dial().send(get(path)).header("GET"), receive(t, opened)
			equal(t, "type", resp.Header.Get("Content-Type"), "text/event-stream")
			expectText(t, resp.Body, "data: hi\n\n")
			long := strings.Repeat("x", 200_000)
			go func() {
				_ = stream.Send(sse.Event{Name: "long", Data: long})
				stream.Close()
			}()
			rest, err := io.ReadAll(resp.Body)
			must(t, err)
			equal(t, "the rest is the long event", string(rest) == "event: long\ndata: "+long+"\n\n", true)
			equal(t, "Send fails", stream.Send(sse.Event{}) != nil, true)
			equal(t, "context", stream.Context().Err(), context.Canceled)
		}
	})
}

func TestOpenStreamThatEndsInItsHandler(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s, opened := tr.openStreams(t, func(ctx *brisk.RequestCtx, s *sse.Stream) {
			if string(ctx.Path()) == "/replaced" {
				ctx.Error("no", 403)
			} else {
				s.Close()
			}
		})
		s.ask(get("/")).is(200, "data: hi\n\n")
		receive(t, opened)
		s.ask(get("/replaced")).is(403, "no")
		receive(t, receive(t, opened).Context().Done())
		equal(t, "HEAD", s.dial().send(head("HEAD", "/")).header("HEAD").StatusCode, 200)
		receive(t, receive(t, opened).Context().Done())
	})
}

func TestOpenStreamServesHTTP10(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		s, _ := tr.openStreams(t, func(_ *brisk.RequestCtx, s *sse.Stream) { s.Close() })
		all, err := io.ReadAll(s.dial().send("GET / HTTP/1.0\r\n\r\n").in)
		must(t, err)
		equal(t, "the body has no chunks", bytes.HasSuffix(all, []byte("\r\n\r\ndata: hi\n\n")), true)
	})
}

func TestOpenStreamBeatsAndSeesItsPeerLeave(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s, opened := tr.openStreams(t, nil)
		p := s.dial().send(get("/"))
		body, stream := p.header("GET").Body, receive(t, opened)
		expectText(t, body, "data: hi\n\n")
		stream.SetHeartbeat(5 * time.Millisecond)
		expectText(t, body, ":\n\n:\n\n")
		p.Close()
		receive(t, stream.Context().Done())

		p = s.dial().send(get("/"))
		expectText(t, p.header("GET").Body, "data: hi\n\n")
		p.Close()
		ended := receive(t, opened).Context()
		receive(t, ended.Done())
		equal(t, "cause", context.Cause(ended), brisk.ErrPeerLeft)
	})
}

func TestShutdownCompletesOpenStreams(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s, opened := tr.openStreams(t, nil)
		resp, stream := s.dial().send(get("/")).header("GET"), receive(t, opened)
		stopped := s.shutDown(context.Background())
		body, err := io.ReadAll(resp.Body)
		must(t, err)
		equal(t, "events", string(body), "data: hi\n\n")
		equal(t, "cause", context.Cause(stream.Context()), brisk.ErrShuttingDown)
		must(t, receive(t, stopped))
	})
}

func TestParkedStreamDropsAPeerThatKeepsSending(t *testing.T) {
	if !hasEngine {
		t.Skip("elsewhere the input is not read")
	}
	each(t, []transport{engineTCP, engineTLS}, func(t *testing.T, tr transport) {
		s, opened := tr.openStreams(t, nil)
		p := s.dial().send(get("/"))
		body, stream := p.header("GET").Body, receive(t, opened)
		p.send("\r\n")
		must(t, stream.Send(sse.Event{Data: "still here"}))
		expectText(t, body, "data: hi\n\ndata: still here\n\n")
		p.Write(make([]byte, 65<<10))
		receive(t, stream.Context().Done())
	})
}
