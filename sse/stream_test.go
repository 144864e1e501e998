package sse

import (
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
)

func streaming(produce func(*Stream)) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) { Serve(ctx, produce) }
}

func TestStreamResumesAndSurvivesABadEvent(t *testing.T) {
	var kept *Stream
	handler := brisk.CompressHandler(streaming(func(s *Stream) {
		kept = s
		for _, bad := range []Event{{Name: "a\ndata: b"}, {ID: "1\r"}, {ID: "\x00"}} {
			if s.Send(bad) == nil {
				t.Errorf("%#v was sent", bad)
			}
		}
		if err := s.Send(Event{Data: "after " + s.LastEventID()}); err != nil {
			t.Error(err)
		}
	}))
	resp := brisktest.Get(t, handler, "/", "Last-Event-ID: 41", "Accept-Encoding: gzip")
	if string(resp.Body()) != "data: after 41\n\n" || string(resp.Header.ContentType()) != "text/event-stream" {
		t.Errorf("got %s", resp)
	}
	if kept.Send(Event{}) == nil || kept.Context().Err() == nil {
		t.Error("the stream outlives its function")
	}
}

func TestHeadStartsNoProducer(t *testing.T) {
	resp := brisktest.Call(t, streaming(func(*Stream) { t.Error("called") }), "HEAD", "/", "")
	if string(resp.Header.ContentType()) != "text/event-stream" || resp.Header.ContentLength() >= 0 {
		t.Errorf("got %s", &resp.Header)
	}
}

func TestHeartbeatsFillOnlySilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ctx brisk.RequestCtx
		Serve(&ctx, func(s *Stream) {
			time.Sleep(40 * time.Second)
			_ = s.Send(Event{Data: "a"})
			time.Sleep(14 * time.Second)
			_ = s.Send(Event{Data: "b"})
			s.SetHeartbeat(time.Second)
			time.Sleep(1500 * time.Millisecond)
			s.SetHeartbeat(0)
			time.Sleep(time.Hour)
		})
		if got, want := string(ctx.Response.Body()), ":\n\n:\n\ndata: a\n\ndata: b\n\n:\n\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestFailedHeartbeatEndsTheContext(t *testing.T) {
	synctest.Test(t, func(*testing.T) {
		var ctx brisk.RequestCtx
		ended := make(chan struct{})
		Serve(&ctx, func(s *Stream) { <-s.Context().Done(); close(ended) })
		ctx.Response.BodyStream().(io.Closer).Close()
		<-ended // or the bubble reports a deadlock
	})
}

func TestConcurrentEventsStayWhole(t *testing.T) {
	const senders, each = 4, 5
	data := strings.Repeat(strings.Repeat("a", 999)+"\n", 10)
	resp := brisktest.Get(t, streaming(func(s *Stream) {
		s.SetHeartbeat(time.Microsecond)
		var all sync.WaitGroup
		for range senders {
			all.Go(func() {
				for range each {
					_ = s.Send(Event{Data: data})
				}
			})
		}
		all.Wait()
	}), "/")
	events := dispatch(string(resp.Body()))
	for _, e := range events {
		if e.Data != data {
			t.Fatalf("an event has %d bytes, want %d", len(e.Data), len(data))
		}
	}
	if len(events) != senders*each {
		t.Errorf("got %d events", len(events))
	}
}
