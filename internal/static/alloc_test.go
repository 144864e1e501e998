//go:build !race && !briskdebug

package static

import (
	"testing"
	"time"

	"github.com/brisk/brisk/message"
)

// serving returns a function that answers one request for a cached file.
func serving(t testing.TB, text string, lines ...string) func() {
	h := start(t, Config{Root: files{"f.txt": text}.onDisk(t), Ranges: true, ETags: true, Codings: codings, CacheFor: time.Minute})
	req, resp, path := request(lines...), new(message.Response), []byte("/f.txt")
	return func() {
		if err := h.Serve(req, resp, path, path); err != nil {
			t.Fatal(err)
		}
		resp.Reset()
	}
}

func TestACachedFileAllocatesNothing(t *testing.T) {
	for _, text := range []string{prose, large} {
		for _, line := range []string{"GET", "HEAD", acceptGzip, "Range: bytes=1-2", "If-None-Match: \"a\", *", "If-Modified-Since: " + longAgoText} {
			if n := testing.AllocsPerRun(1000, serving(t, text, line)); n != 0 {
				t.Errorf("%d bytes, %s: %v allocations", len(text), line, n)
			}
		}
	}
}

func BenchmarkCachedFile(b *testing.B) {
	serve := serving(b, large[:4096])
	for b.Loop() {
		serve()
	}
}
