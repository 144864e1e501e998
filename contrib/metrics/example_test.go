package metrics_test

import (
	"fmt"
	"log"
	"net"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/contrib/metrics"
	"github.com/brisk/brisk/memconn"
	"github.com/brisk/brisk/router"
)

func Example() {
	requests, err := metrics.New(metrics.Config{Namespace: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(requests)

	r := router.New()
	r.Use(requests.Wrap)
	r.Handle("GET /users/{id}", func(ctx *brisk.RequestCtx) { ctx.SetBodyString("Ada") })
	r.Handle("GET /metrics", metrics.Handler(registry))

	ln := memconn.NewInmemoryListener()
	server := &brisk.Server{Handler: r.Serve}
	go server.Serve(ln)
	defer server.Shutdown()
	client := &brisk.Client{Dial: func(string) (net.Conn, error) { return ln.Dial() }}
	if _, _, err := client.Get(nil, "http://example.test/users/7"); err != nil {
		log.Fatal(err)
	}
	_, page, err := client.Get(nil, "http://example.test/metrics")
	if err != nil {
		log.Fatal(err)
	}
	for line := range strings.Lines(string(page)) {
		if strings.HasPrefix(line, "shop_request_duration_seconds_count") && strings.Contains(line, "/users") {
			series, _, _ := strings.Cut(line, "} ")
			fmt.Println(series + "}")
		}
	}
	// Output: shop_request_duration_seconds_count{code="200",method="GET",route="GET /users/{id}"}
}
