// Package metrics counts requests in shared memory, and gives the counts and the servers' statistics as
// Prometheus metrics. contrib/metrics hands them to the Prometheus client, and an [Exporter] writes them itself.
// It may import package middleware and those below it.
package metrics

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/httpmethod"
)

const (
	defaultNamespace = "brisk"
	maxBuckets       = 64
)

var defaultBuckets = []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}

// A Type is the type of a metric, as the text format names it.
type Type string

// The types that are in use.
const (
	Counter   Type = "counter"
	Gauge     Type = "gauge"
	Histogram Type = "histogram"
)

// A Family describes a metric. Its name lacks the namespace.
type Family struct {
	Name, Help string
	Type       Type
	Labels     []string
}

// A Sample is a metric's value for one combination of labels.
type Sample struct {
	Family *Family
	Labels []string // the values of Family.Labels
	Value  float64  // for a histogram, the sum
	// Count and Buckets belong to a histogram. The buckets are cumulative, by their upper bounds.
	Count   uint64
	Buckets map[float64]uint64
}

var (
	requestLabels   = []string{"method", "code", "route"}
	requestDuration = &Family{"request_duration_seconds", "Time from the call of the handler to the end of the response.", Histogram, requestLabels}
	responseBytes   = &Family{"response_body_bytes_total", "Bytes of response bodies sent.", Counter, requestLabels}
)

// Families are those that a [Collector] has samples of.
var Families = []*Family{
	requestDuration, responseBytes,
	connsByState, connsByPath, bufferedBytes, acceptedConns, hijackedConns, startedRequests, handOffs, panics, rejected,
}

// A Collector counts requests. Any goroutine may call its methods.
type Collector struct {
	// Prefix goes before the name of each Family.
	Prefix   string
	requests *table
}

// NewCollector returns a Collector with counts of its own. Among prefork workers, the nth that each makes with
// the same arguments shares its counts with the others' nth. Empty arguments stand for the defaults.
func NewCollector(namespace string, buckets []float64) (*Collector, error) {
	prefix, bounds := cmp.Or(namespace, defaultNamespace)+"_", slices.Clone(buckets)
	if len(bounds) == 0 {
		bounds = defaultBuckets
	}
	for i, bound := range bounds {
		rising := i == 0 || bound > bounds[i-1]
		if i == maxBuckets || math.IsNaN(bound) || math.IsInf(bound, 0) || !rising {
			return nil, fmt.Errorf("brisk: metrics need at most %d buckets, finite and rising, not %v", maxBuckets, bounds)
		}
	}
	requests, err := openNextTable(prefix, bounds)
	if err != nil {
		return nil, err
	}
	return &Collector{prefix, requests}, nil
}

// Observe counts a request under its Pattern. It takes no lock and does not allocate, except for the first with its labels.
func (c *Collector) Observe(o *brisk.Outcome) { c.observe(o.Pattern, o) }

func (c *Collector) observe(route string, o *brisk.Outcome) {
	c.requests.add(httpmethod.Standard.Name(o.Method), o.Status, route, o.Duration, o.BodyBytes)
}

// Collect returns the samples of all workers. If it cannot get their statistics, it returns the rest with the error.
func (c *Collector) Collect() (samples []Sample, err error) {
	for _, t := range c.requests.totals() {
		samples = append(samples, t.histogram(requestDuration, t.labels), Sample{Family: responseBytes, Labels: t.labels, Value: t.bytes})
	}
	return appendStats(samples)
}
