// Package metrics gives Prometheus a server's requests by route, and its statistics.
//
// The counts live in shared memory, so any worker of a prefork server reports the sum of all.
// It imports brisk's public packages and the official Prometheus client.
package metrics

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
)

const maxBuckets = 64

var defaultBuckets = []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}

// Config configures [New].
type Config struct {
	// Namespace starts each metric's name. It is "brisk" by default.
	Namespace string
	// Buckets are the upper bounds of the duration histogram, in seconds and rising; at most 64.
	// By default there are 14, from 0.5 ms to 10 s.
	Buckets []float64
}

// A Collector counts the requests that pass through Wrap. Register it with a Prometheus registry.
// Each Collector of a process has its own counts. Among prefork workers, the nth Collector that each makes
// with the same Config shares its counts with the others' nth.
type Collector struct {
	table           *table
	duration, bytes *prometheus.Desc
	stats           statsDescs
}

// New returns a Collector. It fails for a bad config, and in a prefork worker on Windows, which cannot share memory.
func New(config Config) (*Collector, error) {
	prefix, bounds := cmp.Or(config.Namespace, "brisk")+"_", slices.Clone(config.Buckets)
	if len(bounds) == 0 {
		bounds = defaultBuckets
	}
	for i, bound := range bounds {
		rising := i == 0 || bound > bounds[i-1]
		if i == maxBuckets || math.IsNaN(bound) || math.IsInf(bound, 0) || !rising {
			return nil, fmt.Errorf("brisk: metrics need at most %d buckets, finite and rising, not %v", maxBuckets, bounds)
		}
	}
	table, err := openNextTable(prefix, bounds)
	if err != nil {
		return nil, err
	}
	labels := []string{"method", "code", "route"}
	return &Collector{
		table:    table,
		duration: prometheus.NewDesc(prefix+"request_duration_seconds", "Time from the call of the handler to the end of the response.", labels, nil),
		bytes:    prometheus.NewDesc(prefix+"response_body_bytes_total", "Bytes of response bodies sent.", labels, nil),
		stats:    describeStats(prefix),
	}, nil
}

// Wrap is middleware that counts each request when its response has ended. It may go around a router
// or in its Use. It takes no lock and does not allocate, except for the first request with its labels.
func (c *Collector) Wrap(next brisk.RequestHandler) brisk.RequestHandler {
	observe := c.table.observe
	return func(ctx *brisk.RequestCtx) {
		ctx.OnEnd(observe)
		next(ctx)
	}
}

// Describe implements [prometheus.Collector].
func (c *Collector) Describe(descs chan<- *prometheus.Desc) {
	descs <- c.duration
	descs <- c.bytes
	c.stats.describe(descs)
}

// Collect implements [prometheus.Collector].
func (c *Collector) Collect(metrics chan<- prometheus.Metric) {
	for key, t := range c.table.totals() {
		metrics <- prometheus.MustNewConstHistogram(c.duration, t.count, t.seconds, t.buckets, labelsOf(key)...)
		metrics <- prometheus.MustNewConstMetric(c.bytes, prometheus.CounterValue, t.bytes, labelsOf(key)...)
	}
	c.stats.collect(metrics)
}

// Handler answers a scrape with what gatherer has, such as a *prometheus.Registry.
func Handler(gatherer prometheus.Gatherer) brisk.RequestHandler {
	return adaptor.NewFastHTTPHandler(promhttp.HandlerFor(gatherer, promhttp.HandlerOpts{}))
}
