package test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brisk/brisk"
)

const (
	formType  = "Content-Type: multipart/form-data; boundary=b"
	formStart = "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"f\"\r\n\r\n"
	formEnd   = "\r\n--b--\r\n"
)

// stop ends a site now, rather than with its test, so that what it leaves can be counted.
func (s *site) stop() {
	s.t.Helper()
	s.awaitNoConns()
	must(s.t, s.Shutdown())
}

func TestPeerMayVanishAtEveryStage(t *testing.T) {
	large := make([]byte, 16<<20)
	handlers := map[string]brisk.RequestHandler{
		"/":       echoBody,
		"/form":   func(ctx *brisk.RequestCtx) { _, _ = ctx.FormFile("f") },
		"/wait":   func(ctx *brisk.RequestCtx) { <-ctx.Context().Done() },
		"/large":  func(ctx *brisk.RequestCtx) { ctx.Response.SetBodyRaw(large) },
		"/stream": func(ctx *brisk.RequestCtx) { ctx.SetBodyStream(zeros{}, -1) },
		"/writer": func(ctx *brisk.RequestCtx) { ctx.SetBodyStreamWriter(func(w *bufio.Writer) { io.Copy(w, zeros{}) }) },
		"/events": eventSource(nil, make(chan error, 100)),
		"/hijack": func(ctx *brisk.RequestCtx) { upgrade(ctx, func(c net.Conn) { io.Copy(io.Discard, c) }) },
	}
	var stages []func(*peer)
	for request, i := chunked("body"), 0; i <= len(request); i += 3 {
		stages = append(stages, func(p *peer) { p.send(request[:i]) })
	}
	for target := range handlers {
		stages = append(stages, func(p *peer) { p.send(get(target)) })
		if target != "/wait" {
			stages = append(stages, func(p *peer) { p.send(get(target)).header("GET") })
		}
	}
	stages = append(stages,
		func(p *peer) { p.send(head("POST", "/", "Content-Length: 1", "Expect: 100-continue")).reply() },
		func(p *peer) {
			p.send(head("POST", "/form", formType, "Content-Length: 9000000") + formStart).Write(large[:5<<20])
		},
		func(p *peer) { p.bare().Write([]byte{22, 3, 1, 1}) }, // the start of a handshake
	)

	for _, tr := range []transport{engineTCP, portableTCP, engineTLS, portableTLS} {
		t.Run(tr.name, func(t *testing.T) {
			defer noLeaks(t)()
			for _, streamed := range []bool{false, true} {
				s := tr.start(t, &brisk.Server{StreamRequestBody: streamed, MaxRequestBodySize: 10 << 20, Handler: func(ctx *brisk.RequestCtx) {
					handlers[string(ctx.Path())](ctx)
				}})
				for _, stage := range stages {
					for _, leave := range []func(*peer){(*peer).vanish, func(p *peer) { p.bare().Close() }} {
						p := s.dial()
						stage(p)
						leave(p)
					}
				}
				s.ask(post("/", "still here")).is(200, "still here")
				s.stop()
				equal(t, "panics", s.Stats().Panics, 0)
			}
		})
	}
}

func TestPeerThatNeverReadsCostsLittle(t *testing.T) {
	eachPath(t, func(t *testing.T, tr transport) {
		defer noLeaks(t)()
		body := make([]byte, 50<<10)
		s := tr.handle(t, func(ctx *brisk.RequestCtx) { ctx.SetBody(body) })
		before := liveMemory()
		p := s.dial()
		go io.WriteString(p, strings.Repeat(get("/"), 20_000)) // asks for a gigabyte
		for last := int64(0); last == 0 || s.Stats().Requests != last; time.Sleep(100 * time.Millisecond) {
			last = s.Stats().Requests
		}
		if grown := liveMemory() - before; grown > 5<<20 || s.Stats().Requests > 2000 {
			t.Errorf("memory grew by %d bytes over %d requests", grown, s.Stats().Requests)
		}
		s.ask(get("/")).is(200, string(body))
		p.vanish()
		s.stop()
	})
}

func TestDeclaredLengthsCostNoMemory(t *testing.T) {
	eachPath(t, func(t *testing.T, tr transport) {
		const peers = 2000
		needDescriptors(t, 2*peers)
		defer noLeaks(t)()
		s := tr.handle(t, echoBody)
		before := liveMemory()
		crowd := s.crowd(peers, head("POST", "/", "Content-Length: 4194304"))
		s.await("all are waited for", func(stats brisk.Stats) bool { return stats.ActiveConns == peers })
		if grown := liveMemory() - before; grown > 100<<20 {
			t.Errorf("memory grew by %d MB", grown>>20)
		}
		closeAll(crowd)
		s.stop()
	})
}

