package brisk

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/hook"
	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/codec"
	"github.com/brisk/brisk/internal/nocopy"
	"github.com/brisk/brisk/internal/positive"
	"github.com/brisk/brisk/internal/static"
)

const (
	// FSCompressedFileSuffix ends the name of a file's gzip copy by default.
	FSCompressedFileSuffix = ".fasthttp.gz"

	// FSHandlerCacheDuration is the default of FS.CacheDuration.
	FSHandlerCacheDuration = 10 * time.Second
)

var builtInSuffixes = [codec.Count]string{
	codec.Gzip:   FSCompressedFileSuffix,
	codec.Brotli: ".fasthttp.br",
	codec.Zstd:   ".fasthttp.zst",
}

// FSCompressedFileSuffixes is the default of FS.CompressedFileSuffixes. It is read when a handler is made.
var FSCompressedFileSuffixes = map[string]string{
	"gzip": builtInSuffixes[codec.Gzip],
	"br":   builtInSuffixes[codec.Brotli],
	"zstd": builtInSuffixes[codec.Zstd],
}

// CacheKind exists so that programs that name it compile. Nothing takes or returns one.
type CacheKind uint8

// FS holds the settings of a handler for static files. It must not be copied.
//
// Files up to 64 KB are served from memory, larger ones from a shared descriptor. A handler caches at most
// 64 MB in 8,192 files and 256 descriptors, and notices within a second that a file has changed.
type FS struct {
	noCopy nocopy.Marker

	// FS is where the files are, for instance an embed.FS. Nil means the operating system's files.
	FS fs.FS

	// Root is the directory, or the one file, to serve. Empty means the top of FS,
	// or without FS the working directory.
	Root string

	// AllowEmptyRoot makes an empty Root mean none at all: a path names any file of the machine.
	AllowEmptyRoot bool

	// AllowSymlinksOutsideRoot follows links that are absolute or lead out of Root or CompressRoot.
	// Otherwise a path through one is not found. With FS set, its own rule for links holds.
	AllowSymlinksOutsideRoot bool

	// PathRewrite gives the path to look up under Root. Nil means the request's path.
	PathRewrite PathRewriteFunc

	// PathNotFound writes the response when there is no such file. The status is 404 unless it sets another.
	// Without it or a NotFoundPage, missing files are logged, up to 100 in a second.
	PathNotFound RequestHandler

	// NotFoundPage is a file under Root, such as "404.html", that is sent with status 404 when there is no such file.
	// It is sent whole and without validators. PathNotFound is called only if the page is missing too.
	NotFoundPage string

	// CleanURLs answers /about with about.html, unless there is a file about, or a directory about with an index file.
	CleanURLs bool

	// IndexNames are the files to try, in order, when the path names a directory.
	IndexNames []string

	// GenerateIndexPages lists a directory that has no index file. Otherwise the answer is 403.
	GenerateIndexPages bool

	// RelativeLinks makes a listing's links, and the redirect that adds a directory's final slash, relative.
	// They then hold where a prefix was removed from the path before the handler saw it, as by a proxy.
	RelativeLinks bool

	// AcceptByteRange answers a request for one range of bytes with 206.
	AcceptByteRange bool

	// GenerateETag sends an ETag made of the file's time and size: a strong one, unless the file is sent compressed.
	// A file without a real time, as in an embed.FS or a reproducible image, gets none.
	GenerateETag bool

	// Compress sends gzip to peers that accept it. It uses a file's compressed copy if that is not older
	// than the file. Otherwise it compresses a file of up to 8 MB, and saves the copy if it can.
	Compress bool

	// CompressBrotli adds brotli to Compress, and prefers it.
	CompressBrotli bool

	// CompressZstd adds zstd to Compress, and prefers it to gzip.
	CompressZstd bool

	// Precompressed sends app.js.br, app.js.zst or app.js.gz for app.js to a peer that accepts it, unless the copy is
	// older than the file. It writes nothing and does not need Compress, which then covers the remaining cases.
	Precompressed bool

	// CompressRoot is where compressed copies go, in a directory for each Root. Empty means beside
	// the originals. With FS set, copies are always looked for beside the originals and made in memory.
	CompressRoot string

	// CompressedFileSuffix ends the name of a gzip copy. It overrides CompressedFileSuffixes.
	CompressedFileSuffix string

	// CompressedFileSuffixes end the names of the copies for "gzip", "br" and "zstd".
	// A missing one comes from FSCompressedFileSuffixes. If two are the same, the built-in ones are used.
	CompressedFileSuffixes map[string]string

	// CacheDuration is how long an unused file stays cached. Zero or less means FSHandlerCacheDuration.
	// Under a second, it is also how soon a change is noticed.
	CacheDuration time.Duration

	// SkipCache opens the file anew for every request.
	SkipCache bool

	// CleanStop, once closed, empties the cache within a second and keeps it empty.
	// It is not needed to free a handler: an idle one holds no goroutine, timer or descriptor.
	CleanStop chan struct{}

	once    sync.Once
	handler RequestHandler
}

// FSHandler serves the files under root, with index.html, listings and ranges.
// It first drops stripSlashes segments from the start of the path.
func FSHandler(root string, stripSlashes int) RequestHandler {
	files := &FS{Root: root, IndexNames: []string{"index.html"}, GenerateIndexPages: true, AcceptByteRange: true}
	if stripSlashes > 0 {
		files.PathRewrite = NewPathSlashesStripper(stripSlashes)
	}
	return files.NewRequestHandler()
}

