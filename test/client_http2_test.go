package test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/brisk/brisk"
)

// callOverHTTP2 serves handler, and returns a client of it with a maker of requests.
func (tr transport) callOverHTTP2(t *testing.T, handler brisk.RequestHandler) (*brisk.HostClient, func() *brisk.Request) {
	t.Cleanup(noLeaks(t))
	client := tr.start(t, &brisk.Server{Handler: handler, StreamRequestBody: true}).hostClient()
	return client, func() *brisk.Request {
		req := new(brisk.Request)
		req.Header.SetMethod("POST")
		req.SetRequestURI(tr.scheme() + "://example.test/")
		return req
	}
}

func TestOurClientMultiplexesCallsToOurServer(t *testing.T) {
	inTurn(t, overHTTP2, func(t *testing.T, tr transport) {
		client, post := tr.callOverHTTP2(t, func(ctx *brisk.RequestCtx) { ctx.SetBody(ctx.PostBody()) })
		var callers sync.WaitGroup
		for caller := range 30 {
			callers.Go(func() {
				req, resp := post(), new(brisk.Response)
				for size := 1; size < 1<<19; size *= 8 {
					content := strings.Repeat(fmt.Sprint(caller), size)
					req.SetBodyString(content)
					resp.StreamBody = caller%2 == 0
					if err := client.Do(req, resp); err != nil || string(resp.Body()) != content {
						t.Errorf("%v, with %d bytes of %d", err, len(resp.Body()), len(content))
					}
				}
			})
		}
		callers.Wait()
		if dials := client.PoolStats().Dials; dials != 1 {
			t.Errorf("%d connections", dials)
		}
	})
}

func TestOurClientConversesWithOurServerUntilItCancels(t *testing.T) {
	inTurn(t, overHTTP2, func(t *testing.T, tr transport) {
		served := make(chan context.Context, 1)
		client, post := tr.callOverHTTP2(t, func(ctx *brisk.RequestCtx) {
			served <- ctx.Context()
			ctx.Response.ImmediateHeaderFlush = true
			ctx.SetBodyStream(struct{ io.Reader }{ctx.RequestBodyStream()}, -1)
		})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		in, out := io.Pipe()
		req, resp := post(), &brisk.Response{StreamBody: true}
		req.SetBodyStream(in, -1)
		if err := client.DoContext(ctx, req, resp); err != nil {
			t.Fatal(err)
		}
		lines := bufio.NewReader(resp.BodyStream())
		for i := range 5 {
			fmt.Fprintln(out, i)
			if line, err := lines.ReadString('\n'); line != fmt.Sprintln(i) {
				t.Fatalf("%q, %v", line, err)
			}
		}
		cancel()
		<-(<-served).Done()
		if _, err := lines.ReadByte(); err != context.Canceled {
			t.Errorf("the body ends with %v", err)
		}
	})
}
