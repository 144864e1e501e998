package test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/proxy"
)

// stdBackend starts a net/http server, and returns its URL.
func stdBackend(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewUnstartedServer(handler)
	server.Config.DisableGeneralOptionsHandler = true
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

// rawBackend starts a server that reads the head of one request on each connection, and leaves the rest to script.
func rawBackend(t *testing.T, script func(*peer, *http.Request)) string {
	ln := engineTCP.listen(t)
	var running sync.WaitGroup
	running.Go(func() {
		for conn, err := ln.Accept(); err == nil; conn, err = ln.Accept() {
			running.Go(func() {
				defer conn.Close()
				conn.SetDeadline(time.Now().Add(patience))
				p := &peer{conn, t, bufio.NewReader(conn)}
				if r, err := http.ReadRequest(p.in); err == nil {
					script(p, r)
				}
			})
		}
	})
	t.Cleanup(func() {
		ln.Close()
		running.Wait()
	})
	return ln.Addr().String()
}

func cannedBackend(t *testing.T, response string) string {
	return rawBackend(t, func(p *peer, _ *http.Request) { p.send(response) })
}

// gateway starts server, with a proxy as its handler.
func (tr transport) gateway(t *testing.T, server *brisk.Server, config proxy.Config) *site {
	t.Helper()
	log := new(logBook)
	server.Logger, config.Logger = log, log
	p, err := proxy.New(config)
	must(t, err)
	t.Cleanup(p.Close)
	if before := server.Handler; before != nil {
		server.Handler = func(ctx *brisk.RequestCtx) { before(ctx); p.Handle(ctx) }
	} else {
		server.Handler = p.Handle
	}
	s := tr.start(t, server)
	s.log = log
	return s
}

func (tr transport) proxyWith(t *testing.T, config proxy.Config) *site {
	t.Helper()
	return tr.gateway(t, &brisk.Server{StreamRequestBody: true}, config)
}

func (tr transport) proxyTo(t *testing.T, backends ...string) *site {
	t.Helper()
	return tr.proxyWith(t, proxy.Config{Backends: backends})
}

// describeRequest answers with the target, the Host, and the other fields in order of name.
func describeRequest(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, r.RequestURI, " ", r.Host)
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		fmt.Fprintf(w, "|%s=%s", name, strings.Join(r.Header[name], "&"))
	}
}

const forwardedHere = "|X-Forwarded-For=127.0.0.1|X-Forwarded-Host=example.test|X-Forwarded-Proto=http"

// forwarded is how describeRequest shows the fields that a proxy on tr adds to a request for example.test.
func (tr transport) forwarded() string {
	switch {
	case tr.socket:
		return strings.TrimPrefix(forwardedHere, "|X-Forwarded-For=127.0.0.1")
	case tr.tls:
		return forwardedHere + "s"
	}
	return forwardedHere
}

func TestProxyPassesTheTargetAsItCame(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		looksAtThePath := &brisk.Server{Handler: func(ctx *brisk.RequestCtx) { ctx.Path(); ctx.QueryArgs() }}
		s := tr.gateway(t, looksAtThePath, proxy.Config{Backends: []string{stdBackend(t, describeRequest)}})
		for _, target := range []string{"/a%2Fb//c", "//a/./../b", "/?", "/a?b=%zz;c&&d=+", "/%41|{}", "/a?x=http://b/c"} {
			s.ask(get(target)).is(200, target+" example.test"+tr.forwarded())
		}
		if !tr.http2 { // which has no absolute form
			s.ask(get("http://user@other.test?q")).is(200, "/?q other.test"+strings.Replace(tr.forwarded(), "example", "other", 1))
		}
	})
}

