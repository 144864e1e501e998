package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/cmd/brisk/internal/load"
)

func (p *process) report(t *testing.T, code int) (r load.Report) {
	t.Helper()
	must(t, json.Unmarshal([]byte(p.exits(t, code).out.String()), &r))
	return r
}

func startBench(t *testing.T, dir, url, flags string) *process {
	return start(t, dir, append([]string{"bench", url, "-json"}, strings.Fields(flags)...)...)
}

func TestBenchAgreesWithTheServersOwnCount(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]int64{
		"-c 8 -d 300ms": 0, "-c 2 -d 300ms -http2 -streams 8": 0, "-c 4 -d 300ms -rate 1000": 0,
		"-c 7 -n 1000": 1000, "-c 3 -n 100 -rate 2000 -http2": 100,
	} {
		ln, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		var handled atomic.Int64
		s := &brisk.Server{H2C: true, Handler: func(ctx *brisk.RequestCtx) {
			if handled.Add(1); (string(ctx.Request.Header.Protocol()) == "HTTP/2.0") != strings.Contains(flags, "-http2") {
				ctx.SetStatusCode(505)
			}
			ctx.SetBodyString("hello")
		}}
		go s.Serve(ln)
		r := startBench(t, "", ln.Addr().String(), flags).report(t, 0)
		must(t, s.Shutdown())
		equal(t, flags+": requests", r.Requests, handled.Load())
		equal(t, flags+": requests in Stats", r.Requests, s.Stats().Requests)
		equal(t, flags+": 200s", r.Statuses[200], r.Requests)
		equal(t, flags+": bytes", r.BodyBytes, 5*r.Requests)
		if want > 0 && r.Requests != want || r.Requests == 0 || s.Stats().AcceptedConns > int64(r.Connections) {
			t.Errorf("%s: %d requests on %d connections", flags, r.Requests, s.Stats().AcceptedConns)
		}
	}
}

func TestAtAFixedRateLatencyCountsFromWhenARequestWasDue(t *testing.T) {
	t.Parallel()
	s := backend(t, func(http.ResponseWriter, *http.Request) { time.Sleep(20 * time.Millisecond) })
	r := startBench(t, "", s.URL, "-c 1 -n 10 -rate 1000").report(t, 0)
	if r.Latency["min"] < 20 || r.Latency["max"] < 10*20-9 { // the last was due at 9 ms, behind nine others
		t.Errorf("latency %v hides the wait", r.Latency)
	}
	r = startBench(t, "", s.URL, "-c 1 -d 100ms -rate 1000").report(t, 0)
	equal(t, "sent and unsent", r.Requests+r.Unsent, 100)
	equal(t, "fell behind", r.Unsent > 0, true)
}

func TestBenchSendsWhatItIsGiven(t *testing.T) {
	t.Parallel()
	seen := make(chan string, 2)
	s := backend(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		user, _, _ := r.BasicAuth()
		seen <- fmt.Sprintf("%s %s %s %s %v %q %s", r.Method, r.RequestURI, r.Header.Get("Content-Type"), r.Header["X"], r.Host == "a.test", body, user)
	})
	dir := folder(t, "body", "\xef\xbb\xbfa\r\n\x00", "odd.json", "[1,]")
	for flags, want := range map[string]string{
		"-H X:1 -H x:2 -H Host:a.test": `GET /a%2F//b?q=1  [1 2] true "" u`,
		"-body [1]":                    `POST /a%2F//b?q=1 application/json [] false "[1]" u`,
		"-body-file odd.json":          `POST /a%2F//b?q=1 application/json [] false "[1,]" u`,
		"-body x -method GET":          `GET /a%2F//b?q=1 application/octet-stream [] false "x" u`,
		"-body-file body -method put -H content-type:a/b": `PUT /a%2F//b?q=1 a/b [] false "\ufeffa\r\n\x00" u`,
	} {
		r := startBench(t, dir, strings.Replace(s.URL, "//", "//u:secret@", 1)+"/a%2F//b?q=1", "-c 1 -n 2 "+flags).report(t, 0)
		equal(t, flags, <-seen, want)
		equal(t, flags+", again", <-seen, want)
		equal(t, "the password is shown", strings.Contains(r.URL, "secret"), false)
	}
}

func TestBenchCountsErrorsByCause(t *testing.T) {
	t.Parallel()
	var turn atomic.Int64
	s := backend(t, func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body) // or the close would be a reset
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		io.WriteString(conn, []string{
			"HTTP/1.1 503 Busy\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", "",
			"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nshort", "HTTP/1.1 2000 OK\r\n\r\n",
		}[turn.Add(1)%4])
	})
	r := startBench(t, "", s.URL, "-c 1 -n 8").report(t, exitFailure)
	equal(t, "outcomes", fmt.Sprint(r.Statuses, r.Errors), "map[503:2] map[closed without an answer:2 malformed response:2 response cut short:2]")
	equal(t, "requests at the server", turn.Load(), 8)
	contains(t, start(t, "", "bench", "-n", "8", "-body", "[]", s.URL).exits(t, exitFailure).out,
		"with 2 bytes of application/json", "p50", "█", "2  503 Service Unavailable", "2  response cut short")

	silent := backend(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	equal(t, "timeouts", startBench(t, "", silent.URL, "-n 2 -timeout 50ms").report(t, exitFailure).Errors["timeout"], 2)
}

func TestBenchStopsAtOnceOnAServerThatItCannotMeasure(t *testing.T) {
	t.Parallel()
	nothing := func(http.ResponseWriter, *http.Request) {}
	plain := backend(t, nothing)
	secure, dir := tlsBackend(t, nothing)
	held, err := net.Dial("tcp", plain.Listener.Addr().String()) // its own port is taken, and does not listen
	must(t, err)
	defer held.Close()
	for _, c := range [][3]string{
		{held.LocalAddr().String(), "", "check that the server is running"},
		{secure.URL, "", "-ca FILE"},
		{secure.URL, "-ca ca.pem -http2", "leave out -http2"},
		{plain.URL, "-http2", "does not speak HTTP/2"},
		{strings.Replace(plain.URL, "http", "https", 1), "", "try http://"},
	} {
		contains(t, startBench(t, dir, c[0], "-c 2 -d 1h "+c[1]).exits(t, exitFailure).err, c[2])
	}
	equal(t, "over TLS", startBench(t, dir, secure.URL, "-c 1 -n 3 -ca ca.pem").report(t, 0).Responses, 3)
}

func TestAnInterruptedBenchStillReports(t *testing.T) {
	t.Parallel()
	var handled atomic.Int64
	begun := make(chan struct{})
	begin := sync.OnceFunc(func() { close(begun) })
	s := backend(t, func(http.ResponseWriter, *http.Request) { handled.Add(1); begin() })
	p := startBench(t, "", s.URL, "-c 2 -d 1h")
	<-begun
	p.interrupt(t)
	r := p.report(t, exitInterrupted)
	equal(t, "requests", r.Requests, handled.Load())
	equal(t, "interrupted", r.Interrupted, true)
	equal(t, "progress, without a terminal", p.err.String(), "")
}
