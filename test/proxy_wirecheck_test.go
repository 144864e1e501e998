package test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/proxy"
)

// It runs alone, since the backend has only a second to answer a peer that has half-closed.
func TestWireCasesThroughTheProxy(t *testing.T) {
	inTurn(t, overHTTP1, func(t *testing.T, tr transport) {
		cases, err := wireCases()
		must(t, err)
		for _, stream := range []bool{false, true} {
			var players sync.WaitGroup
			for _, c := range cases {
				var completed logBook // a byte for each request that the backend has read to its end
				s := tr.gateway(t, &brisk.Server{StreamRequestBody: stream}, proxy.Config{Backends: []string{stdBackend(t, stdWireEcho(&completed))}})
				players.Go(func() {
					if stream && c.Name == "length-10g" { // a streamed body has no limit, so this is one that stops short
						c.HalfClose, c.Expect = true, []wireOutcome{{[]wireResponse{{Status: []string{"400"}}}, "closed"}}
					}
					if err := c.playThrough(s, &completed); err != nil {
						t.Errorf("%s, StreamRequestBody %v: %v", c.Name, stream, err)
					}
				})
			}
			players.Wait()
		}
	})
}

// playThrough also checks that the backend got as many whole requests as the peer got successes.
func (c wireCase) playThrough(s *site, completed *logBook) (faults error) {
	for _, outcome := range c.Expect {
		before := len(completed.String())
		err := c.play(s, outcome, false)
		if err != nil {
			faults = errors.Join(faults, err)
			continue
		}
		want := 0
		if outcome.Then == "open" {
			want++ // the request that proves it
		}
		for _, response := range outcome.Responses {
			if response.Status[0] == "200" {
				want++
			}
		}
		if got := len(completed.String()) - before; got != want && before == 0 {
			return fmt.Errorf("the backend got %d whole requests, want %d", got, want)
		}
		return nil
	}
	return faults
}

func stdWireEcho(completed io.Writer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		io.WriteString(completed, ".")
		w.Header().Set("X-Method", r.Method)
		w.Header().Set("X-Target", r.RequestURI)
		w.Header().Set("X-Probe", strings.Join(r.Header.Values("X-Probe"), ", "))
		w.Write(body)
	}
}
