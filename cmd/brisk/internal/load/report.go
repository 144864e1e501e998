package load

import (
	"encoding/json"
	"io"
	"maps"
	"strconv"
	"time"
)

var percentiles = []float64{50, 75, 90, 95, 99, 99.9, 99.99}

// A Report is the outcome of a run. Scripts rely on its JSON names.
type Report struct {
	URL         string  `json:"url"`
	Method      string  `json:"method"`
	Protocol    string  `json:"protocol"`
	Connections int     `json:"connections"`
	Streams     int     `json:"streams"`
	TargetRate  float64 `json:"target_rate"`
	Interrupted bool    `json:"interrupted"`

	Seconds   float64 `json:"seconds"`
	Requests  int64   `json:"requests"` // Responses and Failures
	Responses int64   `json:"responses"`
	Failures  int64   `json:"failures"`
	Unsent    int64   `json:"unsent"` // due at the target rate, but without a free connection to the end
	Rate      float64 `json:"responses_per_second"`
	BodyBytes int64   `json:"body_bytes"`

	Latency  map[string]float64 `json:"latency_ms"` // min, mean, max, and p50 and the like; empty without a response
	Statuses map[int]int64      `json:"statuses"`
	Errors   map[string]int64   `json:"errors"`
}

func newReport(p *Plan, t *tally, elapsed time.Duration) *Report {
	h := &t.latency
	r := &Report{
		URL: p.URL.Redacted(), Method: p.Method, Protocol: p.protocol(),
		Connections: p.Connections, Streams: p.Streams, TargetRate: p.Rate,
		Seconds: max(elapsed, 1).Seconds(), BodyBytes: t.bodyBytes,
		Requests: h.count + t.failures, Responses: h.count, Failures: t.failures,
		Latency: map[string]float64{}, Statuses: map[int]int64{}, Errors: map[string]int64{},
	}
	r.Rate = float64(r.Responses) / r.Seconds
	maps.Copy(r.Errors, t.causes)
	for status, n := range &t.statuses {
		if n > 0 {
			r.Statuses[status] = n
		}
	}
	if h.count > 0 {
		r.Latency["min"], r.Latency["mean"], r.Latency["max"] = inMilliseconds(h.min), inMilliseconds(h.mean()), inMilliseconds(h.max)
		for _, p := range percentiles {
			r.Latency[percentileName(p)] = inMilliseconds(h.percentile(p))
		}
	}
	return r
}

func percentileName(p float64) string { return "p" + strconv.FormatFloat(p, 'f', -1, 64) }

func inMilliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// WriteJSON writes the report for a program to read.
func (r *Report) WriteJSON(w io.Writer) error {
	e := json.NewEncoder(w)
	e.SetIndent("", "  ")
	e.SetEscapeHTML(false)
	return e.Encode(r)
}
