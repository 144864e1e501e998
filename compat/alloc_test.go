//go:build !race && !briskdebug

package fasthttp_test

import (
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/valyala/fasthttp"
)

var sink int

// twins do the same work under the two import paths. Their buffers stay on the stack only if the wrappers let them.
var twins = map[string]func(){
	"brisk": func() {
		var buf [64]byte
		req := brisk.AcquireRequest()
		n, _ := brisk.ParseUint(brisk.AppendUint(buf[:0], 12345))
		sink += n + len(brisk.AppendHTTPDate(buf[:0], time.Unix(0, 0))) + len(brisk.AppendQuotedArg(buf[:0], []byte("a b"))) + len(brisk.StatusMessage(n))
		brisk.ReleaseRequest(req)
	},
	"compat": func() {
		var buf [64]byte
		req := fasthttp.AcquireRequest()
		n, _ := fasthttp.ParseUint(fasthttp.AppendUint(buf[:0], 12345))
		sink += n + len(fasthttp.AppendHTTPDate(buf[:0], time.Unix(0, 0))) + len(fasthttp.AppendQuotedArg(buf[:0], []byte("a b"))) + len(fasthttp.StatusMessage(n))
		fasthttp.ReleaseRequest(req)
	},
}

func TestWrappersAllocateNothingMore(t *testing.T) {
	if direct, wrapped := testing.AllocsPerRun(100, twins["brisk"]), testing.AllocsPerRun(100, twins["compat"]); wrapped > direct {
		t.Errorf("%v allocations through compat, and %v without", wrapped, direct)
	}
}

func BenchmarkWrappers(b *testing.B) {
	for name, work := range twins {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				work()
			}
		})
	}
}
