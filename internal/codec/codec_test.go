package codec

import (
	"bytes"
	stdgzip "compress/gzip"
	stdzlib "compress/zlib"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/klauspost/compress/zstd"

	"github.com/brisk/brisk/internal/errs"
)

var compressed = []Coding{Gzip, Deflate, Brotli, Zstd}

func eachCoding(t *testing.T, test func(*testing.T, Coding)) {
	t.Helper()
	for _, c := range compressed {
		t.Run(c.String(), func(t *testing.T) { test(t, c) })
	}
}

func sample(size int) []byte {
	r := rand.New(rand.NewPCG(1, 2))
	var b []byte
	for len(b) < size {
		b = fmt.Appendf(b, `{"id":%d,"name":"user%x","active":%v},`, r.IntN(1e6), r.Uint32(), r.IntN(2) == 0)
	}
	return b[:size]
}

func TestEveryLevelRoundTripsAfterAPrefix(t *testing.T) {
	eachCoding(t, func(t *testing.T, c Coding) {
		for level := -3; level <= 12; level++ {
			for _, size := range []int{0, 1, 5000} {
				want := sample(size)
				packed, ok := bytes.CutPrefix(c.Append([]byte("a"), want, level), []byte("a"))
				got, err := c.AppendDecoded([]byte("b"), packed, 0)
				if !ok || len(packed) == 0 || err != nil || string(got) != "b"+string(want) {
					t.Fatalf("level %d, size %d: %d bytes back, %v", level, size, len(got), err)
				}
			}
		}
	})
}

func TestTheStandardLibraryReadsOurOutput(t *testing.T) {
	want := sample(100_000)
	gz, err := stdgzip.NewReader(bytes.NewReader(Gzip.Append(nil, want, 6)))
	if err != nil {
		t.Fatal(err)
	}
	zl, err := stdzlib.NewReader(bytes.NewReader(Deflate.Append(nil, want, 6)))
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range []io.Reader{gz, zl} {
		if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%T: %d bytes, %v", r, len(got), err)
		}
	}
}

func TestTheLimitIsExact(t *testing.T) {
	eachCoding(t, func(t *testing.T, c Coding) {
		want := sample(70_000)
		packed := c.Append(nil, want, c.DefaultLevel())
		for _, limit := range []int{1, len(want) - 1, len(want), 0, -1} {
			wantErr, wantLen := error(nil), len(want)
			if limit > 0 && limit < len(want) {
				wantErr, wantLen = errs.BodyTooLarge, limit
			}
			var written bytes.Buffer
			_, writeErr := c.WriteDecoded(&written, packed, limit)
			appended, appendErr := c.AppendDecoded(nil, packed, limit)
			r := c.NewReader(iotest.HalfReader(bytes.NewReader(packed)), limit)
			read, readErr := io.ReadAll(r)
			r.Close()
			for i, got := range [][]byte{written.Bytes(), appended, read} {
				if err := []error{writeErr, appendErr, readErr}[i]; !errors.Is(err, wantErr) || !bytes.Equal(got, want[:wantLen]) {
					t.Errorf("way %d, limit %d: %d bytes, %v", i, limit, len(got), err)
				}
			}
		}
	})
}

func TestTruncatedInputIsAnErrorAndSpoilsNothing(t *testing.T) {
	eachCoding(t, func(t *testing.T, c Coding) {
		want := sample(600)
		packed := c.Append(nil, want, c.DefaultLevel())
		for n := 1; n < len(packed); n++ {
			if _, err := c.AppendDecoded(nil, packed[:n], 0); err == nil {
				t.Fatalf("%d of %d bytes were accepted", n, len(packed))
			}
			if got, err := c.AppendDecoded(nil, packed, 0); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("after a failure at %d: %v", n, err)
			}
		}
	})
}

func TestTheLimitCapsTheZstdWindow(t *testing.T) {
	// A frame with a 16 MB window and one raw block.
	wide := []byte{0x28, 0xb5, 0x2f, 0xfd, 0, (24 - 10) << 3, 2<<3 | 1, 0, 0, 'h', 'i'}
	skippable, _ := (&zstd.Header{Skippable: true}).AppendTo(nil)
	for _, before := range [][]byte{nil, skippable, Zstd.Append(nil, sample(300_000), 1), Zstd.Append(nil, make([]byte, 300_000), 1)} {
		src := append(bytes.Clone(before), wide...)
		if _, err := Zstd.AppendDecoded(nil, src, 8<<20); !errors.Is(err, errs.BodyTooLarge) {
			t.Errorf("8 MB limit: %v", err)
		}
		if got, err := Zstd.AppendDecoded(nil, src, 8<<20+1); err != nil || !bytes.HasSuffix(got, []byte("hi")) {
			t.Errorf("limit over 8 MB: %v", err)
		}
	}
	r := Zstd.NewReader(bytes.NewReader(wide), 0)
	defer r.Close()
	if _, err := io.ReadAll(r); !errors.Is(err, errs.BodyTooLarge) {
		t.Errorf("stream: %v", err)
	}
}

