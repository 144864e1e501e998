//go:build !race && !briskdebug

package codec

import (
	"io"
	"testing"
)

func TestSteadyUseAllocatesNothing(t *testing.T) {
	eachCoding(t, func(t *testing.T, c Coding) {
		src, buf, accept := sample(4000), make([]byte, 0, 8000), []byte("gzip;q=0.5, br")
		packed := c.Append(nil, src, c.DefaultLevel())
		n := testing.AllocsPerRun(50, func() {
			Negotiate(accept, Zstd, c)
			c.Append(buf, src, c.DefaultLevel())
			w := c.NewWriter(io.Discard, c.DefaultLevel())
			w.Write(src)
			w.Close()
			if _, err := c.AppendDecoded(buf, packed, DefaultLimit); err != nil {
				t.Fatal(err)
			}
		})
		if n != 0 {
			t.Errorf("%v allocations", n)
		}
	})
}
