package nethttp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk/nethttp"
	"github.com/brisk/brisk/nethttp/nethttptest"
)

var dateValue = regexp.MustCompile(`Date: .*GMT`)

// wireAnswer returns all that the server sends for a request, less the date.
func wireAnswer(t *testing.T, ln net.Listener, request string) string {
	t.Helper()
	c, err := net.Dial("tcp", ln.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	c.SetDeadline(time.Now().Add(time.Minute))
	io.WriteString(c, request)
	answer, err := io.ReadAll(c)
	if err != nil {
		t.Errorf("%q: %v", request, err)
	}
	return dateValue.ReplaceAllString(string(answer), "Date")
}

func describeRequest(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Link", "</a>")
	w.Header().Set("Age", "1")
	switch r.URL.Path {
	case "/flush":
		w.(http.Flusher).Flush()
	case "/sized":
		w.Header().Set("Content-Length", "16")
	}
	fmt.Fprintln(w, r.Method, r.Host, r.URL, r.Header["Content-Type"])
}

func TestBytesOnTheWireAreThoseOfNetHTTP(t *testing.T) {
	theirs, ours := httptest.NewServer(http.HandlerFunc(describeRequest)), nethttptest.NewServer(http.HandlerFunc(describeRequest))
	defer theirs.Close()
	defer ours.Close()
	for _, head := range []string{
		"GET / HTTP/1.1\r\nHost: a", "HEAD / HTTP/1.1\r\nHost: a", "GET /flush HTTP/1.1\r\nHost: a", "GET / HTTP/1.0", "GET /flush HTTP/1.0",
		"GET /sized HTTP/1.1\r\nHost: a", "OPTIONS * HTTP/1.0", "FOO * HTTP/1.1\r\nHost: a", "GET urn:a HTTP/1.1\r\nHost: a", "GET a HTTP/1.1\r\nHost: a", "CONNECT a:443 HTTP/1.1",
		"GET / HTTP/1.1", "GET / HTTP/1.1\r\nHost:", "GET / HTTP/1.1\r\nHost: ::1", "GET / HTTP/1.1\r\nHost: \xff", "GET / HTTP/1.0\r\nHost: {",
		"GET / HTTP/1.1\r\nHost: a\r\nHost: b", "GET http://b/ HTTP/1.1\r\nHost: a", "GET / HTTP/3.0\r\nHost: a",
		"GET / HTTP/1.1\r\nHost: a\r\nContent-Type: a/b\r\nContent-Type: c/d", "POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: other",
	} {
		request := head + "\r\nConnection: close\r\n\r\n"
		if got, want := wireAnswer(t, ours.Listener, request), wireAnswer(t, theirs.Listener, request); got != want {
			t.Errorf("%q:\n got %q\nwant %q", head, got, want)
		}
	}
}

func TestPlainRequestToATLSPortIsAnsweredAsByNetHTTP(t *testing.T) {
	theirs, ours := httptest.NewUnstartedServer(nil), nethttptest.NewUnstartedServer(nil)
	theirs.Config.ErrorLog, ours.Config.ErrorLog = log.New(io.Discard, "", 0), log.New(io.Discard, "", 0)
	theirs.StartTLS()
	defer theirs.Close()
	ours.StartTLS()
	defer ours.Close()
	const request = "GET / HTTP/1.0\r\n\r\n"
	if got, want := wireAnswer(t, ours.Listener, request), wireAnswer(t, theirs.Listener, request); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHTTP2PassesOnWhatNetHTTPPassesOn(t *testing.T) {
	s := nethttptest.NewUnstartedServer(http.HandlerFunc(describeRequest))
	s.EnableHTTP2 = true
	s.StartTLS()
	defer s.Close()
	req, _ := http.NewRequest("FOO", s.URL, nil)
	req.Host, req.URL.Path, req.Header["Content-Type"] = "a", "*", []string{"a/b", " c/d"}
	resp, err := s.Client().Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if got, _ := io.ReadAll(resp.Body); string(got) != "FOO a * [a/b  c/d]\n" || resp.ProtoMajor != 2 {
		t.Errorf("got %q over %s", got, resp.Proto)
	}
}

// A onePipeListener has one connection, which cannot be half-closed.
type onePipeListener struct {
	pending chan net.Conn
	closed  atomic.Bool
}

func listenOnPipe() (*onePipeListener, net.Conn) {
	ln := &onePipeListener{pending: make(chan net.Conn, 1)}
	client, server := net.Pipe()
	ln.pending <- server
	return ln, client
}

func (*onePipeListener) Addr() net.Addr { return &net.UnixAddr{Name: "pipe"} }

func (l *onePipeListener) Accept() (net.Conn, error) {
	if c, ok := <-l.pending; ok {
		return c, nil
	}
	return nil, net.ErrClosed
}

func (l *onePipeListener) Close() error {
	time.Sleep(time.Millisecond) // of synctest's clock: whatever does not wait for the close goes first
	if !l.closed.Swap(true) {
		close(l.pending)
	}
	return nil
}

func TestStalledHeaderIsClosedAtItsTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ln, client := listenOnPipe()
		s := &nethttp.Server{ReadHeaderTimeout: time.Second}
		go s.Serve(ln)
		defer s.Close()
		start := time.Now()
		io.WriteString(client, "GET / HT")
		if got, _ := io.ReadAll(client); len(got) > 0 || time.Since(start) != time.Second {
			t.Errorf("got %q, and the close after %v", got, time.Since(start))
		}
	})
}

func TestHugeUnwantedBodyIsNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ln, client := listenOnPipe()
		s := &nethttp.Server{Handler: http.NotFoundHandler()}
		go s.Serve(ln)
		defer s.Close()
		go io.Copy(io.Discard, client)
		io.WriteString(client, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 999999999\r\n\r\n")
		if n, err := client.Write(make([]byte, 1<<20)); n > 0 || !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("the server read %d bytes, and then: %v", n, err)
		}
	})
}

func TestListenersAreClosedBeforeShutdownIsAnnounced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ln, client := listenOnPipe()
		client.Close()
		s, closed := new(nethttp.Server), make(chan bool, 1)
		s.RegisterOnShutdown(func() { closed <- ln.closed.Load() })
		go s.Serve(ln)
		synctest.Wait()
		if err := s.Shutdown(context.Background()); err != nil || !<-closed {
			t.Errorf("the listener was open, or Shutdown failed: %v", err)
		}
	})
}

// On a pipe each write waits for a read, and both ends acknowledge SETTINGS at the same time.
func TestHTTP2WorksOverAConnectionWithoutBuffers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ln, client := listenOnPipe()
		h2c := new(http.Protocols)
		h2c.SetUnencryptedHTTP2(true)
		s := &nethttp.Server{Handler: http.HandlerFunc(describeRequest), Protocols: h2c}
		go s.Serve(ln)
		defer s.Close()
		transport := &http.Transport{Protocols: h2c, DialContext: func(context.Context, string, string) (net.Conn, error) { return client, nil }}
		conn, err := transport.NewClientConn(t.Context(), "http", "a:80")
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		start := time.Now()
		for range 3 {
			resp, err := (&http.Client{Transport: conn}).Get("http://a/")
			if err != nil {
				t.Fatal(err)
			}
			if got, _ := io.ReadAll(resp.Body); string(got) != "GET a / []\n" || time.Since(start) > 0 {
				t.Errorf("got %q after %v", got, time.Since(start))
			}
			resp.Body.Close()
		}
	})
}

func TestALostStreamFailsInNetHTTPsWords(t *testing.T) {
	eachRig(t, func(t *testing.T, r rig) {
		for reset, want := range map[bool]string{true: "stream error: stream ID 1; CANCEL, http2: stream closed", false: "client disconnected, "} {
			seen := make(chan string, 1)
			addr := r.serve(t, func(w http.ResponseWriter, req *http.Request) {
				w.(http.Flusher).Flush()
				_, readErr := io.ReadAll(req.Body)
				_, writeErr := w.Write(make([]byte, 1<<20))
				seen <- fmt.Sprint(readErr, ", ", writeErr)
			})
			socket := must(net.Dial("tcp", addr))
			defer socket.Close()
			client := newClient(t, true)
			client.Transport.(*http.Transport).DialContext = func(context.Context, string, string) (net.Conn, error) { return socket, nil }
			upload, _ := io.Pipe()
			if resp := must(client.Post("http://"+addr, "", upload)); reset {
				resp.Body.Close()
			} else {
				socket.Close()
			}
			if got := receive(t, seen); !strings.HasPrefix(got, want) { // a write to a lost connection may fail in several ways
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}

func TestClosingABodyDoesNotWaitForItIfTheConnectionEnds(t *testing.T) {
	eachRig(t, func(t *testing.T, r rig) {
		closed := make(chan error, 1)
		addr := r.serve(t, func(_ http.ResponseWriter, req *http.Request) { closed <- req.Body.Close() })
		send(t, addr, "POST / HTTP/1.1\r\nHost: a\r\nConnection: close\r\nContent-Length: 9\r\n\r\n")
		equal(t, "Close", receive(t, closed), nil)
	})
}