func TestFlushMakesAllSoFarReadable(t *testing.T) {
	eachCoding(t, func(t *testing.T, c Coding) {
		var wire bytes.Buffer
		w := c.NewWriter(&wire, c.DefaultLevel())
		want := ""
		for _, event := range []string{"data: one\n\n", "data: two\n\n"} {
			want += event
			io.WriteString(w, event)
			if err := w.Flush(); err != nil {
				t.Fatal(err)
			}
			if got, _ := c.AppendDecoded(nil, wire.Bytes(), 0); string(got) != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
		w.Abort()
		if _, err := c.AppendDecoded(nil, wire.Bytes(), 0); err == nil {
			t.Error("an aborted stream reads as complete")
		}
	})
}

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, io.ErrNoProgress }

func TestAWriteErrorIsReportedAndSpoilsNothing(t *testing.T) {
	eachCoding(t, func(t *testing.T, c Coding) {
		want := sample(1000)
		w := c.NewWriter(failingWriter{}, 1)
		w.Write(want)
		if err := w.Close(); !errors.Is(err, io.ErrNoProgress) {
			t.Errorf("Close: %v", err)
		}
		if got, err := c.AppendDecoded(nil, c.Append(nil, want, 1), 0); err != nil || !bytes.Equal(got, want) {
			t.Errorf("the next use: %v", err)
		}
	})
}

func TestNoGoroutineStaysBehind(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	eachCoding(t, func(t *testing.T, c Coding) {
		synctest.Test(t, func(t *testing.T) { // fails if a goroutine outlives it
			for range 2 {
				var wire bytes.Buffer
				w := c.NewWriter(&wire, min(levels[c].highest, brotliWorkerLevel))
				w.Write(bytes.Repeat(sample(3000), 100))
				w.Close()
				if _, err := c.AppendDecoded(nil, wire.Bytes(), 1000); !errors.Is(err, errs.BodyTooLarge) {
					t.Error(err)
				}
			}
		})
	})
}

func FuzzDecode(f *testing.F) {
	for _, c := range compressed {
		f.Add(uint8(c), c.Append(nil, sample(300), 1))
	}
	f.Fuzz(func(t *testing.T, n uint8, src []byte) {
		const limit = 4096
		c := Coding(n % Count)
		if got, _ := c.AppendDecoded(nil, src, limit); len(got) > limit {
			t.Errorf("%d bytes passed the limit", len(got))
		}
		if got, err := c.AppendDecoded(nil, c.Append(nil, src, 1), 0); err != nil || !bytes.Equal(got, src) {
			t.Errorf("round trip: %v", err)
		}
	})
}

func BenchmarkJSON16K(b *testing.B) {
	src := sample(16 << 10)
	for _, c := range compressed {
		packed, buf := c.Append(nil, src, c.DefaultLevel()), make([]byte, 0, 32<<10)
		b.Run("encode/"+c.String(), func(b *testing.B) {
			for b.Loop() {
				c.Append(buf, src, c.DefaultLevel())
			}
		})
		b.Run("decode/"+c.String(), func(b *testing.B) {
			for b.Loop() {
				_, _ = c.AppendDecoded(buf, packed, 0)
			}
		})
	}
}

func TestPooledCodersCanCrossSynctestBubbles(t *testing.T) {
	eachCoding(t, func(t *testing.T, c Coding) {
		text := sample(1000)
		roundTrip := func(t *testing.T) {
			if got, err := c.AppendDecoded(nil, c.Append(nil, text, 1), 0); err != nil || !bytes.Equal(got, text) {
				t.Fatalf("got %d bytes and %v", len(got), err)
			}
		}
		runtime.GC() // twice empties the pools
		runtime.GC()
		c.NewWriter(io.Discard, 1).Abort() // made outside, and first used for Append inside
		for range 2 {
			synctest.Test(t, roundTrip)
			synctest.Test(t, roundTrip)
			roundTrip(t)
		}
	})
}
