// Package folder serves a folder of the disk to the public, for brisk serve and the gateway's file routes.
// It hides what should not be published and writes nothing to the folder. It imports brisk and the packages below it.
package folder

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/mem"
)

// IndexName is the file that stands for its folder, and at the top for a single-page app.
const IndexName = "index.html"

// notFoundName is the page for missing files. A single-page app has no use for it: the app answers every missing page.
const notFoundName = "404.html"

// ErrNoApp is the cause when Config.SPA is set for a folder that has no index.html.
var ErrNoApp = errors.New("a single-page app needs an " + IndexName)

// Config says what to serve. Relative paths start at the working directory.
type Config struct {
	Dir string

	SPA      bool // answer a missing page with /index.html
	List     bool // list folders that have no index.html, where otherwise the answer is 403
	Compress bool // send brotli, zstd or gzip: a copy such as app.js.br, or else compressed in memory

	Precompressed bool // send such copies even without Compress

	// Hidden are files and folders that are never served, under whatever name they are asked for.
	// Nor are a file's rotated or compressed copies, such as access.log.1. They need not exist yet, and empty names are skipped.
	Hidden []string

	// Certs are certificate files, each hidden while it holds a private key too.
	Certs []string
}

// A Folder answers GET and HEAD requests with files: about.html for /about, and 404.html for a missing one.
// It is safe for concurrent use.
type Folder struct {
	serveFile brisk.RequestHandler
	stop      func()
}

// New checks that the folder can be read. Its error is a *fs.PathError, or wraps ErrNoApp.
func New(c Config) (*Folder, error) {
	files, err := newPublicFS(c)
	if err != nil {
		return nil, err
	}
	if err := checkReadable(files.dir); err != nil {
		return nil, err
	}
	if _, err := files.Stat(IndexName); c.SPA && err != nil {
		return nil, fmt.Errorf("%w, and there is no %s", ErrNoApp, filepath.Join(files.dir, IndexName))
	}
	stop := make(chan struct{})
	site := c.settings(files, stop)
	if c.SPA {
		site.PathNotFound = appFallback(c.settings(files, stop))
	} else {
		site.NotFoundPage = notFoundName
	}
	return &Folder{site.NewRequestHandler(), sync.OnceFunc(func() { close(stop) })}, nil
}

func checkReadable(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	return root.Close()
}

// settings gives the files as an fs.FS, for which compressed copies are kept in memory.
func (c Config) settings(files fs.FS, stop chan struct{}) *brisk.FS {
	return &brisk.FS{
		FS: files, IndexNames: []string{IndexName}, PathNotFound: notFound, CleanStop: stop,
		GenerateIndexPages: c.List, RelativeLinks: true, AcceptByteRange: true, GenerateETag: true,
		CleanURLs: true, Precompressed: c.Precompressed || c.Compress, Compress: c.Compress, CompressBrotli: true, CompressZstd: true,
	}
}

func notFound(ctx *brisk.RequestCtx) { ctx.Error("404 Not Found\n", brisk.StatusNotFound) }

// appFallback answers a request for a page with the index file of app.
func appFallback(app *brisk.FS) brisk.RequestHandler {
	index := []byte("/" + IndexName)
	app.PathRewrite = func(*brisk.RequestCtx) []byte { return index }
	serveApp := app.NewRequestHandler()
	return func(ctx *brisk.RequestCtx) {
		if !asksForPage(ctx) {
			notFound(ctx)
			return
		}
		ctx.SetStatusCode(brisk.StatusOK)
		serveApp(ctx)
	}
}

// asksForPage tells a route from a missing script or image, for which HTML would be a baffling answer.
func asksForPage(ctx *brisk.RequestCtx) bool {
	return path.Ext(mem.String(ctx.Path())) == "" || bytes.Contains(ctx.Request.Header.Peek(brisk.HeaderAccept), []byte("text/html"))
}

// Handle serves ctx's path. Redirects and listings use relative links, so the caller may have stripped a prefix.
//
// Cache-Control is no-cache: otherwise a browser guesses how long a file stays fresh, and an edit does not show.
// To send another value, set it after Handle has returned.
func (f *Folder) Handle(ctx *brisk.RequestCtx) {
	if !ctx.IsGet() && !ctx.IsHead() {
		ctx.Error("405 Method Not Allowed\n", brisk.StatusMethodNotAllowed)
		ctx.Response.Header.Set(brisk.HeaderAllow, "GET, HEAD")
		return
	}
	f.serveFile(ctx)
	ctx.Response.Header.Set(brisk.HeaderCacheControl, "no-cache")
}

// Close frees the cached files within a second. Downloads in progress finish, and a later request is served uncached.
func (f *Folder) Close() { f.stop() }
