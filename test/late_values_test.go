package test

import (
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
)

func TestUserValuesAreClosedWhenALateHandlerReturns(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		proceed, events := make(chan struct{}), make(chan string, 2)
		s := tr.handle(t, brisk.TimeoutHandler(func(ctx *brisk.RequestCtx) {
			ctx.SetUserValue("file", closerFunc(func() {
				events <- "closed"
				panic("in Close")
			}))
			<-proceed
			events <- "returned"
		}, time.Millisecond, "busy"))
		s.ask(get("/")).is(408, "busy")
		close(proceed)
		equal(t, "events", receive(t, events)+" "+receive(t, events), "returned closed")
		s.log.await(t, "in Close")
	})
}

func TestUserValuesOutlastAllWhoMayUseThemAfterATimeout(t *testing.T) {
	const never = -1
	sleep := func(*brisk.RequestCtx) { time.Sleep(time.Minute) }
	timed := func(h brisk.RequestHandler, d time.Duration) brisk.RequestHandler {
		return brisk.TimeoutHandler(h, d, "busy")
	}
	for name, c := range map[string]struct {
		handler brisk.RequestHandler
		closed  time.Duration
	}{
		"the handler":      {timed(sleep, time.Second), time.Minute},
		"an inner timeout": {timed(timed(sleep, 2*time.Second), time.Second), time.Minute},
		"a wrapper": {func(ctx *brisk.RequestCtx) {
			timed(sleep, time.Second)(ctx)
			time.Sleep(time.Hour)
		}, time.Hour + time.Second},
		"a function that waits for the outcome": {func(ctx *brisk.RequestCtx) {
			ctx.OnEnd(func(*brisk.Outcome) { time.Sleep(time.Hour) })
			timed(sleep, time.Second)(ctx)
		}, time.Hour + time.Second},
		"whoever called TimeoutError": {timed(func(ctx *brisk.RequestCtx) {
			sleep(ctx)
			ctx.TimeoutError("mine")
		}, time.Second), never},
	} {
		expect := func(t *testing.T, serve func(brisk.RequestHandler)) {
			start, closed := time.Now(), make(chan time.Duration, 2)
			serve(func(ctx *brisk.RequestCtx) {
				ctx.SetUserValue("file", closerFunc(func() { closed <- time.Since(start) }))
				c.handler(ctx)
			})
			time.Sleep(2 * time.Hour)
			closed <- never
			equal(t, "closed after", <-closed, c.closed)
		}
		t.Run(name, func(t *testing.T) {
			inBubbles(t, everyPortable, func(t *testing.T, tr transport) {
				expect(t, func(h brisk.RequestHandler) {
					tr.peerInBubble(t, &brisk.Server{Handler: h}).send(get("/")).reply().is(408, "busy")
				})
			})
			synctest.Test(t, func(t *testing.T) {
				expect(t, func(h brisk.RequestHandler) {
					(&adaptor.HTTPHandler{Handler: h}).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest("GET", "/", nil))
				})
			})
		})
	}
}
