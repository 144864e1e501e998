package adaptor_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
)

func backend(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/cut":
		io.WriteString(w, "part")
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	case "/quiet":
		w.Header().Set("Content-Type", "text/event-stream")
		io.WriteString(w, "a")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	case "/upgrade":
		conn, rw, _ := w.(http.Hijacker).Hijack()
		defer conn.Close()
		io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")
		io.CopyN(conn, rw, 4)
	default:
		body := must(io.ReadAll(r.Body))
		w.Header()["Content-Type"] = nil
		w.Header().Set("Trailer", "Sum")
		w.Header().Set("Date", "Thu, 01 Jan 2026 00:00:00 GMT")
		fmt.Fprint(w, r.Method, " ", r.Host, r.RequestURI, r.Header["X"], r.Header["Content-Type"], string(body))
		w.Header().Set("Sum", r.Trailer.Get("Sum")+"8")
	}
}

// checkRelay checks all that backend does, through a client and whatever is at base.
func checkRelay(t *testing.T, transport http.RoundTripper, base string) {
	client := &http.Client{Transport: transport}
	defer client.CloseIdleConnections()

	r := must(http.NewRequest("POST", base+"/a%2Fb//c?x=%20+", strings.NewReader("hi")))
	r.Host, r.Header["X"], r.Trailer, r.ContentLength = "front.test", []string{"1", "2"}, http.Header{"Sum": {"7"}}, -1
	resp := must(client.Do(r))
	equal(t, "the body", bodyOf(t, resp), "POST front.test/a%2Fb//c?x=%20+[1 2] []hi")
	equal(t, "the rest", fmt.Sprint(resp.Status, resp.ContentLength, resp.Header["Date"], resp.Trailer), "200 OK-1 [Thu, 01 Jan 2026 00:00:00 GMT] map[Sum:[78]]")

	resp = must(client.Head(base))
	equal(t, "the body after HEAD", bodyOf(t, resp), "")

	if resp, err := client.Get(base + "/cut"); err == nil {
		_, err = io.ReadAll(resp.Body)
		equal(t, "whether a cut body is an unexpected end", errors.Is(err, io.ErrUnexpectedEOF), true)
		resp.Body.Close()
	}

	ctx, cancel := context.WithCancel(t.Context())
	resp = must(client.Do(must(http.NewRequestWithContext(ctx, "GET", base+"/quiet", nil))))
	equal(t, "the first event", string(must(io.ReadAll(io.LimitReader(resp.Body, 1)))), "a")
	cancel() // the backend cannot close until this has reached it
	_, err := io.ReadAll(resp.Body)
	equal(t, "whether the read was cancelled", errors.Is(err, context.Canceled), true)
	resp.Body.Close()

	r = must(http.NewRequest("GET", base+"/upgrade", nil))
	r.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"echo"}}
	resp = must(client.Do(r))
	if resp.StatusCode != 101 {
		t.Fatalf("the upgrade got %s", resp.Status)
	}
	io.WriteString(resp.Body.(io.Writer), "ping")
	equal(t, "the echo", bodyOf(t, resp), "ping")
}

func TestTransportDoesWhatNetHTTPsDoes(t *testing.T) {
	for _, transport := range []http.RoundTripper{new(http.Transport), new(adaptor.Transport), &adaptor.Transport{Client: new(brisk.Client)}} {
		checkRelay(t, transport, startStd(t, http.HandlerFunc(backend)))
	}
}

func TestReverseProxyRelaysEverything(t *testing.T) {
	eachServer(t, func(t *testing.T, serve func(http.HandlerFunc) string) {
		for _, transport := range []http.RoundTripper{new(http.Transport), &adaptor.Transport{Client: new(brisk.Client)}} {
			proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(startStd(t, http.HandlerFunc(backend)))))
			proxy.Transport, proxy.ErrorLog = transport, quiet
			checkRelay(t, new(http.Transport), serve(func(w http.ResponseWriter, r *http.Request) {
				if r.Trailer != nil { // ReverseProxy copies them before it reads the body
					r.Body = io.NopCloser(strings.NewReader(string(must(io.ReadAll(r.Body)))))
				}
				proxy.ServeHTTP(w, r)
			}))
		}
	})
}

type closeCounter struct {
	io.Reader
	closed chan struct{}
}

func (c closeCounter) Close() error { close(c.closed); return nil }

func TestTransportClosesTheRequestBodyOnce(t *testing.T) {
	base := startStd(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { io.Copy(io.Discard, r.Body) }))
	for _, c := range []struct {
		url   string
		body  io.Reader
		fails bool
	}{
		{base, strings.NewReader("a"), false},
		{base, iotest.ErrReader(io.ErrClosedPipe), true},
		{"/no/host", strings.NewReader("a"), true},
		{strings.Replace(base, "http", "ftp", 1), strings.NewReader("a"), true},
	} {
		body := closeCounter{c.body, make(chan struct{})}
		resp, err := new(adaptor.Transport).RoundTrip(must(http.NewRequest("POST", c.url, body)))
		if equal(t, "whether "+c.url+" failed", err != nil, c.fails); err == nil {
			resp.Body.Close()
		}
		receive(t, body.closed)
	}
}
