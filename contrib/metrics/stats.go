package metrics

import (
	"reflect"
	"regexp"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/brisk/brisk/shared"
)

// statsDescs describes the metrics that come from brisk.Stats.
type statsDescs struct {
	byState, byPath, buffered, accepted, hijacked, requests, handOffs, panics, rejected *prometheus.Desc
}

func describeStats(prefix string) statsDescs {
	desc := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(prefix+name, help, labels, nil)
	}
	return statsDescs{
		byState:  desc("connections", "Open connections, by state.", "state"),
		byPath:   desc("connections_by_path", "Open connections, by the path that serves them.", "path"),
		buffered: desc("buffered_bytes", "Bytes of the memory budget that are held or reserved."),
		accepted: desc("connections_accepted_total", "Connections accepted, refused ones included."),
		hijacked: desc("connections_hijacked_total", "Connections handed to another protocol."),
		requests: desc("requests_started_total", "Requests passed to a handler."),
		handOffs: desc("hand_offs_total", "Times that an event loop was taken over from a busy handler."),
		panics:   desc("panics_total", "Panics in handlers, hooks and stream writers."),
		rejected: desc("rejected_total", "Requests and connections that were refused, by reason.", "reason"),
	}
}

func (d *statsDescs) describe(descs chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{d.byState, d.byPath, d.buffered, d.accepted, d.hijacked, d.requests, d.handOffs, d.panics, d.rejected} {
		descs <- desc
	}
}

var wordBoundary = regexp.MustCompile("([a-z])([A-Z])")

func (d *statsDescs) collect(metrics chan<- prometheus.Metric) {
	stats, err := shared.Stats()
	if err != nil {
		metrics <- prometheus.NewInvalidMetric(d.byState, err)
		return
	}
	gauge := func(desc *prometheus.Desc, n int64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(n), labels...)
	}
	counter := func(desc *prometheus.Desc, n int64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(n), labels...)
	}
	gauge(d.byState, stats.NewConns, "new")
	gauge(d.byState, stats.ActiveConns, "active")
	gauge(d.byState, stats.IdleConns, "idle")
	gauge(d.byPath, stats.EngineConns, "engine")
	gauge(d.byPath, stats.PortableConns, "portable")
	gauge(d.buffered, stats.BufferedBytes)
	counter(d.accepted, stats.AcceptedConns)
	counter(d.hijacked, stats.HijackedConns)
	counter(d.requests, stats.Requests)
	counter(d.handOffs, stats.HandOffs)
	counter(d.panics, stats.Panics)
	for field, value := range reflect.ValueOf(stats).Fields() {
		if reason, ok := strings.CutPrefix(field.Name, "Rejected"); ok {
			counter(d.rejected, value.Int(), strings.ToLower(wordBoundary.ReplaceAllString(reason, "${1}_$2")))
		}
	}
}
