package metrics

import (
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
	"github.com/brisk/brisk/internal/exchange"
)

func TestCountsSurviveAReloadAndHoldNoTextOfAPeer(t *testing.T) {
	name := rand.Text() // of a route and a backend, which so start from zero
	for _, method := range []string{"GET", "GET", "BREW"} {
		brisktest.Call(t, must(New()).Wrap(name, func(ctx *brisk.RequestCtx) {
			exchange.Of(ctx).NoteBackend("down", time.Second)
			exchange.Of(ctx).NoteBackend(name, time.Second/2)
			exchange.Of(ctx).NoteCache("miss")
			ctx.SetBodyString("four")
		}), method, "/made-up", "")
	}
	expectLines(t, string(brisktest.Get(t, must(New()).Handler(nil), "/metrics").Body()),
		fmt.Sprintf(`request_duration_seconds_count{method="GET",code="200",route=%q} 2`, name),
		fmt.Sprintf(`response_body_bytes_total{method="_OTHER",code="200",route=%q} 4`, name),
		fmt.Sprintf(`backend_duration_seconds_sum{code="200",backend=%q} 4.5`, name),
		fmt.Sprintf(`cache_requests_total{result="miss",route=%q} 3`, name),
		`rejected_total{reason="per_ip"} 0`)
}

func TestReadinessFailsDuringADrain(t *testing.T) {
	draining := make(chan struct{})
	handler := must(New()).Handler(draining)
	expect := func(statuses map[string]int) {
		t.Helper()
		for path, want := range statuses {
			if got := brisktest.Get(t, handler, path).StatusCode(); got != want {
				t.Errorf("%s: got %d, want %d", path, got, want)
			}
		}
	}
	expect(map[string]int{"/readyz": 200, "/livez": 200, "/metrics": 200, "/": 404})
	close(draining)
	expect(map[string]int{"/readyz": 503, "/livez": 200, "/metrics": 200})
}
