package test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/proxy"
)

// dialUnlessDown is a Dial that cannot reach the host "down".
func dialUnlessDown(addr string) (net.Conn, error) {
	if strings.HasPrefix(addr, "down:") {
		return nil, errors.New("connection refused")
	}
	return net.Dial("tcp", addr)
}

func stdEcho(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Write(body)
}

func TestProxyAnswers502AndLogsWhy(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		for backend, cause := range map[string]string{
			"down":                               "connection refused",
			cannedBackend(t, ""):                 "without answering",
			cannedBackend(t, "nonsense\r\n\r\n"): "reading the response header",
		} {
			s := tr.proxyWith(t, proxy.Config{Backends: []string{backend}, Dial: dialUnlessDown})
			s.ask(get("/page")).is(502, "Bad Gateway")
			s.log.await(t, `502 for GET "/page": "backend http://`+backend)
			s.log.await(t, cause)
		}
	})
}

func TestProxyLogsToTheServerByDefault(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		p, err := proxy.New(proxy.Config{Backends: []string{cannedBackend(t, "")}})
		must(t, err)
		defer p.Close()
		s := tr.handle(t, p.Handle)
		s.ask(get("/")).is(502, "Bad Gateway")
		s.log.await(t, "without answering")
	})
}

// stallingBackend reports when a request arrives and when it is cancelled. For /stream it first sends a part of the body.
func stallingBackend(t *testing.T) (url string, arrived, cancelled chan struct{}) {
	arrived, cancelled = make(chan struct{}, 10), make(chan struct{}, 10)
	return stdBackend(t, stall(arrived, cancelled)), arrived, cancelled
}

func stall(arrived, cancelled chan<- struct{}) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		if r.URL.Path == "/stream" {
			io.WriteString(w, "part")
			w.(http.Flusher).Flush()
		}
		arrived <- struct{}{}
		<-r.Context().Done()
		cancelled <- struct{}{}
	}
}

func TestProxyAnswers504ToASilentBackend(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		url, arrived, cancelled := stallingBackend(t)
		s := tr.proxyWith(t, proxy.Config{Backends: []string{url}, Timeout: 50 * time.Millisecond})
		for _, request := range []string{get("/"), post("/", strings.Repeat("a", 100_000))} {
			s.ask(request).is(504, "Gateway Timeout")
		}
		s.log.await(t, "no answer within 50ms")
		eventually(t, "what arrived is cancelled", func() bool { return len(cancelled) == len(arrived) })
	})
}

func TestProxyDoesNotTimeASlowPeer(t *testing.T) {
	inBubbles(t, everyPortable, func(t *testing.T, tr transport) {
		const timeout = time.Second
		gateway, err := proxy.New(proxy.Config{Backends: []string{"backend.test"}, Timeout: timeout, Dial: func(string) (net.Conn, error) {
			return portableTCP.serveInBubble(t, &brisk.Server{Handler: echoBody}), nil
		}})
		must(t, err)
		defer gateway.Close()
		p := tr.peerInBubble(t, &brisk.Server{Handler: gateway.Handle, StreamRequestBody: true})
		p.send(head("POST", "/", "Transfer-Encoding: chunked") + "1\r\na\r\n")
		time.Sleep(10 * timeout)
		p.send("0\r\n\r\n").reply().is(200, "a")
	})
}

func TestProxyAnswers503WhenEveryConnectionIsBusy(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		url, arrived, _ := stallingBackend(t)
		s := tr.proxyWith(t, proxy.Config{Backends: []string{url}, MaxConns: 1})
		defer s.dial().send(get("/")).vanish()
		receive(t, arrived)
		s.ask(get("/")).is(503, "Service Unavailable")
	})
}

func TestProxyCancelsTheBackendWhenThePeerLeaves(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		url, arrived, cancelled := stallingBackend(t)
		s := tr.proxyTo(t, url)
		for _, request := range []string{get("/"), get("/stream"), post("/", strings.Repeat("a", 100_000))} {
			p := s.dial().send(request)
			receive(t, arrived)
			p.vanish()
			receive(t, cancelled)
		}
		if tr.http2 {
			return // it ends a stream in words of its own
		}

		p := s.dial().send(get("/"))
		receive(t, arrived)
		start := time.Now()
		p.closeWrite()
		if receive(t, cancelled); time.Since(start) < time.Second {
			t.Errorf("a half-close cancelled the request after only %v", time.Since(start))
		}
		p.reply().is(499, "Client Closed Request")
		s.awaitNoConns()
		equal(t, "log", s.log.String(), "")
	})
}

// The proxy cancels at once for the one, and waits for the other.
func TestServerTellsAResetFromAHalfClose(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		arrived, halfClosed := make(chan struct{}, 1), make(chan bool, 1)
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			left := ctx.Context().Done()
			arrived <- struct{}{}
			<-left
			halfClosed <- exchange.Of(ctx).HalfClosed()
		})
		p := s.dial().send(get("/"))
		receive(t, arrived)
		p.closeWrite()
		equal(t, "after a half-close", receive(t, halfClosed), true)
		if tr.socket {
			return // a Unix socket has no reset
		}
		p = s.dial().send(get("/"))
		receive(t, arrived)
		p.vanish()
		equal(t, "after a reset", receive(t, halfClosed), false)
	})
}

func TestProxyKeepsStreamingToAHalfClosedPeer(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		const pieces = 150
		p := tr.proxyTo(t, stdBackend(t, func(w http.ResponseWriter, _ *http.Request) {
			for range pieces {
				io.WriteString(w, ".")
				w.(http.Flusher).Flush()
				time.Sleep(10 * time.Millisecond)
			}
		})).dial().send(get("/"))
		p.closeWrite()
		p.reply().is(200, strings.Repeat(".", pieces))
	})
}

