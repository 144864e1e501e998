package test

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/memconn"
	"github.com/brisk/brisk/proxy"
)

// bubbleProxy is a proxy in a bubble, whose backends are net/http servers in memory.
type bubbleProxy struct {
	t      *testing.T
	tr     transport
	handle brisk.RequestHandler
	log    *logBook
}

// eachBubbleProxy runs test for every protocol in front of the proxy and behind it. start makes a backend of each handler.
func eachBubbleProxy(t *testing.T, test func(t *testing.T, start func(proxy.Config, ...http.HandlerFunc) bubbleProxy)) {
	for _, scheme := range []string{"http", "h2c"} {
		t.Run("to "+scheme, func(t *testing.T) {
			inBubbles(t, everyPortable, func(t *testing.T, tr transport) {
				test(t, func(config proxy.Config, handlers ...http.HandlerFunc) bubbleProxy {
					listeners, log := map[string]*memconn.InmemoryListener{}, new(logBook)
					for i, handler := range handlers {
						addr, ln := string(rune('a'+i))+":80", memconn.NewInmemoryListener()
						backend := &http.Server{Handler: handler, Protocols: protocolsFor(scheme)}
						go backend.Serve(ln)
						t.Cleanup(func() { backend.Close() })
						listeners[addr], config.Backends = ln, append(config.Backends, scheme+"://"+addr)
					}
					config.Logger, config.Dial = log, func(addr string) (net.Conn, error) { return listeners[addr].Dial() }
					p, err := proxy.New(config)
					must(t, err)
					t.Cleanup(p.Close)
					return bubbleProxy{t, tr, p.Handle, log}
				})
			})
		})
	}
}

// send opens a connection to a server whose own timeouts are out of the way.
func (b bubbleProxy) send(request string) *peer {
	server := &brisk.Server{Handler: b.handle, StreamRequestBody: true, ReadTimeout: time.Hour, WriteTimeout: time.Hour, Logger: b.log}
	return b.tr.peerInBubble(b.t, server).send(request)
}

func hungBackend(calls *atomic.Int32) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}
}

func TestNoGETFailsWithOneOfTwoBackendsHung(t *testing.T) {
	eachBubbleProxy(t, func(t *testing.T, start func(proxy.Config, ...http.HandlerFunc) bubbleProxy) {
		for _, balance := range []proxy.Balance{proxy.RoundRobin, proxy.LeastConns} {
			var calls atomic.Int32
			b := start(proxy.Config{Balance: balance}, hungBackend(&calls), stdEcho)
			burst := func() {
				var peers []*peer
				for range 8 {
					peers = append(peers, b.send(get("/")))
					time.Sleep(time.Millisecond)
				}
				for _, p := range peers {
					p.reply().is(200, "")
				}
			}
			for calls.Load() < 3 {
				expectAfter(t, time.Minute, burst)
			}
			b.log.await(t, `a:80 is down: "no answer within 1m0s"`)
			expectAfter(t, 0, burst)

			time.Sleep(5 * time.Second)
			calls.Store(0)
			burst()
			equal(t, "requests that try it again", calls.Load(), 1)
		}
	})
}

func TestProxyRetriesOnlySafeRequestsAfterATimeout(t *testing.T) {
	eachBubbleProxy(t, func(t *testing.T, start func(proxy.Config, ...http.HandlerFunc) bubbleProxy) {
		for method, attempts := range map[string]int32{"GET": 2, "HEAD": 2, "OPTIONS": 2, "PUT": 1, "DELETE": 1, "POST": 1} {
			var calls atomic.Int32
			p := start(proxy.Config{}, hungBackend(&calls), hungBackend(&calls), hungBackend(&calls)).send(head(method, "/", "Content-Length: 0"))
			expectAfter(t, time.Duration(attempts)*time.Minute, func() { equal(t, method, p.header(method).StatusCode, 504) })
			equal(t, method+" attempts", calls.Load(), attempts)
		}
	})
}

func TestProxyCancelsASecondAttemptWhenThePeerLeaves(t *testing.T) {
	eachBubbleProxy(t, func(t *testing.T, start func(proxy.Config, ...http.HandlerFunc) bubbleProxy) {
		second := make(chan context.Context)
		p := start(proxy.Config{}, hungBackend(new(atomic.Int32)), func(_ http.ResponseWriter, r *http.Request) {
			second <- r.Context()
			<-r.Context().Done()
		}).send(get("/"))
		attempt := <-second
		p.Close()
		expectAfter(t, 0, func() { <-attempt.Done() })
	})
}

