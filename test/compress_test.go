package test

import (
	"bufio"
	"cmp"
	"io"
	"strings"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
	"github.com/brisk/brisk/internal/codec"
)

var compressiblePage = numberedLines(2000)

// pageWith answers with compressiblePage and the given header lines.
func pageWith(status int, fields ...string) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) {
		ctx.SetStatusCode(status)
		ctx.SetBodyString(compressiblePage)
		for _, field := range fields {
			name, value, _ := strings.Cut(field, ": ")
			ctx.Response.Header.Add(name, value)
		}
	}
}

func TestTheCompressingWrappersNegotiate(t *testing.T) {
	plain, brotli := brisk.CompressHandler(pageWith(200)), brisk.CompressHandlerBrotliLevel(pageWith(200), 4, 6)
	for accept, want := range map[string][2]string{
		"zstd, deflate, gzip, br": {"gzip", "br"},
		"zstd, deflate":           {"deflate", "deflate"},
		"br;q=0.5, zstd":          {"zstd", "zstd"},
		"gzip;q=0|*":              {"deflate", "br"},
		"br":                      {"", "br"},
		"identity":                {"", ""},
	} {
		for i, h := range []brisk.RequestHandler{plain, brotli} {
			resp := brisktest.Get(t, h, "/", strings.Split("Accept-Encoding: "+strings.ReplaceAll(accept, "|", "|Accept-Encoding: "), "|")...)
			body, err := resp.BodyUncompressed()
			must(t, err)
			equal(t, "the coding for "+accept, string(resp.Header.ContentEncoding()), want[i])
			equal(t, "Vary", string(resp.Header.Peek("Vary")), "Accept-Encoding")
			equal(t, "the body", string(body), compressiblePage)
		}
	}
}

func TestTheCompressionLevelIsUsed(t *testing.T) {
	size := func(coding string, level int) int {
		h := brisk.CompressHandlerBrotliLevel(pageWith(200), level, level)
		return len(brisktest.Get(t, h, "/", "Accept-Encoding: "+coding).Body())
	}
	for _, coding := range []string{"gzip", "deflate", "br", "zstd"} {
		if size(coding, 0) == size(coding, 9) {
			t.Errorf("%s ignores its level", coding)
		}
	}
}

func TestWhatCompressionLeavesAlone(t *testing.T) {
	for name, c := range map[string]struct {
		handler        brisk.RequestHandler
		method, coding string
	}{
		"HEAD":         {handler: pageWith(200), method: "HEAD"},
		"204":          {handler: pageWith(204)},
		"206":          {handler: pageWith(206)},
		"304":          {handler: pageWith(304)},
		"encoded":      {handler: pageWith(200, "Content-Encoding: other"), coding: "other"},
		"no-transform": {handler: pageWith(200, "Cache-Control: public", "Cache-Control: max-age=1, No-Transform")},
		"image":        {handler: pageWith(200, "Content-Type: image/png")},
		"small":        {handler: sayOK},
	} {
		h := brisk.CompressHandler(func(ctx *brisk.RequestCtx) {
			c.handler(ctx)
			ctx.Response.Header.Set("ETag", `"x"`)
		})
		resp := brisktest.Call(t, h, cmp.Or(c.method, "GET"), "/", "", "Accept-Encoding: gzip")
		equal(t, name+": the coding", string(resp.Header.ContentEncoding()), c.coding)
		equal(t, name+": the tag", string(resp.Header.Peek("ETag")), `"x"`)
	}
}

func TestCompressionWithdrawsPromisesAboutBytes(t *testing.T) {
	for _, tag := range []string{`"x"`, `W/"x"`} {
		h := brisk.CompressHandler(pageWith(200, "ETag: "+tag, "Accept-Ranges: bytes"))
		resp := brisktest.Get(t, h, "/", "Accept-Encoding: gzip")
		equal(t, "the tag", string(resp.Header.Peek("ETag")), `W/"x"`)
		equal(t, "Accept-Ranges", string(resp.Header.Peek("Accept-Ranges")), "")
	}
}

func TestCompressionLeavesItsCallersTag(t *testing.T) {
	compress := brisk.CompressHandler(func(*brisk.RequestCtx) {})
	resp := brisktest.Get(t, func(ctx *brisk.RequestCtx) {
		pageWith(200, `ETag: "x"`)(ctx)
		compress(ctx)
	}, "/", "Accept-Encoding: gzip")
	equal(t, "the coding", string(resp.Header.ContentEncoding()), "gzip")
	equal(t, "the tag", string(resp.Header.Peek("ETag")), `"x"`)
}

func TestACompressedStreamDeliversEachFlush(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		for _, coding := range []codec.Coding{codec.Gzip, codec.Deflate, codec.Brotli, codec.Zstd} {
			seen := make(chan struct{}, 2)
			events := []string{"data: one\n\n", "data: two\n\n"}
			p := tr.handle(t, brisk.CompressHandlerBrotliLevel(func(ctx *brisk.RequestCtx) {
				ctx.SetContentType("text/event-stream")
				ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
					for _, event := range events {
						w.WriteString(event)
						w.Flush()
						select {
						case <-seen:
						case <-t.Context().Done():
						}
					}
				})
			}, 4, 6)).dial()

			body := coding.NewReader(p.send(get("/", "Accept-Encoding: "+coding.String())).header("GET").Body, 0)
			for _, want := range events {
				got := make([]byte, len(want))
				_, err := io.ReadFull(body, got)
				must(t, err)
				equal(t, coding.String(), string(got), want)
				seen <- struct{}{}
			}
			rest, err := io.ReadAll(body)
			must(t, err)
			equal(t, "the rest", string(rest), "")
			body.Close()
		}
	})
}

func TestCompressingFilesLeavesTheirCacheIntact(t *testing.T) {
	files := map[string]string{"small.txt": compressiblePage, "large.txt": numberedLines(300_000)}
	eachTransport(t, func(t *testing.T, tr transport) {
		p := tr.handle(t, brisk.CompressHandler(fileHandler(&brisk.FS{Root: fileTree(t, files)}))).dial()
		for name, want := range files {
			p.send(get("/"+name, "Accept-Encoding: gzip") + get("/"+name))
			got, err := brisk.AppendGunzipBytes(nil, []byte(p.reply().body))
			must(t, err)
			equal(t, "the same text", string(got) == want, true)
			p.reply().is(200, want)
		}
	})
}

func TestNoTransformCountsOnlyAsADirective(t *testing.T) {
	for value, want := range map[string]string{
		`private="a, no-transform, b"`:  "gzip",
		`private="\", no-transform, b"`: "gzip",
		`private="a, no-transform\`:     "gzip",
		`x-no-transform`:                "gzip",
		`private="a\\" , no-transform`:  "",
		`no-transform,private="a, b"`:   "",
	} {
		resp := brisktest.Get(t, brisk.CompressHandler(pageWith(200, "Cache-Control: "+value)), "/", "Accept-Encoding: gzip")
		equal(t, value, string(resp.Header.ContentEncoding()), want)
	}
}
