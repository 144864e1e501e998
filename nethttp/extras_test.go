package nethttp_test

import (
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk/internal/dev/testwait"
	"github.com/brisk/brisk/nethttp"
)

func TestPartialHeadersCountTowardsTheBudget(t *testing.T) {
	s, ln := &nethttp.Server{Handler: http.HandlerFunc(hello), MaxBufferedBytes: 100 << 10}, engine.listen()
	go s.Serve(ln)
	defer s.Close()
	for range 4 {
		c, _ := send(t, ln.Addr().String(), "GET /")
		go io.WriteString(c, strings.Repeat("a", 200<<10))
	}
	testwait.Until(t, "a refusal", func() bool { return s.Stats().RejectedMemory > 0 })
}

func TestALastingQueueIsShedButNoProbe(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells how long input has waited")
	}
	s, ln := &nethttp.Server{Handler: http.HandlerFunc(hello), MaxQueueWait: time.Nanosecond, ProbePaths: []string{"/livez"}}, engine.listen()
	s.Protocols = protocols(true, true)
	go s.Serve(ln)
	defer s.Close()
	client := newClient(t, true)
	status := func(path string) int {
		resp := must(client.Get("http://" + ln.Addr().String() + path))
		resp.Body.Close()
		return resp.StatusCode
	}
	testwait.Until(t, "a 503", func() bool { return status("/") == http.StatusServiceUnavailable })
	equal(t, "the probe", status("/livez"), http.StatusOK)
	equal(t, "the count", s.Stats().RejectedQueueWait, 1)
}

func TestRequestsWhoseEndIsInDoubtAreRefused(t *testing.T) {
	addr := engine.serve(t, hello)
	for _, lines := range []string{"X: a\r\n b\r\n", "X: a\n", "Content-Length: 0\r\nContent-Length: 0\r\n"} {
		_, in := send(t, addr, "POST / HTTP/1.1\r\nHost: a\r\n"+lines+"\r\n")
		equal(t, lines, must(http.ReadResponse(in, nil)).StatusCode, http.StatusBadRequest)
	}
}

func TestTheServerInTheContextCanShutDown(t *testing.T) {
	eachRig(t, func(t *testing.T, r rig) {
		s, ln := r.newServer(&http.Server{Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			go r.Context().Value(http.ServerContextKey).(*http.Server).Shutdown(t.Context())
		})}), r.listen()
		send(t, ln.Addr().String(), get)
		equal(t, "Serve", s.Serve(ln), http.ErrServerClosed)
	})
}