// NewRequestHandler returns the handler. The first call reads the settings; later ones return the same handler.
func (f *FS) NewRequestHandler() RequestHandler {
	f.once.Do(func() {
		f.handler = (&fileServer{files: static.New(f.config()), rewrite: f.PathRewrite, notFound: f.PathNotFound, relative: f.RelativeLinks}).serve
	})
	return f.handler
}

func (f *FS) config() static.Config {
	c := static.Config{
		FS: f.FS, Root: filepath.ToSlash(f.Root), FollowLinks: f.AllowSymlinksOutsideRoot,
		IndexNames: f.IndexNames, Listings: f.GenerateIndexPages, Ranges: f.AcceptByteRange, ETags: f.GenerateETag,
		RelativeLinks: f.RelativeLinks, CleanURLs: f.CleanURLs, Precompressed: f.Precompressed, Stop: f.CleanStop,
	}
	if f.FS == nil && (f.Root != "" || !f.AllowEmptyRoot) {
		c.Root = absolute(f.Root)
	}
	if f.NotFoundPage != "" {
		c.NotFoundPage = path.Join("/", filepath.ToSlash(f.NotFoundPage))
	}
	if f.CompressRoot != "" {
		c.CompressRoot = absolute(f.CompressRoot)
	}
	if f.Compress {
		c.Codings, c.Suffixes = f.codings(), f.suffixes()
	}
	if !f.SkipCache {
		c.CacheFor = positive.Or(f.CacheDuration, FSHandlerCacheDuration)
	}
	return c
}

// absolute pins a path to today's working directory. It never returns "", which would mean no root.
func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return filepath.Clean(path)
}

func (f *FS) codings() (codings []codec.Coding) {
	if f.CompressBrotli {
		codings = append(codings, codec.Brotli)
	}
	if f.CompressZstd {
		codings = append(codings, codec.Zstd)
	}
	return append(codings, codec.Gzip)
}

func (f *FS) suffixes() [codec.Count]string {
	s := [codec.Count]string{codec.Gzip: f.CompressedFileSuffix}
	defaults := hook.Value(&FSCompressedFileSuffixes)
	for _, c := range [...]codec.Coding{codec.Gzip, codec.Brotli, codec.Zstd} {
		s[c] = cmp.Or(s[c], f.CompressedFileSuffixes[c.String()], defaults[c.String()], builtInSuffixes[c])
	}
	if s[codec.Gzip] == s[codec.Brotli] || s[codec.Gzip] == s[codec.Zstd] || s[codec.Brotli] == s[codec.Zstd] {
		return builtInSuffixes
	}
	return s
}

type fileServer struct {
	files    *static.Handler
	rewrite  PathRewriteFunc
	notFound RequestHandler
	relative bool

	logSecond, logged atomic.Int64 // the latest second with a refusal to log, and how many it had
}

func (s *fileServer) serve(ctx *RequestCtx) {
	asked := ctx.URI()
	path := asked.Path()
	if s.rewrite != nil {
		asked = AcquireURI() // a rewriter may change the request's
		defer ReleaseURI(asked)
		ctx.URI().CopyTo(asked)
		path = s.rewrite(ctx)
	}
	switch err := s.files.Serve(&ctx.Request, &ctx.Response, path, asked.Path()); {
	case err == nil:
	case errors.Is(err, static.ErrNeedsSlash):
		s.redirectToDirectory(ctx, asked)
	default:
		s.refuse(ctx, path, err)
	}
}

// redirectToDirectory names no scheme or host: behind a proxy, the peer knows others than the server does.
func (s *fileServer) redirectToDirectory(ctx *RequestCtx, asked *URI) {
	target := AcquireURI()
	defer ReleaseURI(target)
	asked.CopyTo(target)
	path := asked.Path()
	var location []byte
	if s.relative {
		path, location = path[max(bytes.LastIndexByte(path, '/'), 0):], []byte(".")
	}
	target.SetPathBytes(append(bytesconv.AppendQuotedPath(nil, path), '/'))
	ctx.Response.Header.SetBytesV(HeaderLocation, append(location, target.RequestURI()...))
	ctx.SetStatusCode(StatusFound)
}

// refuse answers with the texts that fasthttp's users, and their tests, know.
func (s *fileServer) refuse(ctx *RequestCtx, path []byte, err error) {
	missing := errors.Is(err, fs.ErrNotExist)
	ourFault := errors.Is(err, static.ErrDotDot) || errors.Is(err, static.ErrUnreadable)
	if ourFault || !missing && s.mayLog() {
		logRefusal(ctx, path, err)
	}
	switch {
	case errors.Is(err, static.ErrNUL):
		ctx.refuse("Bad Request", StatusBadRequest, err)
	case ourFault:
		ctx.refuse("Internal Server Error", StatusInternalServerError, err)
	case errors.Is(err, static.ErrNoIndex):
		ctx.refuse("Directory index is forbidden", StatusForbidden, err)
	case s.files.ServeNotFound(&ctx.Request, &ctx.Response):
	case s.notFound != nil:
		ctx.SetStatusCode(StatusNotFound)
		s.notFound(ctx)
	default:
		if missing && s.mayLog() {
			logRefusal(ctx, path, err)
		}
		ctx.refuse("Cannot open requested path", StatusNotFound, err)
	}
}

func logRefusal(ctx *RequestCtx, path []byte, err error) {
	ctx.Logger().Printf("brisk: cannot serve %.256q: %.512q", path, err.Error())
}

// mayLog keeps peers from filling the log, a line of which costs more than the answer.
func (s *fileServer) mayLog() bool {
	const linesPerSecond = 100
	if now := time.Now().Unix(); s.logSecond.Swap(now) != now {
		s.logged.Store(0)
	}
	return s.logged.Add(1) <= linesPerSecond
}
