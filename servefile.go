package brisk

import (
	"bytes"
	"embed"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/mem"
)

// ServeFile answers with the named file, or a listing of the named directory. It honours ranges, preconditions and
// Accept-Encoding as an [FS] does, and so may save a compressed copy beside the file.
//
// The path is read as a request target, and replaces the request's: escapes are decoded, and "?" or "#" ends it.
// It can name any file of the machine, so never build it from a peer's input: use an FS with a Root for that.
func ServeFile(ctx *RequestCtx, path string) {
	if !filepath.IsAbs(path) {
		path = underWorkingDirectory(filepath.ToSlash(path))
	}
	serveTarget(ctx, machineFiles(), filepath.ToSlash(path))
}

// ServeFileBytes is [ServeFile] for bytes.
func ServeFileBytes(ctx *RequestCtx, path []byte) { ServeFile(ctx, mem.String(path)) }

// ServeFileLiteral is [ServeFile] for a path in which "%", "?" and "#" stand for themselves.
func ServeFileLiteral(ctx *RequestCtx, path string) {
	quoted := quotePath(filepath.ToSlash(path))
	defer mem.Put(quoted)
	ServeFileBytes(ctx, quoted)
}

// ServeFileUncompressed is [ServeFile] after the request's Accept-Encoding has been removed.
func ServeFileUncompressed(ctx *RequestCtx, path string) {
	ctx.Request.Header.Del(HeaderAcceptEncoding)
	ServeFile(ctx, path)
}

// ServeFileBytesUncompressed is [ServeFileUncompressed] for bytes.
func ServeFileBytesUncompressed(ctx *RequestCtx, path []byte) {
	ServeFileUncompressed(ctx, mem.String(path))
}

// ServeFS is [ServeFile] for a path in filesystem. It caches only the files of an embed.FS;
// to cache those of any other, keep an [FS].
func ServeFS(ctx *RequestCtx, filesystem fs.FS, path string) {
	serveTarget(ctx, filesOf(filesystem), path)
}

// ServeFSLiteral is [ServeFS] for a path in which "%", "?" and "#" stand for themselves.
func ServeFSLiteral(ctx *RequestCtx, filesystem fs.FS, path string) {
	quoted := quotePath(path)
	defer mem.Put(quoted)
	ServeFS(ctx, filesystem, mem.String(quoted))
}

// SendFile is [ServeFile]. Never build path from a peer's input.
func (ctx *RequestCtx) SendFile(path string) { ServeFile(ctx, path) }

// SendFileBytes is [ServeFileBytes]. Never build path from a peer's input.
func (ctx *RequestCtx) SendFileBytes(path []byte) { ServeFileBytes(ctx, path) }

// SendFileLiteral is [ServeFileLiteral]. Never build path from a peer's input.
func (ctx *RequestCtx) SendFileLiteral(path string) { ServeFileLiteral(ctx, path) }

// FileLastModified returns the time of the named file as HTTP states it: in UTC, in whole seconds.
func FileLastModified(path string) (time.Time, error) {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime().UTC().Truncate(time.Second), nil
}

var (
	machineFiles  = sync.OnceValue(func() RequestHandler { return newFileSender(nil, true) })
	embeddedFiles sync.Map // embed.FS to RequestHandler; a program has a fixed number of them
)

func filesOf(filesystem fs.FS) RequestHandler {
	if filesystem == nil {
		filesystem = embed.FS{} // empty; nil would open up the whole machine
	}
	if _, ok := filesystem.(embed.FS); !ok {
		return newFileSender(filesystem, false)
	}
	h, ok := embeddedFiles.Load(filesystem)
	if !ok {
		h, _ = embeddedFiles.LoadOrStore(filesystem, newFileSender(filesystem, true))
	}
	return h.(RequestHandler)
}

func newFileSender(filesystem fs.FS, cache bool) RequestHandler {
	return (&FS{
		FS: filesystem, AllowEmptyRoot: true, GenerateIndexPages: true, AcceptByteRange: true,
		Compress: true, CompressBrotli: true, CompressZstd: true, SkipCache: !cache,
	}).NewRequestHandler()
}

func serveTarget(ctx *RequestCtx, h RequestHandler, target string) {
	// With no slash first, or with two, a part of the path could be taken for a host.
	if !strings.HasPrefix(target, "/") || strings.HasPrefix(target, "//") {
		target = "/" + strings.TrimLeft(target, "/")
	}
	if !bytes.HasPrefix(ctx.RequestURI(), []byte("/")) && len(ctx.Host()) > 0 {
		ctx.Request.Header.SetHostBytes(ctx.Host()) // the target that named it is about to go
	}
	ctx.Request.SetRequestURI(target)
	h(ctx)
}

func underWorkingDirectory(target string) string {
	dir := quotePath(filepath.ToSlash(absolute(".")))
	defer mem.Put(dir)
	joined := path.Join(string(dir), target)
	if strings.HasSuffix(target, "/") {
		joined += "/"
	}
	return joined
}

// quotePath returns a buffer for mem.Put.
func quotePath(path string) []byte {
	return bytesconv.AppendQuotedPath(mem.Get(len(path)), mem.Bytes(path))
}