func TestIdleConnectionsOnTheEngineHaveNoGoroutineOrBuffer(t *testing.T) {
	if !hasEngine {
		t.Skip("needs the engine")
	}
	const peers = 1000
	needDescriptors(t, 2*peers)
	defer noLeaks(t)()
	s := engineTCP.start(t, &brisk.Server{Handler: sayOK, MaxIdleWorkerDuration: 10 * time.Millisecond})
	memory, goroutines := liveMemory(), currentHoldings().goroutines
	crowd := s.crowd(peers, get("/"))
	s.await("all are idle", func(stats brisk.Stats) bool { return stats.IdleConns == peers })
	eventually(t, "the workers have gone", func() bool { return currentHoldings().goroutines <= goroutines+engineGoroutines() })
	if each := (liveMemory() - memory) / peers; each > 2<<10 { // the peer's end is in this too
		t.Errorf("a connection takes %d bytes", each)
	}
	closeAll(crowd)
	s.stop()
}

// crowd opens n connections that each send text.
func (s *site) crowd(n int, text string) (conns []net.Conn) {
	for range n {
		conn, err := s.connect()
		must(s.t, err)
		io.WriteString(conn, text)
		conns = append(conns, conn)
	}
	s.t.Cleanup(func() { closeAll(conns) })
	return conns
}

// closeAll resets, so that no port is left waiting.
func closeAll(conns []net.Conn) {
	for _, conn := range conns {
		(&peer{Conn: conn}).vanish()
	}
}

func TestMemoryReturnsAfterABurstOfLargeBodies(t *testing.T) {
	eachPath(t, func(t *testing.T, tr transport) {
		s, body := tr.handle(t, echoBody), strings.Repeat("x", 3<<20)
		before := liveMemory()
		var peers sync.WaitGroup
		for range 16 {
			p := s.dial()
			peers.Go(func() { p.send(post("/", body)).reply().is(200, body) })
		}
		peers.Wait()
		s.await("all are idle", func(stats brisk.Stats) bool { return stats.IdleConns == 16 })
		if grown := liveMemory() - before; grown > 3<<20 {
			t.Errorf("idle connections hold %d KB", grown>>10)
		}
	})
}

// hugeSize stands for a body of any size: it is several times the memory that it may take.
const hugeSize = 128 << 20

func TestHugeBodiesPassInLittleMemory(t *testing.T) {
	eachPath(t, func(t *testing.T, tr transport) {
		defer noLeaks(t)()
		before, peak := liveMemory(), 0
		s := tr.start(t, &brisk.Server{StreamRequestBody: true, Handler: func(ctx *brisk.RequestCtx) {
			if ctx.IsGet() {
				ctx.SetBodyStreamWriter(func(w *bufio.Writer) { io.Copy(w, io.LimitReader(zeros{}, hugeSize)) })
				return
			}
			n, err := io.Copy(io.Discard, ctx.RequestBodyStream())
			fmt.Fprint(ctx, n, err)
		}})
		p := s.dial()
		io.Copy(p.send(head("POST", "/", fmt.Sprint("Content-Length: ", hugeSize))).Conn, io.LimitReader(zeros{}, hugeSize))
		peak = memoryInUse() - before
		p.reply().is(200, fmt.Sprint(hugeSize, nil))

		body := p.send(get("/")).header("GET").Body
		_, err := io.CopyN(io.Discard, body, hugeSize-1)
		must(t, err)
		peak = max(peak, memoryInUse()-before)
		rest, _ := io.ReadAll(body)
		equal(t, "the last byte", bytes.Equal(rest, []byte{0}), true)
		if peak > 16<<20 {
			t.Errorf("memory grew by %d MB", peak>>20)
		}
		p.Close()
		s.stop()
	})
}

func TestUploadOfAnAbandonedRequestIsRemoved(t *testing.T) {
	eachPath(t, func(t *testing.T, tr transport) {
		defer noLeaks(t)()
		s := tr.start(t, &brisk.Server{MaxRequestBodySize: 10 << 20, Handler: func(ctx *brisk.RequestCtx) {
			_, err := ctx.FormFile("f")
			ctx.TimeoutError(fmt.Sprint(currentHoldings().temporaryFiles, err))
		}})
		s.ask(post("/", formStart+strings.Repeat("x", 5<<20)+formEnd, formType)).is(408, "1 <nil>")
		s.stop()
		eventually(t, "the collector has removed the file", func() bool {
			runtime.GC()
			return currentHoldings().temporaryFiles == 0
		})
	})
}
