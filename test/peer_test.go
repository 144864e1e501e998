package test

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/dev/testwait"
)

// A peer is a client that writes raw bytes, and reads responses with net/http's parser.
type peer struct {
	net.Conn
	t  *testing.T
	in *bufio.Reader
}

func newPeer(t *testing.T, conn net.Conn) *peer {
	t.Cleanup(func() { conn.Close() })
	return &peer{conn, t, bufio.NewReader(conn)}
}

func (s *site) dial() *peer {
	s.t.Helper()
	conn, err := s.connect()
	must(s.t, err)
	return newPeer(s.t, conn)
}

// ask sends text on a new connection and returns the response.
func (s *site) ask(text string) reply {
	s.t.Helper()
	p := s.dial()
	defer p.Close()
	return p.send(text).reply()
}

// get is the text of a GET request. Each of fields is a whole line without its end.
func get(target string, fields ...string) string { return head("GET", target, fields...) }

func post(target, body string, fields ...string) string {
	return head("POST", target, append(fields, fmt.Sprint("Content-Length: ", len(body)))...) + body
}

func head(method, target string, fields ...string) string {
	text := method + " " + target + " HTTP/1.1\r\nHost: example.test\r\n"
	for _, field := range fields {
		text += field + "\r\n"
	}
	return text + "\r\n"
}

func (p *peer) send(text string) *peer {
	p.t.Helper()
	_, err := io.WriteString(p.Conn, text)
	must(p.t, err)
	return p
}

// A reply is a response whose body has been read.
type reply struct {
	*http.Response
	t    *testing.T
	body string
}

// header reads a response up to its body.
func (p *peer) header(method string) *http.Response {
	p.t.Helper()
	resp, err := http.ReadResponse(p.in, &http.Request{Method: method})
	must(p.t, err)
	return resp
}

func (p *peer) reply() reply {
	p.t.Helper()
	resp := p.header("GET")
	body, err := io.ReadAll(resp.Body)
	must(p.t, err)
	return reply{resp, p.t, string(body)}
}

func (r reply) is(status int, body string) reply {
	r.t.Helper()
	if r.StatusCode != status || r.body != body {
		r.t.Fatalf("got %d %.200q, want %d %.200q", r.StatusCode, r.body, status, body)
	}
	return r
}

func (r reply) has(name, value string) reply {
	r.t.Helper()
	equal(r.t, name, r.Header.Get(name), value)
	return r
}

// closes checks that the response announces the end of the connection. Over HTTP/2 an error costs only its stream.
func (r reply) closes() {
	r.t.Helper()
	equal(r.t, "Connection: close", r.Close, r.ProtoMajor == 1 || r.StatusCode < 400)
}

// expectClosed checks that the connection ends without another byte.
func (p *peer) expectClosed() {
	p.t.Helper()
	rest, err := io.ReadAll(p.in)
	if len(rest) > 0 || errors.Is(err, os.ErrDeadlineExceeded) {
		p.t.Fatalf("want the connection closed, got %.200q and %v", rest, err)
	}
}

func (p *peer) bare() net.Conn { return bareOf(p.Conn) }

func bareOf(conn net.Conn) net.Conn {
	switch layered := conn.(type) {
	case *tls.Conn:
		return layered.NetConn()
	case translated:
		return bareOf(layered.real)
	}
	return conn
}

func (p *peer) closeWrite() { p.bare().(interface{ CloseWrite() error }).CloseWrite() }

// vanish resets the connection.
func (p *peer) vanish() {
	if tcp, ok := p.bare().(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	p.bare().Close()
}

func sayOK(ctx *brisk.RequestCtx) { ctx.SetBodyString("ok") }

func echoBody(ctx *brisk.RequestCtx) { ctx.SetBody(ctx.PostBody()) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatal("waited in vain")
	}
	return value
}

var eventually = testwait.Until
