package test

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
	"github.com/brisk/brisk/memconn"
	"github.com/brisk/brisk/proxy"
)

// serveInMemory starts server inside a synctest bubble, and returns a Dial that reaches it.
func serveInMemory(t *testing.T, server *brisk.Server) brisk.DialFunc {
	ln := memconn.NewInmemoryListener()
	go server.Serve(ln)
	t.Cleanup(func() { must(t, server.Shutdown()) })
	return func(string) (net.Conn, error) { return ln.Dial() }
}

func TestCallsThatTimeOutHarmNoOthers(t *testing.T) {
	for name, c := range map[string]struct {
		stall   func(*brisk.RequestCtx)
		oneConn bool
	}{
		"handlers that are cancelled": {func(ctx *brisk.RequestCtx) { <-ctx.Context().Done() }, true},
		"handlers that go on":         {func(*brisk.RequestCtx) { time.Sleep(5 * time.Second) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dial := serveInMemory(t, &brisk.Server{H2C: true, Handler: func(ctx *brisk.RequestCtx) {
					if string(ctx.Path()) == "/stalled" {
						c.stall(ctx)
					}
					time.Sleep(50 * time.Millisecond)
				}})
				client := &brisk.HostClient{H2C: true, MaxIdemponentCallAttempts: 1, Dial: dial}
				defer client.CloseIdleConnections()
				var calls sync.WaitGroup
				var lost atomic.Int32
				for i := range 1800 { // six seconds
					calls.Go(func() { _, _, _ = client.GetTimeout(nil, "http://example.test/stalled", 100*time.Millisecond) })
					if i%10 == 0 {
						calls.Go(func() {
							if status, _, err := client.Get(nil, "http://example.test/"); err != nil || status != 200 {
								lost.Add(1)
							}
						})
					}
					time.Sleep(time.Second / 300)
				}
				calls.Wait()
				equal(t, "other calls that were lost", lost.Load(), 0)
				equal(t, "whether one connection served all", client.PoolStats().Dials == 1, c.oneConn)
			})
		})
	}
}

func TestAResetFloodLeavesOpenStreamsToFinish(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		proceed := make(chan struct{})
		f := tr.handle(t, func(ctx *brisk.RequestCtx) {
			if string(ctx.Path()) == "/block" {
				<-proceed
				sayOK(ctx)
			}
		}).dialFrames()
		f.request(1, true, "GET", "/block")
		flooded := make(chan struct{})
		go func() {
			defer close(flooded)
			flood(f, func(out *framer, id uint32) {
				if id > 1 && id < 20_000 {
					out.request(id, true, "GET", "/")
					out.WriteRSTStream(id, http2.ErrCodeCancel)
				}
			})
		}()
		equal(t, "code", next[*http2.GoAwayFrame](f).ErrCode, http2.ErrCodeEnhanceYourCalm)
		receive(t, flooded)
		close(proceed)
		for next[*http2.DataFrame](f).StreamID != 1 {
			continue
		}
		f.expectEnd()
	})
}

// A ticker is a response body that sends a byte every ten seconds until the request's body has ended.
type ticker struct{ uploadEnded chan error }

func (b ticker) Read(p []byte) (int, error) {
	select {
	case err := <-b.uploadEnded:
		if err == nil {
			err = io.EOF
		}
		return 0, err
	case <-time.After(10 * time.Second):
		return copy(p, "."), nil
	}
}

func TestTwoWayStreamLivesWhileOnlyTheResponseFlows(t *testing.T) {
	for _, p := range []passage{{"h2c", ""}, {"http", ""}, {"h2c", "h2c"}, {"h2c", "http"}, {"http", "h2c"}} {
		t.Run(p.front+" to "+p.back, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dial := serveInMemory(t, &brisk.Server{H2C: true, StreamRequestBody: true, Handler: func(ctx *brisk.RequestCtx) {
					upload, body := ctx.RequestBodyStream(), ticker{make(chan error, 1)}
					go func() {
						_, err := io.Copy(io.Discard, upload)
						body.uploadEnded <- err
					}()
					ctx.SetBodyStream(body, -1)
				}})
				if p.back != "" {
					gateway, err := proxy.New(proxy.Config{Backends: []string{p.back + "://backend.test"}, Dial: dial})
					must(t, err)
					defer gateway.Close()
					dial = serveInMemory(t, &brisk.Server{H2C: true, StreamRequestBody: true, Handler: gateway.Handle})
				}
				client := &http.Client{Transport: &adaptor.Transport{Client: &brisk.HostClient{H2C: p.front == "h2c", Dial: dial}}}
				defer client.CloseIdleConnections()

				body, send := io.Pipe()
				defer send.Close()
				resp, err := client.Do(p.request(context.Background(), t, "POST", "/", body))
				must(t, err)
				defer resp.Body.Close()
				_, err = io.CopyN(io.Discard, resp.Body, 60) // ten minutes
				must(t, err)
				io.WriteString(send, "last")
				send.Close()
				_, err = io.Copy(io.Discard, resp.Body)
				must(t, err)
			})
		})
	}
}
