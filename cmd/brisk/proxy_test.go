package main

import (
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func backend(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return s
}

// tlsBackend returns a folder too, whose ca.pem verifies the server.
func tlsBackend(t *testing.T, handler http.HandlerFunc) (s *httptest.Server, dir string) {
	s = httptest.NewTLSServer(handler)
	t.Cleanup(s.Close)
	return s, folder(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})))
}

func TestProxyTakesBackendsInTurnAndOutlivesOne(t *testing.T) {
	// Not parallel: another test could be given the port of a backend that has closed.
	named := func(name string) *httptest.Server {
		return backend(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, name, " ", r.RequestURI) })
	}
	a, b := named("a"), named("b")
	p := startServer(t, "", "proxy", "-to", a.URL+"/,"+strings.TrimPrefix(b.URL, "http://"))
	contains(t, get(t, p.url+"/x%2Fy//z").body+get(t, p.url+"/x%2Fy//z").body, "a /x%2Fy//z", "b /x%2Fy//z")
	a.Close()
	get(t, p.url).is(t, 200, "b")
	get(t, p.url).is(t, 200, "b")
	b.Close()
	get(t, p.url).is(t, 502, "")
	p.err.await(t, "502 for GET")
}

func TestProxyReachesAUnixSocket(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("", "brisk") // t.TempDir can be too long for a socket
	must(t, err)
	defer os.RemoveAll(dir)
	ln, err := net.Listen("unix", filepath.Join(dir, "App.sock"))
	must(t, err)
	defer ln.Close()
	go http.Serve(ln, http.NotFoundHandler())
	get(t, startServer(t, "", "proxy", "-to", "unix:"+ln.Addr().String()).url).is(t, 404, "page not found")
}

func TestProxyStreamsAnUploadOverTheServersLimit(t *testing.T) {
	t.Parallel()
	s := backend(t, func(w http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, n)
	})
	resp, err := plainClient.Post(startServer(t, "", "proxy", "-to", s.URL).url, "", strings.NewReader(strings.Repeat("x", 10_000_000)))
	must(t, err)
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	equal(t, "bytes at the backend", string(body), "10000000")
}

func TestProxyFlagsReachTheBackend(t *testing.T) {
	t.Parallel()
	checked := make(chan struct{}, 100)
	s, dir := tlsBackend(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/up":
			checked <- struct{}{}
		case "/never":
			<-r.Context().Done()
		}
		fmt.Fprint(w, "https://", r.Host, " ", r.Header.Get("X-Forwarded-For"))
	})
	p := startServer(t, dir, "proxy", "-to", s.URL, "-ca", "ca.pem", "-backend-host", "-trust", "127.0.0.1", "-health", "/up")
	get(t, p.url, "X-Forwarded-For", "10.1.2.3").is(t, 200, s.URL+" 10.1.2.3, 127.0.0.1")
	<-checked
	get(t, startServer(t, "", "proxy", "-to", s.URL, "-insecure", "-timeout", "20ms").url+"/never").is(t, 504, "")
}
