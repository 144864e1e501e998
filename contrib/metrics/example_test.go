package metrics_test

import (
	"log"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/contrib/metrics"
	"github.com/brisk/brisk/router"
)

func Example() {
	requests, err := metrics.New(metrics.Config{})
	if err != nil {
		log.Fatal(err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(requests)

	r := router.New()
	r.Use(requests.Wrap)
	r.Handle("GET /metrics", metrics.Handler(registry))
	log.Fatal(brisk.ListenAndServe("localhost:8080", r.Serve))
}
