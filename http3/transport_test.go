package http3

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/brisk/brisk"
)

func TestClientMovesToHTTP3AfterAltSvcAndBackAfterClear(t *testing.T) {
	t.Parallel()
	client := start(t, &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
		if sayProtocol(ctx); string(ctx.Path()) == "/clear" {
			ctx.Response.Header.Set("Alt-Svc", "clear")
		}
	}}).client(&Transport{HandshakeTimeout: patience})
	equal(t, "first call", get(t, client, "/"), "HTTP/1.1")
	eventually(t, "a call goes over HTTP/3", func() bool { return get(t, client, "/") == "HTTP/3.0" })
	equal(t, "next call", get(t, client, "/clear"), "HTTP/3.0")
	equal(t, "after clear", get(t, client, "/"), "HTTP/1.1")
}

func TestClientFallsBackWhenUDPIsBlocked(t *testing.T) {
	t.Parallel()
	ln, hole, err := listen("4", "127.0.0.1:0")
	must(t, err)
	defer hole.Close()
	s := startOn(t, &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
		ctx.Response.Header.Set("Alt-Svc", `h3="`+ln.Addr().String()+`"`)
		fmt.Fprintf(ctx, "%s %s", ctx.Request.Header.Protocol(), ctx.PostBody())
	}}, ln, nil)
	for _, transport := range []*Transport{{Direct: true, HandshakeTimeout: 50 * time.Millisecond}, {HandshakeTimeout: 50 * time.Millisecond}} {
		client := s.client(transport)
		eventually(t, "QUIC is given up", func() bool {
			req, resp := newRequest(client, "POST", "/"), new(brisk.Response)
			req.SetBodyStream(iotest.OneByteReader(strings.NewReader("once")), -1)
			must(t, client.Do(req, resp))
			equal(t, "answer", string(resp.Body()), "HTTP/1.1 once")
			transport.mu.Lock()
			defer transport.mu.Unlock()
			return time.Until(transport.originOf(originKey{addr: s.addr, tls: client.TLSConfig}, false).brokenUntil) > time.Minute
		})
	}
}

func TestClientWithADialFunctionStaysOnTCP(t *testing.T) {
	t.Parallel()
	client := start(t, &brisk.Server{Handler: sayProtocol}).client(direct())
	client.Dial = func(addr string) (net.Conn, error) { return net.Dial("tcp", addr) }
	equal(t, "protocol", get(t, client, "/"), "HTTP/1.1")
}

func TestClientOfManyHostsUsesIt(t *testing.T) {
	t.Parallel()
	s, transport := start(t, &brisk.Server{Handler: sayProtocol}), direct()
	defer transport.CloseIdleConnections()
	_, body, err := (&brisk.Client{Transport: transport, TLSConfig: clientTLS()}).Get(nil, "https://"+s.addr)
	must(t, err)
	equal(t, "protocol", string(body), "HTTP/3.0")
}

func newRequest(client *brisk.HostClient, method, target string) *brisk.Request {
	req := new(brisk.Request)
	req.Header.SetMethod(method)
	req.SetRequestURI("https://" + client.Addr + target)
	return req
}

func TestClientSendsAndReceivesAsOverTCP(t *testing.T) {
	t.Parallel()
	s := start(t, &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
		h := &ctx.Request.Header
		text := fmt.Sprintf("%s %s %q %s %s %s %s %d %s", ctx.Method(), ctx.RequestURI(), h.PeekAll("X-Many"), h.UserAgent(), h.ContentType(),
			h.Cookie("c"), h.PeekTrailer("X-Sum"), h.ContentLength(), ctx.PostBody())
		ctx.SetStatusCode(201)
		ctx.Response.Header.Add("Set-Cookie", "a=1")
		ctx.Response.Header.Add("Set-Cookie", "b=2")
		if ctx.SetBodyString(text); ctx.IsPut() {
			_ = ctx.Response.Header.SetTrailer("X-Done")
			ctx.Response.Header.Set("X-Done", "yes")
			ctx.SetBodyStreamWriter(func(w *bufio.Writer) { w.WriteString(text) })
		}
	}})
	overQUIC, overTCP := s.client(direct()), s.client(direct())
	overTCP.Transport = nil
	for method, fill := range map[string]func(*brisk.Request){
		"GET":    func(req *brisk.Request) { req.Header.SetCookie("c", "3") },
		"HEAD":   func(*brisk.Request) {},
		"POST":   func(req *brisk.Request) { req.PostArgs().Set("a", "b c") },
		"PATCH":  func(req *brisk.Request) { req.SetBodyStream(strings.NewReader(strings.Repeat("x", 100_000)), 100_000) },
		"DELETE": func(req *brisk.Request) { req.SetBodyString("raw") },
		"PUT": func(req *brisk.Request) {
			_ = req.Header.SetTrailer("X-Sum")
			req.Header.Set("X-Sum", "7")
			req.SetBodyStream(iotest.OneByteReader(strings.NewReader("streamed")), -1)
		},
	} {
		for _, streamed := range []bool{false, true} {
			call := func(client *brisk.HostClient) string {
				req, resp := newRequest(client, method, "/a%20b/{c}?d=%2F&e"), &brisk.Response{StreamBody: streamed}
				req.Header.Add("X-Many", "1")
				req.Header.Add("X-Many", "2")
				fill(req)
				must(t, client.Do(req, resp))
				body, h := string(resp.Body()), &resp.Header
				return fmt.Sprintf("%d %s %s %s %s %s", resp.StatusCode(), h.ContentType(), h.PeekCookie("a"), h.PeekCookie("b"), h.PeekTrailer("X-Done"), body)
			}
			equal(t, method, call(overQUIC), call(overTCP))
		}
	}
}

