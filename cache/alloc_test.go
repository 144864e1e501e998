//go:build !race && !briskdebug

package cache

import (
	"bytes"
	"io"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/memconn"
)

func TestAHitAllocatesNothing(t *testing.T) {
	for _, c := range []struct {
		size           int
		vary, question string
	}{
		{size: 4 << 10},
		{size: 2 * smallBody},
		{size: 10, vary: "Accept-Encoding", question: "Accept-Encoding: gzip, br\r\nX-Forwarded-Proto: https\r\nCookie: a=b\r\n"},
		{size: 10, question: "Range: bytes=5-\r\nIf-None-Match: \"v0\"\r\nCache-Control: max-age=99\r\n"},
	} {
		responses, err := New(Config{MaxBytes: 1 << 20})
		must(t, err)
		calls, pipe := 0, memconn.NewPipeConns()
		go brisk.ServeConn(pipe.Conn2(), responses.Wrap(func(ctx *brisk.RequestCtx) {
			calls++
			sending(fresh, `ETag: "v1"`, "Vary: "+c.vary)(ctx)
			ctx.SetBody(append(make([]byte, c.size), "end"...))
		}))
		request, response := []byte("GET /a?b HTTP/1.1\r\nHost: example.test\r\n"+c.question+"\r\n"), make([]byte, c.size+1024)
		equal(t, "allocations with "+c.question, testing.AllocsPerRun(200, func() {
			pipe.Conn1().Write(request)
			for n := 0; !bytes.HasSuffix(response[:n], []byte("end")); {
				more, err := io.ReadAtLeast(pipe.Conn1(), response[n:], 1)
				must(t, err)
				n += more
			}
		}), 0)
		equal(t, "calls", calls, 1)
		pipe.Close()
	}
}

func BenchmarkHit(b *testing.B) {
	s := newSite(b, Config{}, sending(fresh, `ETag: "v1"`, "Last-Modified: "+tenHoursAgo, "Content-Type: text/css"))
	ctx, asked := newCtx("GET", "/"), newCtx("GET", "/style.css", "Accept: */*", "User-Agent: test")
	for b.Loop() {
		asked.Request.Header.CopyTo(&ctx.Request.Header)
		ctx.Response.Reset()
		s.handler(ctx)
	}
}
