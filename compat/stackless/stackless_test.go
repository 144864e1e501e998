package stackless_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/valyala/fasthttp/stackless"
)

func ExampleNewFunc() {
	double := stackless.NewFunc(func(ctx any) { *ctx.(*int) *= 2 })
	n := 21
	ok := double(&n)
	fmt.Println(n, ok)
	// Output: 42 true
}

func TestCallsBeyondTheQueueAreRefusedAndTheRestRun(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	release := make(chan struct{})
	var ran atomic.Int32
	f := stackless.NewFunc(func(any) { <-release; ran.Add(1) })
	const callers = 2100
	results := make(chan bool, callers)
	for range callers {
		go func() { results <- f(nil) }()
	}
	if <-results {
		t.Fatal("a call succeeded while the worker was held")
	}
	close(release)
	var accepted int32
	for range callers - 1 {
		if <-results {
			accepted++
		}
	}
	if accepted < 2048 || accepted != ran.Load() {
		t.Errorf("%d calls were accepted and %d ran, want the same and at least 2048", accepted, ran.Load())
	}
}

func TestAPanicReachesTheCallerAndCostsNoWorker(t *testing.T) {
	f := stackless.NewFunc(func(ctx any) { panic(ctx) })
	for i := range runtime.GOMAXPROCS(0) + 1 {
		func() {
			defer func() {
				if got := recover(); got != i {
					t.Errorf("recovered %v, want %d", got, i)
				}
			}()
			f(i)
		}()
	}
}

func newGzip(w io.Writer) stackless.Writer { return gzip.NewWriter(w) }

func TestWriterRoundTripsAndCanBeReused(t *testing.T) {
	w := stackless.NewWriter(io.Discard, newGzip)
	for _, text := range []string{strings.Repeat("first ", 1e4), "second"} {
		var packed bytes.Buffer
		w.Reset(&packed)
		n, err := w.Write([]byte(text))
		if err = errors.Join(err, w.Flush(), w.Close()); n != len(text) || err != nil {
			t.Fatalf("wrote %d of %d bytes: %v", n, len(text), err)
		}
		r, err := gzip.NewReader(&packed)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(r); string(got) != text || err != nil {
			t.Errorf("read back %d of %d bytes: %v", len(got), len(text), err)
		}
	}
}

func TestWriterReportsAFailingDestination(t *testing.T) {
	r, dst := io.Pipe()
	r.Close()
	if err := stackless.NewWriter(dst, newGzip).Close(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("Close = %v, want the destination's error", err)
	}
}
