package client

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/brisk/brisk/memconn"
	"github.com/brisk/brisk/message"
)

// A wire is a kind of connection. The client checks each kind for staleness in its own way.
type wire string

const (
	overTCP     wire = "tcp"
	overTLS     wire = "tls"
	overWrapper wire = "wrapped"
	inMemory    wire = "memory"
)

func eachWire(t *testing.T, test func(*testing.T, wire)) {
	for _, w := range []wire{overTCP, overTLS, overWrapper, inMemory} {
		t.Run(string(w), func(t *testing.T) {
			t.Parallel()
			test(t, w)
		})
	}
}

var testTLS = sync.OnceValues(func() (server, client *tls.Config) {
	s := httptest.NewTLSServer(nil)
	defer s.Close()
	roots := x509.NewCertPool()
	roots.AddCert(s.Certificate())
	return &tls.Config{Certificates: s.TLS.Certificates}, &tls.Config{RootCAs: roots}
})

// A peer is the server's end of one connection.
type peer struct {
	net.Conn
	in    *bufio.Reader
	index int // how many connections came before it
}

// head reads a request's head, or returns nil if the client has gone.
func (p *peer) head() *http.Request {
	r, _ := http.ReadRequest(p.in)
	return r
}

// request reads a whole request, and returns it with its body.
func (p *peer) request() (*http.Request, string) {
	r := p.head()
	if r == nil {
		return nil, ""
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, ""
	}
	return r, string(body)
}

func (p *peer) say(text string) { io.WriteString(p, text) }

// hold waits until the client hangs up.
func (p *peer) hold() { io.Copy(io.Discard, p.in) }

func ok(body string) string {
	return fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
}

// answering is a script that gives each request what reply makes of it.
func answering(reply func(r *http.Request, body string) string) func(*peer) {
	return func(p *peer) {
		for r, body := p.request(); r != nil; r, body = p.request() {
			p.say(reply(r, body))
		}
	}
}

var echoPath = answering(func(r *http.Request, body string) string { return ok(r.URL.Path + body) })

// serve runs script on each connection, and returns a client of it.
func (w wire) serve(t *testing.T, script func(*peer)) *HostClient {
	h := &HostClient{Addr: "memory.test:80"}
	var ln net.Listener
	if w == inMemory {
		pipes := memconn.NewInmemoryListener()
		ln, h.Dial = pipes, func(string) (net.Conn, error) { return pipes.Dial() }
	} else {
		ln = listen(t)
		h.Addr = ln.Addr().String()
	}
	switch w {
	case overTLS:
		serverConfig, clientConfig := testTLS()
		ln, h.IsTLS, h.TLSConfig = tls.NewListener(ln, serverConfig), true, clientConfig
	case overWrapper:
		h.Dial = func(addr string) (net.Conn, error) {
			conn, err := net.Dial("tcp", addr)
			return struct{ net.Conn }{conn}, err
		}
	}

	var conns []net.Conn
	var accepting, running sync.WaitGroup
	accepting.Go(func() {
		for conn, err := ln.Accept(); err == nil; conn, err = ln.Accept() {
			p := &peer{conn, bufio.NewReader(conn), len(conns)}
			conns = append(conns, conn)
			running.Go(func() {
				defer p.Close()
				script(p)
			})
		}
	})
	t.Cleanup(func() {
		h.CloseIdleConnections()
		ln.Close()
		accepting.Wait()
		for _, conn := range conns {
			conn.Close()
		}
		running.Wait()
	})
	return h
}

func listen(t *testing.T) net.Listener {
	ln, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ln.Close() })
	return ln
}

// clientOf returns a Client that reaches h's server under every name.
func clientOf(t *testing.T, h *HostClient) *Client {
	c := &Client{Dial: h.Dial}
	t.Cleanup(c.CloseIdleConnections)
	return c
}

func newRequest(method, url string) *message.Request {
	req := new(message.Request)
	req.Header.SetMethod(method)
	req.SetRequestURI(url)
	return req
}

func (h *HostClient) request(method, path string) *message.Request {
	if h.IsTLS {
		return newRequest(method, "https://a.test"+path)
	}
	return newRequest(method, "http://a.test"+path)
}

type caller interface {
	Do(*message.Request, *message.Response) error
}

func mustDo(t *testing.T, c caller, req *message.Request) *message.Response {
	t.Helper()
	resp := new(message.Response)
	if err := c.Do(req, resp); err != nil {
		t.Fatalf("%s %s: %v", req.Header.Method(), req.URI(), err)
	}
	return resp
}

func wantBody(t *testing.T, c caller, req *message.Request, body string) {
	t.Helper()
	if got := mustDo(t, c, req).Body(); string(got) != body {
		t.Errorf("the body is %.200q, want %.200q", got, body)
	}
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func wantErr(t *testing.T, got, wanted error) {
	t.Helper()
	want(t, "error", got, wanted)
}
