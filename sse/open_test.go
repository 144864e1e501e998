package sse

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
)

func TestOpenStreamCanBeReadByMiddleware(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ctx brisk.RequestCtx
		s := Open(&ctx)
		if err := s.Send(Event{Data: strings.Repeat("x", maxEarly)}); err != errEarly {
			t.Errorf("an event for which there is no room gives %v", err)
		}
		_ = s.Send(Event{Data: "early"})
		time.AfterFunc(defaultHeartbeat+time.Second, func() {
			_ = s.Send(Event{Data: "late"})
			s.Close()
		})
		got, err := io.ReadAll(ctx.Response.BodyStream())
		if want := "data: early\n\n:\n\ndata: late\n\n"; string(got) != want || err != nil {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	})
}