// pausingBody answers with a dot, and with another after each pause.
func pausingBody(contentType string, pauses ...time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		for _, pause := range append([]time.Duration{0}, pauses...) {
			select {
			case <-time.After(pause):
			case <-r.Context().Done():
				return
			}
			io.WriteString(w, ".")
			w.(http.Flusher).Flush()
		}
	}
}

func TestProxyCutsAResponseThatStalls(t *testing.T) {
	eachBubbleProxy(t, func(t *testing.T, start func(proxy.Config, ...http.HandlerFunc) bubbleProxy) {
		for limit, config := range map[time.Duration]proxy.Config{
			time.Minute:      {Timeout: time.Second, StallTimeout: time.Minute},
			10 * time.Second: {StallTimeout: 10 * time.Second},
		} {
			almost := limit - time.Second
			b := start(config, pausingBody("text/html", almost, almost, time.Hour))
			expectAfter(t, 2*almost+limit, func() {
				body, err := io.ReadAll(b.send(get("/")).header("GET").Body)
				equal(t, "body", string(body), "...")
				equal(t, "it looks whole", err == nil, false)
			})
		}
	})
}

func TestProxyCancelsAndLogsAResponseThatStalls(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		url, _, cancelled := stallingBackend(t)
		s := tr.proxyWith(t, proxy.Config{Backends: []string{url}, StallTimeout: 20 * time.Millisecond})
		s.dial().send(get("/stream"))
		receive(t, cancelled)
		s.log.await(t, url+": the response stalled for 20ms")
	})
}

func TestProxyLetsAStreamOfMessagesBeQuiet(t *testing.T) {
	eachBubbleProxy(t, func(t *testing.T, start func(proxy.Config, ...http.HandlerFunc) bubbleProxy) {
		for contentType, config := range map[string]proxy.Config{
			"Text/Event-Stream; charset=utf-8": {StallTimeout: time.Second}, "application/grpc+proto": {StallTimeout: time.Second},
			"application/x-ndjson": {StallTimeout: time.Second},
			"text/html":            {StallTimeout: -1}, "application/json": {},
		} {
			start(config, pausingBody(contentType, 3*time.Minute)).send(get("/")).reply().is(200, "..")
		}
	})
}

func TestProxyDoesNotTakeASlowPeerForAStall(t *testing.T) {
	eachBubbleProxy(t, func(t *testing.T, start func(proxy.Config, ...http.HandlerFunc) bubbleProxy) {
		const size = 4 << 20
		config := proxy.Config{StallTimeout: time.Second}
		resp := start(config, func(w http.ResponseWriter, _ *http.Request) { io.CopyN(w, zeros{}, size) }).send(get("/")).header("GET")
		time.Sleep(30 * time.Second)
		n, err := io.Copy(io.Discard, resp.Body)
		must(t, err)
		equal(t, "bytes read slowly", n, size)

		p := start(config, func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/2 is so anyway
			w.(http.Flusher).Flush()
			stdEcho(w, r)
		}).send(head("POST", "/", "Transfer-Encoding: chunked") + "1\r\na\r\n")
		resp = p.header("POST")
		time.Sleep(30 * time.Second)
		p.send("0\r\n\r\n")
		body, err := io.ReadAll(resp.Body)
		must(t, err)
		equal(t, "echo of a slow upload", string(body), "a")
	})
}

func TestProxyLetsATunnelBeQuiet(t *testing.T) {
	inBubbles(t, portableHTTP1, func(t *testing.T, tr transport) {
		near, backend := net.Pipe()
		go func() {
			defer backend.Close()
			if _, err := http.ReadRequest(bufio.NewReader(backend)); err == nil {
				io.WriteString(backend, switchingToEcho)
				time.Sleep(time.Hour)
				io.Copy(backend, strings.NewReader("late"))
			}
		}()
		gateway, err := proxy.New(proxy.Config{Backends: []string{"a"}, StallTimeout: time.Second, Dial: func(string) (net.Conn, error) { return near, nil }})
		must(t, err)
		defer gateway.Close()
		p := tr.peerInBubble(t, &brisk.Server{Handler: gateway.Handle})
		p.send(get("/", "Connection: upgrade", "Upgrade: echo")).reply().is(101, "")
		p.expectText("late")
	})
}
