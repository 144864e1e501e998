package brisk

import (
	"bytes"
	"strings"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
)

// A PathRewriteFunc returns the path that an [FS] looks up under its Root. The result is not kept,
// and is not decoded again. One that has a ".." segment is answered with 500.
type PathRewriteFunc func(ctx *RequestCtx) []byte

// NewPathPrefixStripper drops the first prefixSize bytes of the path. A shorter path stays as it is.
func NewPathPrefixStripper(prefixSize int) PathRewriteFunc {
	return func(ctx *RequestCtx) []byte {
		path := ctx.Path()
		if len(path) < prefixSize {
			return path
		}
		return path[max(prefixSize, 0):]
	}
}

// NewPathSlashesStripper drops the first slashesCount segments of the path: with 1, "/a/b" becomes "/b".
func NewPathSlashesStripper(slashesCount int) PathRewriteFunc {
	return func(ctx *RequestCtx) []byte { return dropSegments(ctx.Path(), slashesCount) }
}

// NewVHostPathRewriter drops the first slashesCount segments of the request's path and puts the host
// in their place, so that each host has a directory. A host that is unfit for that becomes "invalid-host".
func NewVHostPathRewriter(slashesCount int) PathRewriteFunc {
	return func(ctx *RequestCtx) []byte {
		host := mem.String(ctx.Host())
		if host == "" || host == "." || host == ".." || strings.ContainsAny(host, `/\`) {
			host = "invalid-host"
		}
		rest := dropSegments(ctx.Path(), slashesCount)
		quoted := bytesconv.AppendQuotedPath(append(mem.Get(len(rest)), '/'), mem.Bytes(host))
		quoted = bytesconv.AppendQuotedPath(quoted, rest)
		ctx.URI().SetPathBytes(quoted)
		mem.Put(quoted)
		return ctx.Path()
	}
}

func dropSegments(path []byte, n int) []byte {
	for ; n > 0 && len(path) > 0; n-- {
		next := bytes.IndexByte(path[1:], '/')
		if next < 0 {
			return path[:0]
		}
		path = path[1+next:]
	}
	return path
}
