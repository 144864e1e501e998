package main

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/brisk/brisk/internal/certs"
)

// A publicFolder is the part of a folder that may be served: no dot files, no secrets,
// and no link that leads out. It holds nothing open, so a build may replace the folder.
type publicFolder struct {
	dir string
	// These are hidden under whatever name they are asked for. Each may be empty.
	keys string // a file, or a folder of files
	cert string // hidden while it holds a key too
	log  string // with its rotated copies
	// needsIndex hides the folders that have no index file, though not the files in them.
	needsIndex bool
}

func (p publicFolder) Open(name string) (fs.File, error) {
	if _, err := p.Stat(name); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(p.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe would wait for a writer
}

func (p publicFolder) Stat(name string) (fs.FileInfo, error) {
	missing := &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	if isHidden(name) {
		return nil, missing
	}
	root, err := os.OpenRoot(p.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := root.Stat(name)
	if errors.Is(err, syscall.ENOTDIR) || p.concealsTarget(root, name) {
		return nil, missing
	}
	if p.needsIndex && err == nil && info.IsDir() {
		if _, err := p.Stat(path.Join(name, indexName)); err != nil {
			return nil, missing
		}
	}
	return info, err
}

// ReadDir lists only what can be fetched.
func (p publicFolder) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(struct{ fs.FS }{p}, name) // by way of Open
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		_, err := p.Stat(path.Join(name, e.Name()))
		return err != nil
	}), err
}

// concealsTarget reports whether name, once its links are followed, is hidden, or is a secret or inside one.
func (p publicFolder) concealsTarget(root *os.Root, name string) bool {
	dir, dirErr := filepath.EvalSymlinks(p.dir)
	target, err := filepath.EvalSymlinks(filepath.Join(p.dir, name))
	if dirErr == nil && err == nil {
		if inside, err := filepath.Rel(dir, target); err == nil {
			name = filepath.ToSlash(inside)
		}
	}
	if isHidden(name) {
		return true
	}
	for ; !p.isSecret(root, name); name = path.Dir(name) {
		if name == path.Dir(name) {
			return false
		}
	}
	return true
}

// isSecret looks at the files anew each time, since a renewal or a rotation replaces them.
func (p publicFolder) isSecret(root *os.Root, name string) bool {
	same := func(name, outside string) bool {
		if outside == "" {
			return false
		}
		secret, secretErr := os.Stat(outside)
		info, err := root.Stat(name)
		return secretErr == nil && err == nil && os.SameFile(info, secret)
	}
	suffix, likeLog := strings.CutPrefix(path.Base(name), filepath.Base(p.log))
	return same(name, p.keys) || same(name, p.log) || same(name, p.cert) && mayHoldKey(p.cert) ||
		p.log != "" && likeLog && rotationSuffix.MatchString(suffix) && same(path.Dir(name), filepath.Dir(p.log))
}

// rotationSuffix matches what logrotate adds to a name, such as .1, .2.gz or -20250131.
var rotationSuffix = regexp.MustCompile(`^[.-]\d`)

func mayHoldKey(file string) bool {
	data, err := readFile("-cert", file, maxPEMSize)
	return err != nil || bytes.Contains(certs.Tidy(data), []byte(keyLabel))
}

// shortName matches the second names that Windows gives to files: ENV~1 is .env.
var shortName = regexp.MustCompile(`^[^.]{1,6}~\d+(\.[^.]{0,3})?$`)

func isHidden(name string) bool {
	for i, part := range strings.Split(name, "/") {
		dotted := strings.HasPrefix(part, ".") && part != "." && (i > 0 || part != ".well-known")
		if dotted || runtime.GOOS == "windows" && shortName.MatchString(part) {
			return true
		}
	}
	return false
}
