package metrics

import (
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brisk/brisk"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// asInAWorker returns what the first NewCollector with that namespace gives in any process.
func asInAWorker(namespace string) *Collector {
	return &Collector{namespace + "_", must(openTable(namespace+"_", []float64{0.1, 1}, 0))}
}

func textOf(c *Collector) string { return string(appendText(nil, c.Prefix, must(c.Collect()))) }

func expectLines(t *testing.T, page string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(page, "_"+line+"\n") {
			t.Errorf("there is no line %s in\n%.6000s", line, page)
		}
	}
}

func TestWorkersFillOneHistogram(t *testing.T) {
	namespace := rand.Text()
	var workers sync.WaitGroup
	for range 4 {
		c := asInAWorker(namespace)
		workers.Go(func() {
			for _, d := range []time.Duration{100 * time.Millisecond, 150 * time.Millisecond, 2 * time.Second} {
				c.Observe(&brisk.Outcome{Status: 200, Duration: d})
			}
		})
	}
	workers.Wait()
	const labels = `{method="GET",code="200",route=""`
	expectLines(t, textOf(asInAWorker(namespace)),
		`bucket`+labels+`,le="0.1"} 4`, `bucket`+labels+`,le="1"} 8`, `bucket`+labels+`,le="+Inf"} 12`, `sum`+labels+`} 9`)
}

func TestRestartedWorkersReuseRowsAndSkipHalfWrittenOnes(t *testing.T) {
	namespace, long := rand.Text(), "/\xff"+strings.Repeat("é", maxKey)
	asInAWorker(namespace).requests.claimed.Add(1) // as a worker that was killed leaves it
	for range 3 {
		asInAWorker(namespace).Observe(&brisk.Outcome{Status: 200, Pattern: long})
	}
	c := asInAWorker(namespace)
	if rows := c.requests.rows(); rows != 3 {
		t.Errorf("%d rows are in use", rows)
	}
	if page := textOf(c); !strings.Contains(page, `éé"} 3`) {
		t.Errorf("got %s", page)
	}
}

func TestAFullTableLosesNoRequest(t *testing.T) {
	c := asInAWorker(rand.Text())
	c.requests.claimed.Store(maxRows - 2)
	for i := range 4 {
		c.Observe(&brisk.Outcome{Status: 200, Pattern: fmt.Sprint("/", i)})
	}
	expectLines(t, textOf(c), `count{method="GET",code="200",route="/0"} 1`, `count{method="_OTHER",code="_OTHER",route="_OTHER"} 3`)
}
