package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/cmd/brisk/internal/input"
	publish "github.com/brisk/brisk/internal/folder"
)

type serveCommand struct {
	host
	spa, noList, noCompress bool
}

func (*serveCommand) manual() manual {
	return manual{
		name: "serve", arguments: "[flags] [DIR]", summary: "serve a folder",
		detail: "Serves the files in DIR, or in the current folder. Dot files are hidden, apart\nfrom .well-known, and nothing is written to the folder. /about is answered with\n" +
			"about.html, a missing file with 404.html, and app.js with app.js.br, .zst or .gz,\nwhere the folder has them.",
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
	f.toggle(&s.noCompress, "no-compress", "do not send brotli, zstd or gzip")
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
	files, err := publish.New(publish.Config{
		Dir: dir, SPA: s.spa, List: !s.noList, Compress: !s.noCompress,
		Hidden: []string{s.tls.secret(), s.log.file}, Certs: []string{s.tls.cert},
	})
	if errors.Is(err, publish.ErrNoApp) {
		return fmt.Errorf("-spa needs %s: build the app first, or name the folder that it is built into", filepath.Join(dir, publish.IndexName))
	} else if err != nil {
		return err
	}
	defer files.Close()
	c, done := c.forServing()
	defer done()
	return s.serve(ctx, &brisk.Server{Handler: files.Handle}, "Serving "+dir, c)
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
		return "", fmt.Errorf("cannot read the folder %s: %w", dir, input.WithoutPath(err))
	}
	return dir, f.Close()
}