func TestProxyRemovesHopByHopFields(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		tr.proxyTo(t, stdBackend(t, describeRequest)).ask(get("/",
			"Connection: x-private, X-Forwarded-For, host", "Connection: upgrade", "X-Private: 1", "Keep-Alive: 5", "Proxy-Connection: a",
			"Proxy-Authorization: b", "TE: gzip, trailers", "Upgrade: h2c", "HTTP2-Settings: c", "Cookie: a=1", "Kept: yes",
		)).is(200, "/ example.test|Connection=TE|Cookie=a=1|Kept=yes|Te=trailers"+tr.forwarded())

		p := tr.proxyTo(t, cannedBackend(t, "HTTP/1.0 299 Fine\r\nConnection: close, x-private\r\nX-Private: 1\r\nKeep-Alive: 5\r\n"+
			"Proxy-Authenticate: a\r\nUpgrade: b\r\nDate: then\r\nServer: theirs\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\n\r\nto the end")).dial()
		for range 2 {
			r := p.send(get("/")).reply().is(299, "to the end")
			equal(t, "head", fmt.Sprint(r.Proto, " ", r.Status, r.Header, r.Close), "HTTP/1.1 299 Finemap[Date:[then] Server:[theirs] Set-Cookie:[a=1 b=2]] false")
		}
	})
}

func TestProxyBelievesOnlyTrustedPeers(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		backends := []string{stdBackend(t, describeRequest)}
		claims := get("/", "X-Forwarded-For: 192.0.2.1", "x-forwarded-for: 192.0.2.2", "X-Forwarded-Proto: https", "X-Forwarded-Port: 1",
			"X_Forwarded_Host: a", "Forwarded: for=b", "X-Real-IP: c")
		trusting := func(network string) proxy.Config {
			return proxy.Config{Backends: backends, TrustedProxies: []netip.Prefix{netip.MustParsePrefix(network)}}
		}
		tr.proxyWith(t, trusting("10.0.0.0/8")).ask(claims).is(200, "/ example.test"+tr.forwarded())
		tr.proxyTo(t, backends...).ask(claims).is(200, "/ example.test"+tr.forwarded())
		if tr.socket {
			return // its peer has no address to trust
		}
		tr.proxyWith(t, trusting("127.0.0.0/8")).ask(claims).is(200, "/ example.test|Forwarded=for=b|X-Forwarded-For=192.0.2.1, 192.0.2.2, 127.0.0.1"+
			"|X-Forwarded-Host=example.test|X-Forwarded-Port=1|X-Forwarded-Proto=https|X-Real-Ip=c|X_forwarded_host=a")
	})
}

func TestProxyCanSendTheBackendsOwnHost(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		url := stdBackend(t, describeRequest)
		own := "/ " + strings.TrimPrefix(url, "http://")
		tr.proxyWith(t, proxy.Config{Backends: []string{url}, UseBackendHost: true}).ask(get("/")).is(200, own+tr.forwarded())
		if !tr.http2 {
			tr.proxyTo(t, url).ask("GET / HTTP/1.0\r\n\r\n").is(200, own+strings.Replace(tr.forwarded(), "|X-Forwarded-Host=example.test", "", 1))
		}
	})
}

func TestProxyHooksAndMiddleware(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		refused := errors.New("not for you")
		middleware := func(ctx *brisk.RequestCtx) {
			ctx.Request.Header.Cookie("a")
			ctx.Response.Header.Set("X-Early", "kept")
			ctx.Response.Header.Set("X-Both", "ours")
		}
		s := tr.gateway(t, &brisk.Server{Handler: middleware}, proxy.Config{
			Backends: []string{stdBackend(t, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("X-Both", "theirs")
				describeRequest(w, r)
			})},
			ModifyRequest: func(ctx *brisk.RequestCtx, req *brisk.Request) {
				req.SetRequestURI(strings.TrimPrefix(string(ctx.RequestURI()), "/api"))
				req.Header.Set("A", "changed")
			},
			ModifyResponse: func(ctx *brisk.RequestCtx) error {
				if string(ctx.Path()) == "/api/secret" {
					return refused
				}
				ctx.Response.SetBodyString(fmt.Sprintf("%s, was %s", ctx.Response.Body(), ctx.Request.Header.Peek("A")))
				return nil
			},
			ErrorHandler: func(ctx *brisk.RequestCtx, err error) { fmt.Fprint(ctx, " ", errors.Is(err, refused)) },
		})
		s.ask(get("/api/a%2Fb", "A: sent", "Cookie: a=1; b=2")).is(200, "/a%2Fb example.test|A=changed|Cookie=a=1; b=2"+tr.forwarded()+", was sent").
			has("X-Early", "kept").has("X-Both", "theirs")
		s.ask(get("/api/secret")).is(502, "Bad Gateway true").has("X-Early", "kept").has("X-Both", "ours")
		s.log.await(t, "not for you")
	})
}

