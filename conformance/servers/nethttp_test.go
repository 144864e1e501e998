package servers

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
)

// startNetHTTP serves the paths that nginxConfig does, and /echo.
func startNetHTTP(t *testing.T) string {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case r.ContentLength > 1<<20:
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		case path == "/empty":
			w.WriteHeader(http.StatusNoContent)
		case path == "/file" || path == "/unsized":
			serveFile(w, r)
		case path == "/d/move":
			w.Header().Set("Location", "../hello")
			w.WriteHeader(http.StatusFound)
		case path == "/loop":
			http.Redirect(w, r, "/loop", http.StatusTemporaryRedirect)
		case path == "/echo":
			w.WriteHeader(http.StatusEarlyHints)
			body, _ := io.ReadAll(r.Body)
			w.Header().Set("Trailer", "X-Sum")
			w.Write(body)
			w.Header().Set("X-Sum", r.Trailer.Get("X-Sum"))
		case path == "/cookies":
			for i := range cookieCount {
				w.Header().Add("Set-Cookie", fmt.Sprintf("c%d=%s", i, cookieValue))
			}
			fallthrough
		default:
			io.WriteString(w, "hello")
		}
	}))
	server.Config.IdleTimeout = 50 * time.Millisecond
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func serveFile(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Accept-Encoding") == "" {
		w.Header().Set("Etag", `"1"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(fileText))
		return
	}
	if w.Header().Set("Content-Encoding", "gzip"); r.URL.Path == "/unsized" {
		w.Header().Set("Transfer-Encoding", "identity")
	}
	z := gzip.NewWriter(w)
	defer z.Close()
	io.WriteString(z, fileText)
	w.(http.Flusher).Flush()
}

func TestClientGetsAlongWithNetHTTP(t *testing.T) { getAlong(t, startNetHTTP(t)) }

func TestInterimResponsesAndTrailersPassToAndFromNetHTTP(t *testing.T) {
	var interim []int
	c := &brisk.Client{Trace: &brisk.Trace{Informational: func(h *brisk.ResponseHeader) { interim = append(interim, h.StatusCode()) }}}
	defer c.CloseIdleConnections()
	req, resp := new(brisk.Request), new(brisk.Response)
	req.SetRequestURI("http://" + startNetHTTP(t) + "/echo")
	check(t, req.Header.SetTrailer("X-Sum"))
	req.Header.Set("X-Sum", "7")
	req.Header.Set("Expect", "100-continue")
	req.SetBodyStream(strings.NewReader("a GET with a body"), -1)
	check(t, c.Do(req, resp))
	if got := fmt.Sprintf("%v %s %s", interim, resp.Body(), resp.Header.Peek("X-Sum")); got != "[103 100] a GET with a body 7" {
		t.Error(got)
	}
}
