package test

import (
	"fmt"
	"log"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
)

func TestTheNotFoundPageIsSentWholeAndWithoutValidators(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		for _, page := range []string{"gone", numberedLines(100 << 10)} {
			root := fileTree(t, map[string]string{"404.html": page, "about.html": "about", "dir/a": ""})
			p := tr.handle(t, fileHandler(&brisk.FS{
				Root: root, NotFoundPage: "404.html", CleanURLs: true, AcceptByteRange: true, GenerateETag: true,
				PathNotFound: func(ctx *brisk.RequestCtx) { t.Error("PathNotFound was called") },
			})).dial()
			for _, field := range []string{"Accept: */*", "Range: bytes=0-1", "If-None-Match: *", `If-Match: "a"`} {
				p.send(get("/missing", field))
				p.reply().is(404, page).has("Content-Type", "text/html; charset=utf-8").
					has("ETag", "").has("Last-Modified", "").has("Accept-Ranges", "")
			}
			p.send(get("/about"))
			p.reply().is(200, "about")
		}
	})
}

func TestTheNotFoundPageIsCompressedAndLeavesOtherRefusalsAlone(t *testing.T) {
	page := numberedLines(4096)
	tree := fstest.MapFS{"404.html": {Data: []byte(page)}, "dir/a": {}}
	h := fileHandler(&brisk.FS{FS: tree, NotFoundPage: "/404.html", Compress: true})
	resp := brisktest.Get(t, h, "/missing", "Accept-Encoding: gzip")
	if body, err := resp.BodyGunzip(); err != nil || string(body) != page || resp.StatusCode() != 404 || string(resp.Header.Peek("Vary")) != "Accept-Encoding" {
		t.Errorf("got %s, %v", &resp.Header, err)
	}
	if resp = brisktest.Call(t, h, "HEAD", "/missing", ""); resp.StatusCode() != 404 || resp.Header.ContentLength() != len(page) {
		t.Errorf("HEAD got %s", &resp.Header)
	}
	expectAnswer(t, brisktest.Get(t, h, "/dir/"), 403, "Directory index is forbidden")

	h = fileHandler(&brisk.FS{FS: tree, NotFoundPage: "lost.html", PathNotFound: func(ctx *brisk.RequestCtx) { ctx.SetBodyString("own") }})
	expectAnswer(t, brisktest.Get(t, h, "/missing"), 404, "own")
}

func TestMissingFilesCannotFloodTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lines strings.Builder
		h := fileHandler(&brisk.FS{FS: fstest.MapFS{}})
		for second := 1; second <= 2; second++ {
			for i := range 150 {
				var ctx brisk.RequestCtx
				var req brisk.Request
				req.SetRequestURI(fmt.Sprint("/", i))
				ctx.Init(&req, nil, log.New(&lines, "", 0))
				h(&ctx)
			}
			if n := strings.Count(lines.String(), "cannot serve"); n != 100*second {
				t.Errorf("%d lines after %d s", n, second)
			}
			time.Sleep(time.Second)
		}
	})
}
