package adaptor_test

import (
	"bufio"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
)

const patience = 30 * time.Second

var quiet = log.New(io.Discard, "", 0)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func receive[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(patience):
		t.Fatal("waited in vain")
		panic("unreachable")
	}
}

func startBrisk(t *testing.T, s *brisk.Server, wrap bool) (url string) {
	ln := must(net.Listen("tcp", "127.0.0.1:0"))
	if s.Logger = quiet; wrap {
		ln = struct{ net.Listener }{ln}
	}
	go s.Serve(ln)
	t.Cleanup(func() { ln.Close(); s.Shutdown() })
	return "http://" + ln.Addr().String()
}

func startStd(t *testing.T, h http.Handler) (url string) {
	s := httptest.NewUnstartedServer(h)
	s.Config.ErrorLog, s.Config.Protocols = quiet, new(http.Protocols)
	s.Config.Protocols.SetHTTP1(true)
	s.Config.Protocols.SetUnencryptedHTTP2(true)
	s.Start()
	t.Cleanup(s.Close)
	return s.URL
}

// eachServer runs test on brisk's two paths, and on net/http itself, which shows that it expects the right things.
func eachServer(t *testing.T, test func(t *testing.T, serve func(http.HandlerFunc) string)) {
	t.Parallel()
	for _, name := range []string{"engine", "portable", "nethttp"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, func(h http.HandlerFunc) string {
				if name == "nethttp" {
					return startStd(t, h)
				}
				return startBrisk(t, &brisk.Server{Handler: adaptor.NewFastHTTPHandlerFunc(h), StreamRequestBody: true, H2C: true}, name == "portable")
			})
		})
	}
}

// eachProtocol runs test for HTTP/1.1 and for HTTP/2. over makes a server's URL one that stdClient asks in that protocol.
func eachProtocol(t *testing.T, test func(t *testing.T, over func(url string) string)) {
	t.Parallel()
	for _, scheme := range []string{"http", "h2c"} {
		t.Run(scheme, func(t *testing.T) {
			test(t, func(url string) string { return scheme + strings.TrimPrefix(url, "http") })
		})
	}
}

// eachServerAndProtocol is eachServer in both protocols, for a test that asks with stdClient.
func eachServerAndProtocol(t *testing.T, test func(t *testing.T, serve func(http.HandlerFunc) string)) {
	eachProtocol(t, func(t *testing.T, over func(string) string) {
		eachServer(t, func(t *testing.T, serve func(http.HandlerFunc) string) {
			test(t, func(h http.HandlerFunc) string { return over(serve(h)) })
		})
	})
}

// stdClient makes a connection for each request. It speaks HTTP/2 to a URL whose scheme is h2c.
var stdClient = &http.Client{Timeout: patience, Transport: byScheme{}}

type byScheme struct{}

func (byScheme) RoundTrip(req *http.Request) (*http.Response, error) {
	transport := &http.Transport{DisableKeepAlives: true, DisableCompression: true}
	if req.URL.Scheme == "h2c" {
		req = req.Clone(req.Context())
		req.URL.Scheme, transport.Protocols = "http", new(http.Protocols)
		transport.Protocols.SetUnencryptedHTTP2(true)
	}
	return transport.RoundTrip(req)
}

// slowPost returns a POST that declares size bytes, and the writer that supplies them.
func slowPost(t *testing.T, url string, size int64) (*http.Request, io.WriteCloser) {
	body, supply := io.Pipe()
	t.Cleanup(func() { supply.Close() })
	req := must(http.NewRequestWithContext(t.Context(), "POST", url, body))
	req.ContentLength = size
	return req, supply
}

// askAndHold sends req, and keeps its response unread until the request's context ends.
func askAndHold(req *http.Request) {
	go func() {
		if resp, err := stdClient.Do(req); err == nil {
			<-req.Context().Done()
			resp.Body.Close()
		}
	}()
}

func bodyOf(t *testing.T, resp *http.Response) string {
	t.Helper()
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Errorf("reading the body: %v", err)
	}
	return string(body)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is\n%.300v, want\n%.300v", what, got, want)
	}
}

// send writes text on a new connection.
func send(t *testing.T, url, text string) (net.Conn, *bufio.Reader) {
	conn := must(net.Dial("tcp", strings.TrimPrefix(url, "http://")))
	t.Cleanup(func() { conn.Close() })
	conn.SetDeadline(time.Now().Add(patience))
	io.WriteString(conn, text)
	return conn, bufio.NewReader(conn)
}

const plainGet = "GET / HTTP/1.1\r\nHost: h\r\n\r\n"
