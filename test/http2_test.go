package test

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/proxy"
)

func sayProtocol(ctx *brisk.RequestCtx) { ctx.SetBody(ctx.Request.Header.Protocol()) }

func TestH2CIsOffUnlessAskedForAndLeavesHTTP1Alone(t *testing.T) {
	each(t, []transport{engineTCP, portableTCP, engineUnix}, func(t *testing.T, tr transport) {
		equal(t, "status of the preface", tr.handle(t, sayOK).ask(http2.ClientPreface).StatusCode, 505)
		s := tr.start(t, &brisk.Server{Handler: sayProtocol, H2C: true})
		s.ask(get("/")).is(200, "HTTP/1.1")
		s.transport.http2 = true
		s.ask(get("/")).is(200, "HTTP/2.0")
	})
}

func TestHTTP2IsOffUnlessAskedForAndLeavesHTTP1Alone(t *testing.T) {
	each(t, []transport{engineTLS, portableOwnTLS}, func(t *testing.T, tr transport) {
		negotiate := func(s *site, offers ...string) (*peer, string) {
			config := clientTLS()
			config.NextProtos = offers
			conn := tls.Client(s.dial().bare(), config)
			must(t, conn.Handshake())
			return newPeer(t, conn), conn.ConnectionState().NegotiatedProtocol
		}
		_, chosen := negotiate(tr.handle(t, sayOK), "h2", "http/1.1")
		equal(t, "protocol by default", chosen, "")

		s := tr.start(t, &brisk.Server{Handler: sayProtocol, HTTP2: true})
		_, chosen = negotiate(s, "http/1.1", "h2")
		equal(t, "preferred protocol", chosen, "h2")
		p, _ := negotiate(s, "http/1.1")
		p.send(get("/")).reply().is(200, "HTTP/1.1")

		own := &brisk.Server{Handler: sayOK, HTTP2: true}
		own.NextProto("h2", func(c net.Conn) error {
			_, err := io.WriteString(c, "mine")
			return err
		})
		p, _ = negotiate(tr.start(t, own), "h2")
		p.expectText("mine")
	})
}

func TestBusyStreamsHoldUpNoOtherOfTheirConnection(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		proceed := make(chan struct{})
		f := tr.start(t, &brisk.Server{StreamRequestBody: true, Handler: func(ctx *brisk.RequestCtx) {
			switch string(ctx.Path()) {
			case "/block":
				<-proceed
			case "/compute":
				for done := false; !done; {
					select {
					case <-proceed:
						done = true
					default:
					}
				}
			}
		}}).dialFrames()
		f.request(1, true, "GET", "/")
		f.request(3, true, "GET", "/block")
		f.request(5, true, "GET", "/compute")
		f.request(7, false, "POST", "/block")
		for range 4 { // a whole window, which nobody reads
			f.WriteData(7, false, make([]byte, 16<<10))
		}
		f.request(9, true, "GET", "/")
		first, second := next[*http2.MetaHeadersFrame](f).StreamID, next[*http2.MetaHeadersFrame](f).StreamID
		close(proceed)
		equal(t, "the first two answers", first*second, 1*9)
		for range 3 {
			next[*http2.MetaHeadersFrame](f)
		}
	})
}

func TestConcurrentStreamsNeverGetEachOthersResponses(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		f := tr.handle(t, func(ctx *brisk.RequestCtx) {
			if ctx.ConnRequestNum()%3 == 0 {
				time.Sleep(time.Millisecond)
			}
			ctx.Response.Header.SetBytesV("X-Path", ctx.Path())
			echoBody(ctx)
		}).dialFrames()
		for id := uint32(1); id < 600; {
			for range 100 {
				f.request(id, false, "POST", fmt.Sprint("/", id))
				f.WriteData(id, true, fmt.Append(nil, id))
				id += 2
			}
			for ended := 0; ended < 100; {
				switch frame := next[http2.Frame](f).(type) {
				case *http2.MetaHeadersFrame:
					equal(t, "path", frame.Fields[len(frame.Fields)-1].Value, fmt.Sprint("/", frame.StreamID))
				case *http2.DataFrame:
					equal(t, "body", string(frame.Data()), fmt.Sprint(frame.StreamID))
					ended++
				}
			}
		}
	})
}

