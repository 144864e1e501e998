package metrics

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/metrics"
	"github.com/brisk/brisk/router"
)

// The command writes the text format without the Prometheus client.
func TestPrometheusReadsTheCommandsTextAndFindsTheSameMetrics(t *testing.T) {
	exporter, config := must(metrics.New()), freshConfig()
	c, r := must(New(config)), router.New()
	const route = `GET /"é\/{id}`
	r.Handle(route, func(ctx *brisk.RequestCtx) {
		exchange.Of(ctx).NoteBackend("line\nbreak", time.Second)
		exchange.Of(ctx).NoteCache("hit")
	})
	brisktest.Get(t, exporter.Wrap("", c.Wrap(r.Serve)), "/%22%C3%A9%5C/1")

	parser := expfmt.NewTextParser(model.LegacyValidation)
	page := brisktest.Get(t, exporter.Handler(nil), "/metrics").Body()
	ours, err := parser.TextToMetricFamilies(bytes.NewReader(page))
	if err != nil {
		t.Fatalf("%v in\n%s", err, page)
	}
	for _, want := range must(registryOf(c).Gather()) {
		name := "brisk" + strings.TrimPrefix(want.GetName(), config.Namespace)
		got := ours[name]
		delete(ours, name)
		if got == nil || got.GetType() != want.GetType() || got.GetHelp() != want.GetHelp() {
			t.Errorf("got %v, want %v", got, want)
			continue
		}
		for _, m := range want.GetMetric() {
			if !slices.ContainsFunc(got.GetMetric(), func(own *dto.Metric) bool { return shapeOf(own) == shapeOf(m) }) {
				t.Errorf("%s lacks %s: %v", name, shapeOf(m), got)
			}
		}
	}
	if len(ours) != 2 || !strings.Contains(shapeOf(ours["brisk_backend_duration_seconds"].GetMetric()[0]), "backend=line\nbreak") ||
		!strings.Contains(shapeOf(ours["brisk_cache_requests_total"].GetMetric()[0]), "route="+route) {
		t.Errorf("the further metrics are %v", ours)
	}
}

// shapeOf lists a metric's labels and the finite bounds of its buckets.
func shapeOf(m *dto.Metric) string {
	var parts []string
	for _, label := range m.GetLabel() {
		parts = append(parts, label.GetName()+"="+label.GetValue())
	}
	for _, bucket := range m.GetHistogram().GetBucket() {
		if !math.IsInf(bucket.GetUpperBound(), 1) {
			parts = append(parts, model.SampleValue(bucket.GetUpperBound()).String())
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}
