package test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
	"github.com/brisk/brisk/memconn"
)

// Each stream sends one event, and its second only when the shutdown has closed an idle connection.
func TestFiniteStreamOutlivesTheStartOfAShutdown(t *testing.T) {
	watchful := func(resume <-chan struct{}) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			io.WriteString(w, "data: 1\n\n")
			w.(http.Flusher).Flush()
			select {
			case <-resume:
				io.WriteString(w, "data: 2\n\n")
			case <-r.Context().Done():
			}
		}
	}
	for name, start := range map[string]func(*testing.T, transport, <-chan struct{}) *site{
		"native": func(t *testing.T, tr transport, resume <-chan struct{}) *site {
			return tr.handle(t, func(ctx *brisk.RequestCtx) {
				ctx.SetContentType("text/event-stream")
				ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
					w.WriteString("data: 1\n\n")
					w.Flush()
					<-resume
					w.WriteString("data: 2\n\n")
				})
			})
		},
		"adapted": func(t *testing.T, tr transport, resume <-chan struct{}) *site {
			return tr.handle(t, adaptor.NewFastHTTPHandler(watchful(resume)))
		},
		"proxied": func(t *testing.T, tr transport, resume <-chan struct{}) *site {
			return tr.proxyTo(t, stdBackend(t, watchful(resume)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachTransport(t, func(t *testing.T, tr transport) {
				resume := make(chan struct{})
				s := start(t, tr, resume)
				p, idle := s.dial().send(get("/")), s.dial()
				events := p.header("GET").Body
				expectText(t, events, "data: 1\n\n")
				s.await("both are open", func(stats brisk.Stats) bool { return stats.AcceptedConns == 2 })
				result := s.shutDown(context.Background())
				io.Copy(io.Discard, idle)
				idle.Close()
				close(resume)
				rest, err := io.ReadAll(events)
				must(t, err)
				equal(t, "the rest", string(rest), "data: 2\n\n")
				p.Close()
				must(t, receive(t, result))
			})
		})
	}
}

// inBubbleWithServer runs test over both protocols, with a peer of server in memory and the clock of synctest.
func inBubbleWithServer(t *testing.T, server func() *brisk.Server, test func(*testing.T, *brisk.Server, *peer)) {
	for _, tr := range []transport{portableTCP, portableH2C} {
		t.Run(tr.protocol(), func(t *testing.T) {
			s := server()
			s.H2C = true
			synctest.Test(t, func(t *testing.T) {
				pipe := memconn.NewPipeConns()
				go s.ServeConn(pipe.Conn2())
				near := pipe.Conn1()
				if tr.http2 {
					near = translate(t, near, "http")
					near.SetDeadline(time.Time{})
				}
				p := newPeer(t, near)
				test(t, s, p)
				p.Close()
				time.Sleep(time.Hour) // for the goroutines of the bubble to end
			})
		})
	}
}

func TestEndlessStreamIsVisiblyCutByAShutdownThatHasNoDeadline(t *testing.T) {
	for _, contentType := range []string{"text/event-stream", "application/x-ndjson"} {
		inBubbleWithServer(t, func() *brisk.Server {
			return &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
				ctx.SetContentType(contentType)
				ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
					for w.WriteString("\n"); w.Flush() == nil; w.WriteString("\n") {
						time.Sleep(time.Second)
					}
				})
			}}
		}, func(t *testing.T, s *brisk.Server, p *peer) {
			body, done := p.send(get("/")).header("GET").Body, make(chan error)
			go func() { done <- s.Shutdown() }()
			expectAfter(t, 30*time.Second, func() {
				if _, err := io.ReadAll(body); err == nil {
					t.Error("a stream that was cut ended cleanly")
				}
			})
			p.Close()
			must(t, receive(t, done))
		})
	}
}

func TestSilentUploadLivesWhileItsResponseFlows(t *testing.T) {
	const events, gap = 10, 20 * time.Second
	inBubbleWithServer(t, func() *brisk.Server {
		return &brisk.Server{StreamRequestBody: true, Handler: func(ctx *brisk.RequestCtx) {
			upload := ctx.RequestBodyStream()
			ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
				failed := make(chan error, 1)
				go func() {
					_, err := io.ReadAll(upload)
					failed <- err
				}()
				for i := 0; i < events && len(failed) == 0; i++ {
					w.WriteString("x")
					w.Flush()
					time.Sleep(gap)
				}
				if <-failed != nil { // once nothing flows, silence counts again
					w.WriteString("!")
				}
			})
		}}
	}, func(t *testing.T, _ *brisk.Server, p *peer) {
		body := p.send(head("POST", "/", "Transfer-Encoding: chunked")).header("POST").Body
		expectText(t, body, "xxxxxxxxxx!")
	})
}