func echoWithTrailers(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Trailer", "X-Sum")
	w.Header().Set("Link", "</a.css>")
	w.WriteHeader(http.StatusEarlyHints)
	body, _ := io.ReadAll(r.Body)
	w.Write(body)
	w.Header().Set("X-Sum", r.Trailer.Get("X-Sum"))
	w.Header().Set(http.TrailerPrefix+"X-Unannounced", "too")
}

func TestProxyPassesTrailersAndInterimResponses(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		for _, stream := range []bool{false, true} {
			s := tr.gateway(t, &brisk.Server{StreamRequestBody: stream}, proxy.Config{Backends: []string{stdBackend(t, echoWithTrailers)}})
			p := s.dial().send(head("POST", "/", "Transfer-Encoding: chunked", "Trailer: X-Sum", "Expect: 100-continue"))
			p.reply().is(100, "")
			p.send("2\r\nhi\r\n0\r\nX-Sum: 42\r\n\r\n").reply().is(103, "").has("Link", "</a.css>")
			equal(t, "trailers", fmt.Sprint(p.reply().is(200, "hi").Trailer), "map[X-Sum:[42] X-Unannounced:[too]]")
		}
	})
}

func TestProxyPassesAny1xxButNotToHTTP10(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.proxyTo(t, cannedBackend(t, "HTTP/1.1 102 Processing\r\nA: b\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n"))
		p := s.dial().send(get("/"))
		p.reply().is(102, "").has("A", "b")
		p.reply().is(204, "").has("A", "")
		if !tr.http2 {
			s.ask("GET / HTTP/1.0\r\n\r\n").is(204, "")
		}
	})
}

// echoAtOnce sends back each piece of the body as it comes.
func echoAtOnce(w http.ResponseWriter, r *http.Request) {
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex() // HTTP/2 always is
	w.Header().Set("Trailer", "X-Sum")
	piece := make([]byte, 32<<10)
	for err := control.Flush(); err == nil; control.Flush() {
		var n int
		n, err = r.Body.Read(piece)
		w.Write(piece[:n])
	}
	w.Header().Set("X-Sum", r.Trailer.Get("X-Sum"))
}

func expectText(t *testing.T, from io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	_, err := io.ReadFull(from, got)
	must(t, err)
	equal(t, "text", string(got), want)
}

func TestProxyStreamsBothWaysAtOnce(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		p := tr.proxyTo(t, stdBackend(t, echoAtOnce)).dial().send(head("POST", "/", "Transfer-Encoding: chunked", "Trailer: X-Sum"))
		resp := p.header("POST")
		for _, word := range []string{"one", "two"} {
			p.send("3\r\n" + word + "\r\n")
			expectText(t, resp.Body, word)
		}
		p.send("0\r\nX-Sum: late\r\n\r\n")
		_, err := io.ReadAll(resp.Body)
		must(t, err)
		equal(t, "trailer", resp.Trailer.Get("X-Sum"), "late")
		p.send(post("/", "again")).reply().is(200, "again")
	})
}

func TestProxyPassesAnEarlyAnswerToAnUpload(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.proxyTo(t, cannedBackend(t, "HTTP/1.1 413 No\r\nContent-Length: 3\r\n\r\nbig"))
		s.ask(head("POST", "/", "Content-Length: 100000000")).is(413, "big").closes()
	})
}

