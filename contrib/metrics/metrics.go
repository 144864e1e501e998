// Package metrics gives Prometheus a server's requests by route, and its statistics.
//
// The counts live in shared memory, so any worker of a prefork server reports the sum of all.
// It imports brisk and the official Prometheus client.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
	"github.com/brisk/brisk/internal/metrics"
)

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
	counts *metrics.Collector
	descs  map[*metrics.Family]*prometheus.Desc
}

// New returns a Collector. It fails for a bad config, and in a prefork worker on Windows, which cannot share memory.
func New(config Config) (*Collector, error) {
	counts, err := metrics.NewCollector(config.Namespace, config.Buckets)
	if err != nil {
		return nil, err
	}
	c := &Collector{counts: counts, descs: map[*metrics.Family]*prometheus.Desc{}}
	for _, family := range metrics.Families {
		c.descs[family] = prometheus.NewDesc(counts.Prefix+family.Name, family.Help, family.Labels, nil)
	}
	return c, nil
}

// Wrap is middleware that counts each request when its response has ended. It may go around a router
// or in its Use. It takes no lock and does not allocate, except for the first request with its labels.
func (c *Collector) Wrap(next brisk.RequestHandler) brisk.RequestHandler {
	observe := c.counts.Observe
	return func(ctx *brisk.RequestCtx) {
		ctx.OnEnd(observe)
		next(ctx)
	}
}

// Describe implements [prometheus.Collector].
func (c *Collector) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range c.descs {
		descs <- desc
	}
}

// Collect implements [prometheus.Collector].
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	samples, err := c.counts.Collect()
	for _, s := range samples {
		switch desc := c.descs[s.Family]; s.Family.Type {
		case metrics.Histogram:
			out <- prometheus.MustNewConstHistogram(desc, s.Count, s.Value, s.Buckets, s.Labels...)
		case metrics.Counter:
			out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, s.Value, s.Labels...)
		case metrics.Gauge:
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, s.Value, s.Labels...)
		}
	}
	if err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
	}
}

// Handler answers a scrape with what gatherer has, such as a *prometheus.Registry.
func Handler(gatherer prometheus.Gatherer) brisk.RequestHandler {
	return adaptor.NewFastHTTPHandler(promhttp.HandlerFor(gatherer, promhttp.HandlerOpts{}))
}
