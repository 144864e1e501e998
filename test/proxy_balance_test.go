package test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
	"github.com/brisk/brisk/proxy"
)

// namedBackends start one backend for each letter, which answers with that letter.
// For /stream it then keeps the response open, and for /tunnel it upgrades.
func namedBackends(t *testing.T, names string) (urls []string) {
	for _, name := range strings.Split(names, "") {
		urls = append(urls, stdBackend(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Name", name)
			switch control := http.NewResponseController(w); r.URL.Path {
			case "/stream":
				io.WriteString(w, name)
				control.Flush()
				<-r.Context().Done()
			case "/tunnel":
				conn, _, _ := control.Hijack()
				defer conn.Close()
				io.WriteString(conn, strings.Replace(switchingToEcho, "\r\n", "\r\nName: "+name+"\r\n", 1))
				io.Copy(conn, conn)
			default:
				io.WriteString(w, name)
			}
		}))
	}
	return urls
}

// answerers returns the names of the backends that answer n requests.
func (s *site) answerers(n int, fields ...string) (names string) {
	p := s.dial()
	defer p.Close()
	for range n {
		names += p.send(get("/", fields...)).reply().Header.Get("Name")
	}
	return names
}

func TestProxySharesRequestsByWeight(t *testing.T) {
	t.Parallel()
	for _, balance := range []proxy.Balance{proxy.RoundRobin, proxy.LeastConns} {
		s := engineTCP.proxyWith(t, proxy.Config{Backends: namedBackends(t, "ab"), Weights: []int{3, 1}, Balance: balance})
		equal(t, "backends", s.answerers(8), "aaabaaab")
	}
}

func TestProxyCountsStreamsAndTunnelsAsLoad(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		requests := []string{get("/stream"), get("/tunnel", "Connection: upgrade", "Upgrade: echo")}
		if tr.http2 {
			requests = requests[:1]
		}
		for _, request := range requests {
			s := tr.proxyWith(t, proxy.Config{Backends: namedBackends(t, "ab"), Balance: proxy.LeastConns})
			busy := s.dial().send(request)
			equal(t, "the busy backend", busy.header("GET").Header.Get("Name"), "a")
			equal(t, "backends", s.answerers(4), "bbbb")
			busy.vanish()
			eventually(t, "both get requests again", func() bool { return strings.Count(s.answerers(4), "a") == 2 })
		}
	})
}

func TestProxyKeepsAKeyAtOneBackend(t *testing.T) {
	t.Parallel()
	backends := namedBackends(t, "abc")
	byCookie := engineTCP.proxyWith(t, proxy.Config{Backends: append(backends[:3:3], "down"), Dial: dialUnlessDown, Balance: proxy.Hash,
		HashKey: func(ctx *brisk.RequestCtx) []byte { return ctx.Request.Header.Cookie("id") }})
	behindAProxy := middleware.ClientAddr(middleware.ClientAddrConfig{TrustedProxies: []string{"127.0.0.1"}})
	byAddress := engineTCP.gateway(t, &brisk.Server{Handler: behindAProxy(func(*brisk.RequestCtx) {})}, proxy.Config{Backends: backends, Balance: proxy.Hash})
	for s, field := range map[*site]string{byCookie: "Cookie: id=", byAddress: "X-Forwarded-For: 10.0.0."} {
		used := map[string]bool{}
		for key := range 60 {
			names := s.answerers(3, fmt.Sprint(field, key))
			equal(t, fmt.Sprint(field, key), names, strings.Repeat(names[:1], 3))
			used[names] = true
		}
		equal(t, "backends in use", len(used), 3)
	}
	equal(t, "without a key", byCookie.answerers(6), "abcabc")
}

func TestProxyReachesUnixSockets(t *testing.T) {
	t.Parallel()
	for prefix, protocol := range map[string]string{"unix:": "HTTP/1.1", "h2c://unix:": "HTTP/2.0"} {
		ln := engineUnix.listen(t)
		backend := &httptest.Server{Listener: ln, Config: &http.Server{Protocols: protocolsFor("h2c"),
			Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Proto, " ", r.Host) })}}
		backend.Config.Protocols.SetHTTP1(true)
		backend.Start()
		t.Cleanup(backend.Close)
		socket := prefix + ln.Addr().String()
		s := engineTCP.proxyWith(t, proxy.Config{Backends: []string{socket + "x", socket}, HealthPath: "/", HealthInterval: time.Hour})
		s.ask(post("/", "a")).is(200, protocol+" example.test")
		s.log.await(t, "backend "+socket+"x is down")
		engineTCP.proxyWith(t, proxy.Config{Backends: []string{socket}, UseBackendHost: true}).ask(get("/")).is(200, protocol+" localhost")
	}
}

func TestProxyReportsTheBackendThatAnswered(t *testing.T) {
	t.Parallel()
	outcomes, sound := make(chan brisk.Outcome, 1), stdBackend(t, stdEcho)
	observed := &brisk.Server{Handler: func(ctx *brisk.RequestCtx) { ctx.OnEnd(func(o *brisk.Outcome) { outcomes <- *o }) }}
	engineTCP.gateway(t, observed, proxy.Config{Backends: []string{"down", sound}, Dial: dialUnlessDown}).ask(get("/")).is(200, "")
	if o := receive(t, outcomes); o.Backend != sound || o.BackendDuration <= 0 {
		t.Errorf("got %s after %v, want %s", o.Backend, o.BackendDuration, sound)
	}
}