func TestProxyRetriesOnlyWhatIsSafe(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		sound, crashing := stdBackend(t, stdEcho), cannedBackend(t, "")
		large := strings.Repeat("a", 100_000)
		put := func(body string) string { return "PUT" + strings.TrimPrefix(post("/", body), "POST") }
		for _, c := range []struct {
			name, other, request string
			failures             int
		}{
			{"unsent POST", "down", post("/", "a"), 0},
			{"unsent stream", "down", post("/", large), 0},
			{"sent GET", crashing, get("/"), 0},
			{"sent PUT", crashing, put(large[:60_000]), 0},
			{"sent POST", crashing, post("/", "a"), 1},
			{"sent stream", crashing, put(large), 1},
		} {
			s := tr.proxyWith(t, proxy.Config{Backends: []string{sound, c.other}, Dial: dialUnlessDown})
			_, body, _ := strings.Cut(c.request, "\r\n\r\n")
			failures := 0
			for range 2 {
				if r := s.ask(c.request); r.StatusCode == 502 {
					failures++
				} else {
					r.is(200, body)
				}
			}
			equal(t, c.name, failures, c.failures)
		}
	})
}

func TestProxyLeavesOutAFailingBackendForAWhile(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		var broken atomic.Bool
		var calls atomic.Int32
		flaky := stdBackend(t, func(w http.ResponseWriter, _ *http.Request) {
			if calls.Add(1); broken.Load() {
				panic(http.ErrAbortHandler)
			}
		})
		backends := []string{stdBackend(t, stdEcho), flaky}
		broken.Store(true)
		s := tr.proxyWith(t, proxy.Config{Backends: backends, HealthInterval: time.Hour})
		for range 20 {
			s.ask(post("/", ""))
		}
		equal(t, "calls", calls.Load(), 3)
		s.log.await(t, flaky+" is down")

		s = tr.proxyWith(t, proxy.Config{Backends: backends, HealthInterval: 10 * time.Millisecond})
		askUntil := func(text string) {
			eventually(t, text, func() bool { s.ask(get("/")).is(200, ""); return strings.Contains(s.log.String(), text) })
		}
		askUntil(flaky + " is down")
		broken.Store(false)
		askUntil(flaky + " is up")
	})
}

func TestProxyChecksHealth(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		var healthy atomic.Bool
		ailing := stdBackend(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/healthz" && !healthy.Load() {
				w.WriteHeader(503)
			}
			io.WriteString(w, "ailing")
		})
		s := tr.proxyWith(t, proxy.Config{Backends: []string{ailing, stdBackend(t, stdEcho)}, HealthPath: "/healthz", HealthInterval: time.Hour})
		s.log.await(t, ailing+` is down: "/healthz answered 503"`)
		for range 4 {
			s.ask(get("/")).is(200, "")
		}

		s = tr.proxyWith(t, proxy.Config{Backends: []string{ailing}, HealthPath: "/healthz", HealthInterval: 100 * time.Millisecond})
		s.log.await(t, ailing+" is down")
		s.ask(get("/")).is(200, "ailing") // for want of a better one
		healthy.Store(true)
		s.log.await(t, ailing+" is up")
	})
}

func TestProxyLosesNoRequestWhenABackendDies(t *testing.T) {
	eachUnderLoad(t, everyTransport, func(t *testing.T, tr transport) {
		var served, servedByVictim atomic.Int32
		victim := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			servedByVictim.Add(1)
			stdEcho(w, r)
		}))
		defer victim.Close()
		var dead atomic.Bool // its port may go to another test
		s := tr.proxyWith(t, proxy.Config{Backends: []string{victim.URL, stdBackend(t, stdEcho)}, Dial: func(addr string) (net.Conn, error) {
			if dead.Load() && addr == victim.Listener.Addr().String() {
				addr = "down:"
			}
			return dialUnlessDown(addr)
		}})
		load := s.hostClient()
		load.MaxIdemponentCallAttempts = 1
		var callers sync.WaitGroup
		var stop atomic.Bool
		defer callers.Wait()
		defer stop.Store(true)
		for i := range 16 {
			callers.Go(func() {
				var req brisk.Request
				var resp brisk.Response
				req.SetRequestURI(tr.scheme() + "://example.test/")
				req.Header.SetMethod("PUT")
				req.SetBodyString(fmt.Sprint(i))
				for ; !stop.Load(); served.Add(1) {
					if err := load.DoTimeout(&req, &resp, patience); err != nil || string(resp.Body()) != fmt.Sprint(i) {
						t.Errorf("got %d %q, %v", resp.StatusCode(), resp.Body(), err)
						return
					}
				}
			})
		}
		eventually(t, "both backends are busy", func() bool { return servedByVictim.Load() > 200 })
		dead.Store(true)
		victim.CloseClientConnections()
		goal := served.Load() + 500
		eventually(t, "the other has taken over", func() bool { return served.Load() > goal })
	})
}

// The timer that a quick request has set rings too early for the next one.
func TestProxyTimesEachRequestFromItsOwnStart(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		const timeout = 300 * time.Millisecond
		backend := stdBackend(t, func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/silent" {
				<-r.Context().Done()
			}
		})
		p := tr.proxyWith(t, proxy.Config{Backends: []string{backend}, Timeout: timeout}).dial()
		for range 2 {
			p.send(get("/")).reply()
			start := time.Now()
			p.send(get("/silent")).reply().is(504, "Gateway Timeout")
			if waited := time.Since(start); waited < timeout {
				t.Errorf("it gave up after %v", waited)
			}
		}
	})
}
