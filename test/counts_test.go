package test

import (
	"errors"
	"fmt"
	"mime/multipart"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/brisk/brisk"
)

func joined(item, separator string, n int) string {
	return item + strings.Repeat(separator+item, n-1)
}

// unsentBody declares a body that never comes, so an answer shows that the server did not wait for it.
const unsentBody = "Content-Length: 1000"

func TestCountsInAHeadAreLimited(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		limit int
		head  func(n int, more ...string) string
		count func(*brisk.RequestCtx) int
	}{
		"fields": {2048, func(n int, more ...string) string {
			return get("/", append(more, joined("a: b", "\r\n", n-1-len(more)))...) // Host is one too
		}, func(ctx *brisk.RequestCtx) int { return ctx.Request.Header.Len() }},
		"cookies": {8192, func(n int, more ...string) string {
			return get("/", append(more, "Cookie: a=b", "Cookie: "+joined("a=b", "; ", n-1))...)
		}, func(ctx *brisk.RequestCtx) (n int) {
			ctx.Request.Header.VisitAllCookie(func(_, _ []byte) { n++ })
			return n
		}},
		"query arguments": {8192, func(n int, more ...string) string {
			return get("/?"+joined("a=b", "&", n), more...)
		}, func(ctx *brisk.RequestCtx) int { return ctx.QueryArgs().Len() }},
	} {
		t.Run(name, func(t *testing.T) {
			eachTransport(t, func(t *testing.T, tr transport) {
				for size, limit := range map[int]int{0: c.limit, 60 << 10: c.limit, 128 << 10: 2 * c.limit} {
					why := make(chan error, 1)
					s := tr.start(t, &brisk.Server{
						MaxHeaderBytes: size,
						Handler:        func(ctx *brisk.RequestCtx) { fmt.Fprint(ctx, c.count(ctx)) },
						ErrorHandler:   func(_ *brisk.RequestCtx, err error) { why <- err },
					})
					bySize := tr.http2 && name == "fields" // which count 32 bytes each: see TestHTTP2FieldsCount32BytesMore
					if !bySize {
						s.ask(c.head(limit)).is(200, fmt.Sprint(limit))
					}
					s.ask(c.head(limit+1, unsentBody)).is(431, "").closes()
					err := receive(t, why)
					if !errors.As(err, new(*brisk.ErrSmallBuffer)) || !bySize && !strings.HasSuffix(err.Error(), fmt.Sprint(limit, " ", name)) {
						t.Errorf("the error is %T: %v", err, err)
					}
				}
			})
		})
	}
}

func TestHTTP2FieldsCount32BytesMore(t *testing.T) {
	const pseudo = len(":methodGET"+":schemehttp"+":authorityexample.test"+":path/") + 4*32
	const most = (brisk.DefaultMaxHeaderBytes - pseudo) / (len("ab") + 32)
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		f := tr.handle(t, sayOK).dialFrames()
		f.request(1, true, "GET", "/", strings.Split(joined("a: b", ",", most), ",")...)
		f.expectStatus(1, "200")
		f.request(3, false, "GET", "/", strings.Split(joined("a: b", ",", most+1), ",")...)
		f.expectStatus(3, "431")
	})
}

func TestFormValuesAreLimited(t *testing.T) {
	const limit, form = 128 << 10, "Content-Type: application/x-www-form-urlencoded"
	count := func(ctx *brisk.RequestCtx) { fmt.Fprint(ctx, ctx.PostArgs().Len()) }
	most := joined("a", "&", limit)
	eachUnderLoad(t, everyTransport, func(t *testing.T, tr transport) {
		s := tr.handle(t, count)
		s.ask(post("/", most, form)).is(200, fmt.Sprint(limit))
		s.ask(post("/", most+"&a", form)).is(413, "Request body too large")
		s.ask(post("/", most+"&a", "Content-Type: text/plain")).is(200, "0")
		s = tr.start(t, &brisk.Server{Handler: count, MaxRequestBodySize: 8 << 20})
		s.ask(post("/", most+"&a", form)).is(200, fmt.Sprint(limit+1))
	})
}

func TestChunksAreLimitedByTheBodysSize(t *testing.T) {
	const limit, chunk = 20_000, "1\r\nx\r\n"
	most := head("POST", "/", "Transfer-Encoding: chunked") + strings.Repeat(chunk, limit)
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.start(t, &brisk.Server{Handler: echoBody, MaxRequestBodySize: limit})
		s.ask(most+"0\r\n\r\n").is(200, strings.Repeat("x", limit))
		s.ask(most+chunk).is(413, "Request body too large") // and no end
	})
}

func TestChunkFramingIsLimited(t *testing.T) {
	const limit = 16 << 10
	start := head("POST", "/", "Transfer-Encoding: chunked") + "1;"
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, echoBody)
		s.ask(start+strings.Repeat("e", limit-len("1;\r\n"))+"\r\nx\r\n0\r\n\r\n").is(200, "x")
		s.ask(start+strings.Repeat("e", limit-len("1;")+1)).is(400, "Bad request: invalid chunked body")
	})
}

func TestFormPartsAreLimited(t *testing.T) {
	const limit, form = 1000, "Content-Type: multipart/form-data; boundary=b"
	const part = "--b\r\nContent-Disposition: form-data; name=a\r\n\r\nv\r\n"
	count := func(ctx *brisk.RequestCtx) {
		if form, err := ctx.MultipartForm(); err == nil {
			fmt.Fprint(ctx, len(form.Value["a"]))
		} else if errors.Is(err, multipart.ErrMessageTooLarge) {
			ctx.Error("too many", 413)
		}
	}
	most := strings.Repeat(part, limit)
	eachTransport(t, func(t *testing.T, tr transport) {
		buffered, streamed := tr.handle(t, count), tr.start(t, &brisk.Server{Handler: count, StreamRequestBody: true})
		buffered.ask(post("/", most+"--b--\r\n", form)).is(200, "1000")
		streamed.ask(post("/", most+"--b--\r\n", form)).is(200, "1000")
		buffered.ask(post("/", most+part+"--b--\r\n", form)).is(413, "too many")
		streamed.ask(head("POST", "/", form, "Content-Length: 1000000000")+most+part).is(413, "too many")
	})
}

func TestSeveralRangesGetTheFileOnce(t *testing.T) {
	files := (&brisk.FS{FS: fstest.MapFS{"file": {Data: []byte("content")}}, AcceptByteRange: true}).NewRequestHandler()
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, files)
		s.ask(get("/file", "Range: bytes=1-")).is(206, "ontent")
		s.ask(get("/file", "Range: bytes=1-,1-")).is(200, "content")
		s.ask(get("/file", "Range: bytes="+joined("1-", ",", 20_000))).is(200, "content")
		equal(t, "status", s.ask(get("/file", "Range: bytes="+joined("1-", ",", 22_000))).StatusCode, 431)
	})
}