func TestProxyNeverCompletesAResponseThatWasCutShort(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		for _, rest := range []string{"Content-Length: 9\r\n\r\npart", "Transfer-Encoding: chunked\r\n\r\n4\r\npart\r\n"} {
			backend := cannedBackend(t, "HTTP/1.1 200 OK\r\n"+rest)
			s := tr.proxyTo(t, backend)
			p := s.dial().send(get("/"))
			_, err := io.ReadAll(p.header("GET").Body)
			p.Close()
			equal(t, "error", err, io.ErrUnexpectedEOF)
			s.log.await(t, backend+": unexpected EOF")
		}
	})
}

const switchingToEcho = "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\nX-Accept: yes\r\n\r\n"

func TestProxyTunnelsAnUpgrade(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		p := tr.proxyTo(t, rawBackend(t, func(p *peer, r *http.Request) {
			p.send(switchingToEcho + r.Header.Get("Connection") + " " + r.Header.Get("Upgrade"))
			io.Copy(p.Conn, p.in)
			p.send("bye")
		})).dial()
		p.send(get("/", "Connection: keep-alive, Upgrade", "Upgrade: other, echo")+", early").
			reply().is(101, "").has("Upgrade", "echo").has("Connection", "Upgrade").has("X-Accept", "yes")
		expectText(t, p.in, "Upgrade other, echo, early")
		expectText(t, p.send("ping").in, "ping")
		p.closeWrite()
		expectText(t, p.in, "bye")
		p.expectClosed()
	})
}

func TestProxyClosesATunnelThatItCannotKeep(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		closed := make(chan error, 1)
		backend := rawBackend(t, func(p *peer, _ *http.Request) {
			_, err := io.Copy(io.Discard, p.send(switchingToEcho).in)
			closed <- err
		})
		upgrade := get("/", "Connection: upgrade", "Upgrade: echo")
		s := tr.proxyTo(t, backend)
		for _, request := range []string{get("/"), get("/", "Connection: upgrade", "Upgrade: other")} {
			s.ask(request).is(502, "Bad Gateway")
			must(t, receive(t, closed))
		}
		p := s.dial().send(upgrade)
		p.reply().is(101, "")
		p.vanish()
		must(t, receive(t, closed))

		refuse := func(ctx *brisk.RequestCtx) error { ctx.NotFound(); return nil }
		tr.proxyWith(t, proxy.Config{Backends: []string{backend}, ModifyResponse: refuse}).ask(upgrade).is(404, "404 Page not found")
		must(t, receive(t, closed))

		p = s.dial().send(upgrade)
		p.reply().is(101, "")
		s.ask("CONNECT example.test:443 HTTP/1.1\r\nHost: example.test:443\r\n\r\n").is(501, "Not Implemented")
		go func() { io.Copy(io.Discard, p.in); p.Close() }()
		must(t, s.Shutdown())
		must(t, receive(t, closed))
	})
}

func TestProxyPassesOnCookiesThatMiddlewareHasRead(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		const sent = `a="b c"; prefs={"x":1};d=e`
		middleware := func(ctx *brisk.RequestCtx) {
			ctx.Request.Header.Cookie("a")
			if name := ctx.QueryArgs().Peek("drop"); name != nil {
				ctx.Request.Header.DelCookieBytes(name)
			}
		}
		backend := stdBackend(t, func(w http.ResponseWriter, r *http.Request) { io.WriteString(w, r.Header.Get("Cookie")) })
		p := tr.gateway(t, &brisk.Server{Handler: middleware}, proxy.Config{Backends: []string{backend}}).dial()
		p.send(get("/", "Cookie: "+sent)).reply().is(200, sent)
		p.send(get("/?drop=a", "Cookie: a=b; d=e")).reply().is(200, "d=e")
		p.send(get("/")).reply().is(200, "")
	})
}
