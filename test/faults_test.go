package test

import (
	"bufio"
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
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

	inTurn(t, everyTransport, func(t *testing.T, tr transport) {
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
					if tr.http2 {
						p.Close() // ends the translator
					}
				}
			}
			s.ask(post("/", "still here")).is(200, "still here")
			s.stop()
			equal(t, "panics", s.Stats().Panics, 0)
		}
	})
}

func TestPeerThatNeverReadsCostsLittle(t *testing.T) {
	inTurn(t, overHTTP1, func(t *testing.T, tr transport) {
		defer noLeaks(t)()
		body := make([]byte, 50<<10)
		s := tr.handle(t, func(ctx *brisk.RequestCtx) { ctx.SetBody(body) })
		before := liveMemory()
		p := s.dial()
		go io.WriteString(p, strings.Repeat(get("/"), 20_000)) // asks for a gigabyte
		expectStall(t, func() int64 { return s.Stats().Requests * int64(len(body)) })
		if grown := liveMemory() - before; grown > 5<<20 || s.Stats().Requests > 2000 {
			t.Errorf("memory grew by %d bytes over %d requests", grown, s.Stats().Requests)
		}
		s.ask(get("/")).is(200, string(body))
		p.vanish()
		s.stop()
	})
}

func TestDeclaredLengthsCostNoMemory(t *testing.T) {
	inTurn(t, everyTransport, func(t *testing.T, tr transport) {
		peers := 2000
		if tr.tls || tr.http2 {
			peers = 100 // the test's own end is costly, and these still declare four times what may be used
		}
		needDescriptors(t, uint64(2*peers))
		defer noLeaks(t)()
		var heads atomic.Int64
		s := tr.start(t, &brisk.Server{Handler: echoBody, HeaderReceived: func(*brisk.RequestHeader) (_ brisk.RequestConfig) {
			heads.Add(1)
			return
		}})
		before := liveMemory()
		crowd := s.crowd(peers, head("POST", "/", "Content-Length: 4194304"))
		s.await("all are waited for", func(stats brisk.Stats) bool { return int(heads.Load()) == peers && int(stats.ActiveConns) == peers })
		if grown := liveMemory() - before; grown > 100<<20 {
			t.Errorf("memory grew by %d MB", grown>>20)
		}
		closeAll(crowd)
		s.stop()
	})
}

func TestIdleConnectionsOnTheEngineHaveNoGoroutineOrBuffer(t *testing.T) {
	inTurn(t, []transport{engineTCP, engineUnix, engineTLS}, func(t *testing.T, tr transport) {
		if !hasEngine {
			t.Skip("needs the engine")
		}
		peers := 1000
		if tr.tls {
			peers = 100
		}
		needDescriptors(t, uint64(2*peers))
		defer noLeaks(t)()
		s := tr.start(t, &brisk.Server{Handler: sayOK, MaxIdleWorkerDuration: 10 * time.Millisecond})
		memory, goroutines := liveMemory(), currentHoldings().goroutines
		crowd := s.crowd(peers, get("/"))
		s.await("all are idle", func(stats brisk.Stats) bool { return int(stats.IdleConns) == peers })
		eventually(t, "the workers have gone", func() bool { return currentHoldings().goroutines <= goroutines+engineGoroutines() })
		if each := (liveMemory() - memory) / peers; each > 2<<10 && !tr.tls { // the peer's end is in this too; TestIdleTLSConnectionIsLean has TLS
			t.Errorf("a connection takes %d bytes", each)
		}
		closeAll(crowd)
		s.stop()
	})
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
		conn.Close() // ends a translator
	}
}

func TestMemoryReturnsAfterABurstOfLargeBodies(t *testing.T) {
	body := noise(3 << 20)
	request, sum := []byte(post("/", string(body))), crc32.ChecksumIEEE(body)
	inTurn(t, everyTransport, func(t *testing.T, tr transport) {
		s, before := tr.handle(t, echoBody), liveMemory()
		count, allowed := 16, 3<<20
		if tr.foreign != nil {
			allowed = 6 << 20 // both ends of QUIC keep up to 3 MB of their own; the bodies have 18
		}
		if tr.tls || tr.http2 {
			count = 6 // the buffers of crypto/tls and of the translator count too
		}
		var peers sync.WaitGroup
		for range count {
			p := s.dial()
			peers.Go(func() {
				_, err := p.Write(request)
				must(t, err)
				echo := crc32.NewIEEE()
				_, err = io.Copy(echo, p.header("POST").Body)
				must(t, err)
				equal(t, "the echo's checksum", echo.Sum32(), sum)
			})
		}
		peers.Wait()
		s.await("all are idle", func(stats brisk.Stats) bool { return int(stats.IdleConns) == count })
		// QUIC keeps what it has sent until that is acknowledged.
		eventually(t, "the idle connections hold no bodies", func() bool {
			return liveMemory()-before <= allowed
		})
	})
}

func TestHugeBodiesPassInLittleMemory(t *testing.T) {
	inTurn(t, everyTransport, func(t *testing.T, tr transport) {
		defer noLeaks(t)()
		size := int64(128 << 20) // stands for any size: it is a multiple of the memory that it may take
		if tr.tls || tr.http2 {
			size = 32 << 20 // each byte takes longer
		}
		memory := memoryInUse
		if tr.http2 {
			memory = liveMemory // the translator runs in this process, and its garbage is not the server's
		}
		before, peak := liveMemory(), 0
		s := tr.start(t, &brisk.Server{StreamRequestBody: true, Handler: func(ctx *brisk.RequestCtx) {
			if ctx.IsGet() {
				ctx.SetBodyStreamWriter(func(w *bufio.Writer) { io.Copy(w, io.LimitReader(zeros{}, size)) })
				return
			}
			n, err := io.Copy(io.Discard, ctx.RequestBodyStream())
			fmt.Fprint(ctx, n, err)
		}})
		p := s.dial()
		io.Copy(p.send(head("POST", "/", fmt.Sprint("Content-Length: ", size))).Conn, io.LimitReader(zeros{}, size))
		peak = memory() - before
		p.reply().is(200, fmt.Sprint(size, nil))

		body := p.send(get("/")).header("GET").Body
		_, err := io.CopyN(io.Discard, body, size-1)
		must(t, err)
		peak = max(peak, memory()-before)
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
	inTurn(t, everyTransport, func(t *testing.T, tr transport) {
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