func TestStreamsTakeTurnsToSend(t *testing.T) {
	large := make([]byte, 4<<20)
	inBubbles(t, portableHTTP2, func(t *testing.T, tr transport) {
		f := tr.framesInBubble(t, &brisk.Server{Handler: func(ctx *brisk.RequestCtx) { ctx.Response.SetBodyRaw(large) }}, streamWindow(1<<30))
		for id := uint32(1); id <= 5; id += 2 {
			f.request(id, true, "GET", "/")
		}
		synctest.Wait()
		f.WriteWindowUpdate(0, 3<<20)
		got := map[uint32]int{}
		for total := 0; total < 3<<20; {
			frame := next[*http2.DataFrame](f)
			got[frame.StreamID], total = got[frame.StreamID]+len(frame.Data()), total+len(frame.Data())
		}
		equal(t, fmt.Sprint("shares ", got), min(got[1], got[3], got[5]) > 800<<10, true)
	})
}

func TestResetCancelsOnlyItsStream(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		waiting, ended := make(chan struct{}), make(chan error, 2)
		s := tr.start(t, &brisk.Server{StreamRequestBody: true, Handler: func(ctx *brisk.RequestCtx) {
			if ctx.IsPost() {
				request := ctx.Context()
				waiting <- struct{}{}
				_, err := io.ReadAll(ctx.RequestBodyStream())
				<-request.Done()
				ended <- err
			} else if ctx.QueryArgs().Has("events") {
				eventSource(nil, ended)(ctx)
			}
		}})
		f := s.dialFrames()
		f.request(1, false, "POST", "/")
		receive(t, waiting)
		f.request(3, true, "GET", "/?events")
		f.expectStatus(3, "200")
		f.WriteRSTStream(1, http2.ErrCodeCancel)
		equal(t, "the upload's error", receive(t, ended), io.ErrUnexpectedEOF)
		f.WriteRSTStream(3, http2.ErrCodeCancel)
		equal(t, "the event stream's error", receive(t, ended), context.Canceled)
		f.request(5, true, "GET", "/")
		f.expectStatus(5, "200")
		equal(t, "log", s.log.String(), "")
	})
}

func TestLateTrailersReachNoOtherRequest(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		ending, proceed := make(chan struct{}), make(chan struct{})
		f := tr.start(t, &brisk.Server{
			MaxRequestBodySize: 1,
			Handler:            func(ctx *brisk.RequestCtx) { fmt.Fprintf(ctx, "%q", ctx.Request.Header.PeekTrailer("X-User")) },
			ErrorHandler: func(ctx *brisk.RequestCtx, _ error) {
				ctx.SetUserValue("pause", closerFunc(func() { // between the response and the stream's end
					close(ending)
					<-proceed
				}))
			},
		}).dialFrames()
		f.request(1, false, "POST", "/", "content-length: 2")
		receive(t, ending)
		f.WriteData(1, false, []byte("ab"))
		f.fields(1, true, []string{"x-user: root"})
		f.sync()
		close(proceed)
		for id := uint32(3); id < 40; id += 2 {
			f.request(id, false, "POST", "/")
			f.WriteData(id, true, nil)
			f.expectData(id, `""`)
		}
	})
}

type closerFunc func()

func (f closerFunc) Close() error {
	f()
	return nil
}

func TestAProxyRelaysHintsInEitherProtocol(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		backend := engineTCP.handle(t, func(ctx *brisk.RequestCtx) {
			ctx.Response.Header.Add("Link", "</a.css>")
			fmt.Fprint(ctx, ctx.EarlyHints(), " ", string(ctx.Request.Header.Protocol()))
		})
		relay, err := proxy.New(proxy.Config{Backends: []string{backend.listener.Addr().String()}})
		must(t, err)
		defer relay.Close()
		p := tr.start(t, &brisk.Server{Handler: relay.Handle, StreamRequestBody: true}).dial().send(get("/"))
		p.reply().is(103, "").has("Link", "</a.css>")
		p.reply().is(200, "<nil> HTTP/1.1")
	})
}

func TestFaultsCostOneStream(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		s := tr.start(t, &brisk.Server{MaxHeaderBytes: 1000, Handler: func(ctx *brisk.RequestCtx) {
			switch sayOK(ctx); string(ctx.Path()) {
			case "/panic":
				explode()
			case "/goexit":
				runtime.Goexit()
			case "/hijack":
				upgrade(ctx, func(net.Conn) { t.Error("the hijacker was called") })
			case "/interim":
				ctx.SetStatusCode(103)
			}
		}})
		p := s.dial()
		for _, target := range []string{"/panic", "/goexit", "/interim"} {
			p.send(get(target)).reply().is(500, "Internal Server Error")
		}
		p.send(get("/hijack")).reply().is(505, "This resource needs HTTP/1.1")
		p.send(getOfSize(1001)).reply().is(431, "Request header too large")
		p.send(get("/")).reply().is(200, "ok")
		s.log.await(t, "Hijack needs HTTP/1.1")
		s.log.await(t, "test.explode")
		equal(t, "panics", s.Stats().Panics, 2)
	})
}

