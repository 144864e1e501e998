package metrics

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"math"
	"net"
	"runtime"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
	"github.com/brisk/brisk/router"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// freshConfig has a namespace of its own, and so starts from zero.
func freshConfig(buckets ...float64) Config {
	return Config{Namespace: "t" + rand.Text(), Buckets: buckets}
}

func registryOf(c *Collector) *prometheus.Registry {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(c)
	return registry
}

func scrape(t *testing.T, c *Collector) string {
	return string(brisktest.Get(t, Handler(registryOf(c)), "/metrics").Body())
}

func expectLines(t *testing.T, page string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(page, "_"+line+"\n") {
			t.Errorf("there is no line %s in\n%.6000s", line, page)
		}
	}
}

func TestRequestsAreCountedByRouteAndNeverByWhatThePeerMakesUp(t *testing.T) {
	c, r := must(New(freshConfig())), router.New()
	r.Handle("/users/{id}", func(ctx *brisk.RequestCtx) { ctx.SetBodyString("four") })
	r.Handle("GET /panic", func(*brisk.RequestCtx) { panic("on purpose") })
	r.Handle("GET /stream", func(ctx *brisk.RequestCtx) {
		ctx.SetBodyStreamWriter(func(w *bufio.Writer) { w.Write(make([]byte, 99999)) })
	})
	for _, request := range []string{"GET /users/1", "GET /users/2", "BREW /users/3", "MILK /users/4", "GET /a", "GET /b", "GET /panic", "GET /stream"} {
		method, target, _ := strings.Cut(request, " ")
		brisktest.Call(t, c.Wrap(r.Serve), method, target, "")
	}
	expectLines(t, scrape(t, c),
		`request_duration_seconds_count{code="200",method="GET",route="/users/{id}"} 2`,
		`request_duration_seconds_count{code="200",method="_OTHER",route="/users/{id}"} 2`,
		`request_duration_seconds_count{code="404",method="GET",route=""} 2`,
		`request_duration_seconds_count{code="500",method="GET",route="GET /panic"} 1`,
		`response_body_bytes_total{code="200",method="GET",route="/users/{id}"} 8`,
		`response_body_bytes_total{code="200",method="GET",route="GET /stream"} 99999`,
		`rejected_total{reason="per_ip"} 0`)
}

func TestBadBucketsAreRefused(t *testing.T) {
	tooMany := prometheus.LinearBuckets(1, 1, 65)
	for _, buckets := range [][]float64{{2, 1}, {1, 1}, {math.NaN()}, {1, math.Inf(1)}, tooMany} {
		if _, err := New(freshConfig(buckets...)); err == nil {
			t.Errorf("%v was accepted", buckets)
		}
	}
}

func TestTwoCollectorsOfOneProcessCountSeparately(t *testing.T) {
	first, second := must(New(Config{})), must(New(Config{}))
	for _, c := range []*Collector{first, first, second} {
		brisktest.Get(t, c.Wrap(func(*brisk.RequestCtx) {}), "/")
	}
	expectLines(t, scrape(t, first), `count{code="200",method="GET",route=""} 2`)
	expectLines(t, scrape(t, second), `count{code="200",method="GET",route=""} 1`)
}

func TestCountersDoNotFallWhenAServerStops(t *testing.T) {
	registry := registryOf(must(New(Config{})))
	hijacked := func() float64 { // which the server that answers a scrape would not raise
		for _, family := range must(registry.Gather()) {
			if family.GetName() == "brisk_connections_hijacked_total" {
				return family.GetMetric()[0].GetCounter().GetValue()
			}
		}
		panic("the metric is missing")
	}
	want := hijacked()
	for range 2 {
		ln, taken := must(net.Listen("tcp4", "127.0.0.1:0")), make(chan struct{})
		server := &brisk.Server{Handler: func(ctx *brisk.RequestCtx) { ctx.Hijack(func(net.Conn) { close(taken) }) }}
		go server.Serve(ln)
		conn := must(net.Dial("tcp4", ln.Addr().String()))
		fmt.Fprint(conn, "GET / HTTP/1.1\r\nHost: test\r\n\r\n")
		<-taken
		conn.Close()
		want++
		for _, step := range []func(){func() {}, func() { server.Shutdown() }, runtime.GC} {
			step()
			if got := hijacked(); got != want {
				t.Fatalf("the counter is %v, want %v", got, want)
			}
		}
	}
}
