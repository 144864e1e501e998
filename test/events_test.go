package test

import (
	"context"
	"io"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/sse"
)

// greeter sends an event, waits for the stream's context, and tries to send another.
func greeter(cause chan<- error) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) {
		sse.Serve(ctx, func(s *sse.Stream) {
			_ = s.Send(sse.Event{Data: "hi"})
			<-s.Context().Done()
			_ = s.Send(sse.Event{Data: "bye"})
			cause <- context.Cause(s.Context())
		})
	}
}

func TestEventArrivesAtOnceAndDepartureEndsTheStream(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		cause := make(chan error, 1)
		p := tr.handle(t, greeter(cause)).dial().send(get("/"))
		first := make([]byte, len("data: hi\n\n"))
		_, err := io.ReadFull(p.header("GET").Body, first)
		must(t, err)
		equal(t, "event", string(first), "data: hi\n\n")
		p.Close()
		equal(t, "cause", receive(t, cause), brisk.ErrPeerLeft)
	})
}

func TestEventStreamHasALastWordAtShutdown(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		cause := make(chan error, 1)
		s := tr.handle(t, greeter(cause))
		resp := s.dial().send(get("/")).header("GET")
		stopped := s.shutDown(context.Background())
		body, err := io.ReadAll(resp.Body)
		must(t, err)
		equal(t, "events", string(body), "data: hi\n\ndata: bye\n\n")
		equal(t, "cause", receive(t, cause), brisk.ErrShuttingDown)
		must(t, receive(t, stopped))
	})
}