func TestFieldsThatHTTP1CouldMisreadAreRefused(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, func(ctx *brisk.RequestCtx) { ctx.SetBodyString(ctx.Request.Header.String()) })
		f, id := s.dialFrames(), uint32(1)
		for _, field := range []string{"x: a\r\nevil: 1", "transfer-encoding: chunked", "content-length: 5", "host: other.test", "a b: c"} {
			f.request(id, true, "GET", "/", field)
			f.expectStatus(id, "400")
			f.expectReset(id, http2.ErrCodeProtocol)
			id += 2
		}
		f.request(id, false, "POST", "/", "content-length: 1")
		f.WriteData(id, true, []byte("GET /smuggled"))
		f.expectReset(id, http2.ErrCodeProtocol)
		f.request(id+2, true, "GET", "/", "cookie: a=1", "cookie: b=2")
		f.expectData(id+2, "GET / HTTP/1.1\r\nHost: example.test\r\nCookie: a=1; b=2\r\n\r\n")
		equal(t, "requests and rejections", fmt.Sprint(s.Stats().Requests, s.Stats().RejectedMalformed), "1 6")
	})
}

func TestShutdownSaysGoAwayTwiceAndServesWhatWasOnItsWay(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, echoBody)
		f := s.dialFrames()
		f.request(1, false, "POST", "/")
		f.sync()
		result := s.shutDown(context.Background())
		equal(t, "the first GOAWAY's last stream", next[*http2.GoAwayFrame](f).LastStreamID, 1<<31-1)
		ping := next[*http2.PingFrame](f).Data
		f.request(3, false, "POST", "/")
		f.WritePing(true, ping)
		last := next[*http2.GoAwayFrame](f)
		equal(t, "code", last.ErrCode, http2.ErrCodeNo)
		for id := uint32(1); id <= last.LastStreamID; id += 2 { // 3 too, unless the machine stalled for the whole grace
			f.WriteData(id, true, []byte("late"))
			f.expectData(id, "late")
		}
		f.expectEnd()
		f.conn.Close()
		must(t, receive(t, result))
	})
}

func TestHTTP2ConnectionIsActiveWhileItHasStreams(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		states := make(chan string, 10)
		s := tr.start(t, &brisk.Server{Handler: echoBody, ConnState: func(_ net.Conn, state brisk.ConnState) { states <- state.String() }})
		f := s.dialFrames()
		f.request(1, false, "POST", "/")
		f.request(3, true, "GET", "/")
		f.expectStatus(3, "200")
		equal(t, "active", s.Stats().ActiveConns, 1)
		f.WriteData(1, true, []byte("a"))
		f.expectData(1, "a")
		s.await("it is idle", func(stats brisk.Stats) bool { return stats.IdleConns == 1 })
		seen := ""
		for !strings.HasSuffix(seen, "active idle ") || len(states) > 0 {
			seen += receive(t, states) + " "
		}
		f.conn.Close()
		for !strings.HasSuffix(seen, "closed ") {
			seen += receive(t, states) + " "
		}
		equal(t, "states", strings.Replace(seen, "idle active ", "", 1), "new active idle closed ") // the preface alone may count
	})
}

func TestHTTP2ConnectionOverALimitIsToldSo(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		for _, c := range []struct {
			server *brisk.Server
			status int
			remark error
		}{
			{&brisk.Server{Handler: sayOK, Concurrency: 1}, 503, brisk.ErrConcurrencyLimit},
			{&brisk.Server{Handler: sayOK, MaxConnsPerIP: 1}, 429, brisk.ErrPerIPConnLimit},
		} {
			s := tr.start(t, c.server)
			s.dialFrames().sync()
			refused := s.dialFrames()
			if !tr.tls { // the refusal comes before the preface is read
				equal(t, "status", newPeer(t, refused.conn).reply().StatusCode, c.status)
				continue
			}
			refusal := next[*http2.GoAwayFrame](refused)
			equal(t, "last stream", refusal.LastStreamID, 0)
			equal(t, "remark", string(refusal.DebugData()), c.remark.Error())
		}
	})
}

