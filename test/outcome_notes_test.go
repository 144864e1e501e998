package test

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
)

func TestAnOutcomeHasTheFieldsAndNotesOfItsOwnRequest(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		ends, noted := make(chan string, 4), make(chan bool, 1)
		release := make(chan struct{})
		record := func(o *brisk.Outcome) {
			ends <- fmt.Sprintf("%s|%s|%s|%s|%v|%s", o.Host, o.UserAgent, o.Referer, o.Backend, o.BackendDuration, o.Cache)
		}
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			x := exchange.Of(ctx)
			x.NoteCache("unobserved")
			ctx.OnEnd(record)
			ctx.Request.Header.SetHost("rewritten")
			switch string(ctx.Path()) {
			case "/notes":
				x.NoteBackend("first", time.Second)
				x.NoteBackend("second", time.Second)
				x.NoteCache("miss")
			case "/late":
				brisk.TimeoutHandler(func(*brisk.RequestCtx) {
					<-release
					x.NoteBackend("late", time.Second)
					noted <- x.Observed()
				}, time.Millisecond, "late")(ctx)
			}
		})
		p := s.dial()
		go io.Copy(io.Discard, p.in)
		for _, c := range [][2]string{{"/notes", "second|2s|miss"}, {"/", "|0s|"}, {"/late", "|0s|"}} {
			p.send("GET " + c[0] + " HTTP/1.1\r\nHost: a.test\r\nUser-Agent: agent\r\nreferer: from\r\n\r\n")
			equal(t, "outcome", receive(t, ends), "a.test|agent|from|"+c[1])
		}
		close(release)
		equal(t, "observed after the end", receive(t, noted), false)
	})
}
