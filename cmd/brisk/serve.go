package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/brisk/brisk"
)

const indexName = "index.html"

type serveCommand struct {
	host
	spa, noList, noCompress bool
}

func (*serveCommand) manual() manual {
	return manual{
		name: "serve", arguments: "[flags] [DIR]", summary: "serve a folder",
		detail: "Serves the files in DIR, or in the current folder. Dot files are hidden, apart\nfrom .well-known, and nothing is written to the folder.",
		examples: []example{
			{"", "this folder, at http://localhost:8080/"},
			{"dist -spa -addr 3000", "a single-page app, on another port"},
			{"-addr :8443 -cert cert.pem -key key.pem", "over HTTPS, to the whole network"},
			{"/var/www -acme example.com -log", "a public site, with a free certificate and an access log"},
		},
	}
}

func (s *serveCommand) define(f *flagSet) {
	s.defineAddress(f)
	f.toggle(&s.spa, "spa", "answer a missing page with /index.html")
	f.toggle(&s.noList, "no-list", "do not list folders that have no index.html")
	f.toggle(&s.noCompress, "no-compress", "do not compress with brotli, zstd or gzip")
	s.host.define(f)
}

func (s *serveCommand) run(ctx context.Context, args []string, c console) error {
	if len(args) > 1 {
		return usagef("serve takes one folder, and got %q: quote a name that has spaces, and give an address with -addr", args)
	}
	if err := s.check(); err != nil {
		return err
	}
	dir, err := findFolder(append(args, ".")[0])
	if err != nil {
		return err
	}
	files := publicFolder{dir: dir, keys: s.tls.secret(), cert: s.tls.cert, log: s.log.file, needsIndex: s.spa}
	if _, err := files.Stat(indexName); s.spa && err != nil {
		return fmt.Errorf("-spa needs %s: build the app first, or name the folder that it is built into", filepath.Join(dir, indexName))
	}
	c, done := c.forServing()
	defer done()
	return s.serve(ctx, &brisk.Server{Handler: s.handler(files)}, "Serving "+dir, c)
}

// findFolder returns the absolute name of a folder that can be read.
func findFolder(name string) (string, error) {
	if name == "" {
		return "", usagef("the folder's name is empty: write . for the current one")
	}
	dir, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if a, _, err := parseAddress(name, address{}); err == nil && a.port != "" {
			return "", fmt.Errorf("no such folder: %s; to listen there, write -addr %s", dir, name)
		}
		return "", fmt.Errorf("no such folder: %s; check the name, or leave it out to serve the current one", dir)
	case err == nil && !info.IsDir():
		return "", fmt.Errorf("%s is a file: name the folder to serve, as in brisk serve %s", name, filepath.Dir(name))
	}
	f, err := os.Open(dir)
	if err != nil {
		return "", fmt.Errorf("cannot read the folder %s: %w", dir, withoutPath(err))
	}
	return dir, f.Close()
}

func (s *serveCommand) handler(files fs.FS) brisk.RequestHandler {
	notFound := func(ctx *brisk.RequestCtx) { ctx.Error("404 Not Found\n", brisk.StatusNotFound) }
	site := s.settings(files, notFound)
	if s.spa {
		app := s.settings(files, notFound)
		index := []byte("/" + indexName)
		app.PathRewrite = func(*brisk.RequestCtx) []byte { return index }
		serveApp := app.NewRequestHandler()
		site.PathNotFound = func(ctx *brisk.RequestCtx) {
			if !asksForPage(ctx) {
				notFound(ctx)
				return
			}
			ctx.SetStatusCode(brisk.StatusOK)
			serveApp(ctx)
		}
	}
	serveFile := site.NewRequestHandler()
	return func(ctx *brisk.RequestCtx) {
		if !ctx.IsGet() && !ctx.IsHead() {
			ctx.Error("405 Method Not Allowed\n", brisk.StatusMethodNotAllowed)
			ctx.Response.Header.Set(brisk.HeaderAllow, "GET, HEAD")
			return
		}
		serveFile(ctx)
		// Otherwise a browser guesses how long a file stays fresh, and an edit does not show.
		ctx.Response.Header.Set(brisk.HeaderCacheControl, "no-cache")
	}
}

// settings gives the files as an fs.FS, for which compressed copies are kept in memory.
func (s *serveCommand) settings(files fs.FS, notFound brisk.RequestHandler) *brisk.FS {
	return &brisk.FS{
		FS: files, IndexNames: []string{indexName}, PathNotFound: notFound,
		GenerateIndexPages: !s.noList, AcceptByteRange: true, GenerateETag: true,
		Compress: !s.noCompress, CompressBrotli: true, CompressZstd: true,
	}
}

// asksForPage tells a route from a missing script or image, for which HTML would be a baffling answer.
func asksForPage(ctx *brisk.RequestCtx) bool {
	return path.Ext(string(ctx.Path())) == "" || bytes.Contains(ctx.Request.Header.Peek(brisk.HeaderAccept), []byte("text/html"))
}
