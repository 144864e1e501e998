package test

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
)

func TestTrickledBodyCannotHoldAShutdownThatHasNoDeadline(t *testing.T) {
	const size, gap = 10, 20 * time.Second
	readAll := func(ctx *brisk.RequestCtx) {
		if stream := ctx.RequestBodyStream(); stream != nil {
			if _, err := io.ReadAll(stream); err != nil {
				ctx.Error(err.Error(), brisk.StatusRequestTimeout)
			}
		}
	}
	for name, c := range map[string]struct {
		streamed    bool
		readTimeout time.Duration
		deadline    bool
		status      int
		after       time.Duration
	}{
		"buffered":           {status: 408, after: 2 * gap},
		"streamed":           {streamed: true, status: 408, after: 2 * gap},
		"with a ReadTimeout": {readTimeout: time.Hour, status: 200, after: size * gap},
		"with a deadline":    {deadline: true, status: 200, after: size * gap},
	} {
		t.Run(name, func(t *testing.T) {
			inBubbles(t, everyPortable, func(t *testing.T, tr transport) {
				server := &brisk.Server{Handler: readAll, StreamRequestBody: c.streamed, ReadTimeout: c.readTimeout}
				p := tr.peerInBubble(t, server).send(head("POST", "/", "Content-Length: 10"))
				synctest.Wait()
				go func() {
					for range size {
						time.Sleep(gap)
						io.WriteString(p, "x")
					}
				}()
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				if !c.deadline {
					ctx = context.WithoutCancel(ctx)
				}
				done := make(chan error)
				go func() { done <- server.ShutdownWithContext(ctx) }()
				expectAfter(t, c.after, func() { equal(t, "status", p.reply().StatusCode, c.status) })
				p.Close()
				must(t, receive(t, done))
				time.Sleep(size * gap)
			})
		})
	}
}
