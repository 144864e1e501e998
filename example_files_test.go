package brisk_test

import (
	"fmt"
	"strings"
	"testing/fstest"

	"github.com/brisk/brisk"
)

func ExampleFS() {
	files := &brisk.FS{
		FS:              fstest.MapFS{"hello.txt": {Data: []byte("hello, world")}}, // or Root: "./public"
		PathRewrite:     brisk.NewPathSlashesStripper(1),
		AcceptByteRange: true,
	}
	handler := files.NewRequestHandler()

	var ctx brisk.RequestCtx
	ctx.Request.SetRequestURI("/static/hello.txt")
	ctx.Request.Header.SetByteRange(0, 4)
	handler(&ctx)
	fmt.Println(ctx.Response.StatusCode(), string(ctx.Response.Body()))
	// Output: 206 hello
}

func ExampleCompressHandler() {
	handler := brisk.CompressHandler(func(ctx *brisk.RequestCtx) {
		ctx.SetBodyString(strings.Repeat("hello ", 1000))
	})

	var ctx brisk.RequestCtx
	ctx.Request.Header.Set("Accept-Encoding", "gzip;q=0.5, zstd")
	handler(&ctx)
	fmt.Println(string(ctx.Response.Header.ContentEncoding()), len(ctx.Response.Body()) < 100)
	// Output: zstd true
}