func TestIdleHTTP2ConnectionsHaveNoGoroutine(t *testing.T) {
	inTurn(t, []transport{engineH2C, engineH2}, func(t *testing.T, tr transport) {
		if !hasEngine {
			t.Skip("needs the engine")
		}
		const conns = 200
		s, before := tr.handle(t, sayOK), runtime.NumGoroutine()
		for range conns {
			f := s.dialFrames()
			f.request(1, true, "GET", "/")
			f.expectData(1, "ok")
		}
		eventually(t, "the goroutines have gone", func() bool { return runtime.NumGoroutine() < before+conns/4+4*runtime.GOMAXPROCS(0) })
	})
}

func TestHTTP2DefaultTimeouts(t *testing.T) {
	for name, test := range map[string]func(*testing.T, *framer){
		"an idle connection that pings": func(t *testing.T, f *framer) {
			f.request(1, true, "GET", "/")
			expectAfter(t, 620*time.Second, func() {
				for range 6 {
					time.Sleep(100 * time.Second)
					f.sync()
				}
				equal(t, "code", next[*http2.GoAwayFrame](f).ErrCode, http2.ErrCodeNo)
			})
		},
		"a trickled header": func(t *testing.T, f *framer) {
			f.sync()
			time.Sleep(5 * time.Minute)
			expectAfter(t, 30*time.Second, func() {
				f.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: []byte{0x82}})
				time.Sleep(20 * time.Second)
				f.WriteContinuation(1, false, []byte{0x86})
				f.expectEnd()
			})
		},
		"a slow body that then stalls": func(t *testing.T, f *framer) {
			f.request(1, false, "POST", "/")
			for range 20 {
				time.Sleep(59 * time.Second)
				f.WriteData(1, false, []byte("x"))
			}
			expectAfter(t, time.Minute, func() { f.expectStatus(1, "408") })
			f.expectReset(1, http2.ErrCodeNo)
		},
		"a peer that grants a slow window and then none": func(t *testing.T, f *framer) {
			f.WriteSettings(streamWindow(0))
			f.request(1, false, "POST", "/")
			f.WriteData(1, true, []byte("body"))
			for range 3 {
				time.Sleep(59 * time.Second)
				f.WriteWindowUpdate(1, 1)
			}
			expectAfter(t, time.Minute, func() { f.expectReset(1, http2.ErrCodeCancel) })
			expectAfter(t, time.Second, f.expectEnd)
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubbles(t, portableHTTP2, func(t *testing.T, tr transport) { test(t, tr.framesInBubble(t, &brisk.Server{Handler: echoBody})) })
		})
	}
}

func TestHandlersDeadlinesHoldForItsStreamOnly(t *testing.T) {
	inBubbles(t, portableHTTP2, func(t *testing.T, tr transport) {
		f := tr.framesInBubble(t, &brisk.Server{StreamRequestBody: true, Handler: func(ctx *brisk.RequestCtx) {
			ctx.SetReadDeadline(time.Now().Add(time.Duration(ctx.ConnRequestNum()) * time.Hour))
			ctx.SetWriteDeadline(time.Now().Add(3 * time.Hour))
			echoBody(ctx)
		}}, streamWindow(0))
		f.request(1, false, "POST", "/")
		f.request(3, false, "POST", "/")
		expectAfter(t, time.Hour, func() { f.expectStatus(1, "200") })
		expectAfter(t, time.Hour, func() { f.expectStatus(3, "200") })
		expectAfter(t, time.Hour, func() { next[*http2.RSTStreamFrame](f) })
	})
}

func TestHTTP2ReadTimeoutHoldsAfterARefusedExpect(t *testing.T) {
	const timeout = 5 * time.Minute
	inBubbles(t, portableHTTP2, func(t *testing.T, tr transport) {
		f := tr.framesInBubble(t, &brisk.Server{Handler: echoBody, ReadTimeout: timeout, ContinueHandler: func(h *brisk.RequestHeader) bool {
			return string(h.RequestURI()) == "/wanted"
		}})
		refuse := func(id uint32) {
			f.request(id, false, "POST", "/", "expect: 100-continue")
			f.expectStatus(id, "417")
			f.expectReset(id, http2.ErrCodeNo)
		}
		refuse(1)
		time.Sleep(timeout - time.Minute)
		expectAfter(t, timeout, func() { // the next stream has the whole of its own time
			f.request(3, false, "POST", "/wanted", "expect: 100-continue")
			f.expectStatus(3, "100")
			f.expectStatus(3, "408")
		})
		f.expectReset(3, http2.ErrCodeNo)
		expectAfter(t, timeout, func() { // and the body that never came is not waited for
			refuse(5)
			next[*http2.GoAwayFrame](f)
		})
	})
}