func TestClientLimitsApply(t *testing.T) {
	t.Parallel()
	entered, left := make(chan struct{}, 8), make(chan struct{}, 8)
	s := start(t, &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
		switch string(ctx.Path()) {
		case "/wait":
			entered <- struct{}{}
			<-ctx.Context().Done()
			left <- struct{}{}
		case "/large":
			ctx.SetBodyStream(strings.NewReader("0123456789"), -1)
		}
	}})
	client := s.client(direct())
	client.MaxResponseBodySize = 9
	equal(t, "a large body", client.Do(newRequest(client, "GET", "/large"), nil), brisk.ErrBodyTooLarge)

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-entered
		cancel()
	}()
	equal(t, "a cancelled call", client.DoContext(ctx, newRequest(client, "GET", "/wait"), nil), context.Canceled)
	receive(t, left)
	equal(t, "a call's timeout", client.DoTimeout(newRequest(client, "GET", "/wait"), nil, 20*time.Millisecond), error(brisk.ErrTimeout))

	req, broken := newRequest(client, "POST", "/"), errors.New("broken")
	req.SetBodyStream(io.MultiReader(strings.NewReader("a"), iotest.ErrReader(broken)), -1)
	equal(t, "a broken stream", client.Do(req, nil), broken)

	client = s.client(direct())
	client.ReadTimeout = 20 * time.Millisecond
	equal(t, "ReadTimeout", client.Do(newRequest(client, "GET", "/wait"), nil), error(brisk.ErrTimeout))
}

func TestNoCallIsLostOrRepeatedWhenTheServerRetiresConnections(t *testing.T) {
	t.Parallel()
	var served atomic.Int64
	client := start(t, &brisk.Server{MaxRequestsPerConn: 10, Handler: func(ctx *brisk.RequestCtx) {
		served.Add(1)
		echo(ctx)
	}}).client(direct())
	var callers sync.WaitGroup
	for caller := range 4 {
		callers.Go(func() {
			for i := range 15 {
				req, resp := newRequest(client, "POST", "/"), new(brisk.Response)
				req.SetBodyString(fmt.Sprint(caller, i))
				if err := client.Do(req, resp); err != nil || string(resp.Body()) != fmt.Sprint(caller, i) {
					t.Errorf("got %q and %v", resp.Body(), err)
				}
			}
		})
	}
	callers.Wait()
	equal(t, "requests", served.Load(), 60)
}

func TestIdleClientConnectionCloses(t *testing.T) {
	t.Parallel()
	s := start(t, &brisk.Server{Handler: sayProtocol})
	client := s.client(direct())
	client.MaxIdleConnDuration = 10 * time.Millisecond
	equal(t, "protocol", get(t, client, "/"), "HTTP/3.0")
	eventually(t, "it is closed", func() bool { return s.Stats().PortableConns == 0 })
}

func TestAltSvc(t *testing.T) {
	for value, want := range map[string]string{
		`h3=":443"`: "443 24h0m0s",
		`h3-29=":1", h2="x,y:2"; ma=1 ,h3="A.test:3"; x="a;b" ; MA="60"`: "3 1m0s",
		`h3=":443"; ma=99999999999999999999`:                             "443 720h0m0s",
		`h3=":443"; ma=0`:                                                "443 0s",
		`h3="other.test:443", h3=":0", h3=":65536", h3="443", h3`:        " 0s",
		`clear`: " 0s",
	} {
		port, age := findHTTP3([][]byte{[]byte(value)}, "a.test")
		equal(t, value, port+" "+age.String(), want)
	}
}

func FuzzAltSvc(f *testing.F) {
	f.Add([]byte(`h2=":1", h3=":443"; ma=60`))
	f.Fuzz(func(t *testing.T, value []byte) {
		if port, age := findHTTP3([][]byte{value}, "a.test"); strings.Trim(port, "0123456789") != "" || age < 0 || age > maxAltSvcAge {
			t.Errorf("got port %q for %v", port, age)
		}
	})
}
