//go:build !race && !briskdebug

package test

import (
	"path/filepath"
	"testing"

	"github.com/brisk/brisk"
)

func TestFilesAndCompressionAllocateNothing(t *testing.T) {
	root := fileTree(t, map[string]string{"f.txt": compressiblePage})
	name := filepath.Join(root, "f.txt")
	for what, h := range map[string]brisk.RequestHandler{
		"FS":              brisk.FSHandler(filepath.Dir(name), 1),
		"SendFileLiteral": func(ctx *brisk.RequestCtx) { ctx.SendFileLiteral(name) },
		"CompressHandler": brisk.CompressHandler(pageWith(200, `ETag: "x"`)),
	} {
		var ctx brisk.RequestCtx
		ctx.Request.Header.Set("Accept-Encoding", "gzip")
		ctx.Request.Header.SetHost("example.test")
		allocations := testing.AllocsPerRun(200, func() {
			ctx.Response.Reset()
			ctx.Request.SetRequestURI("/x/f.txt")
			h(&ctx)
		})
		equal(t, what+": the status", ctx.Response.StatusCode(), 200)
		equal(t, what+": allocations", allocations, 0)
	}
}
