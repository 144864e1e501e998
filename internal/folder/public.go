package folder

import (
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

	"github.com/brisk/brisk/internal/static"
)

// A publicFS is the part of a folder that may be served: no dot files, no secrets,
// and no link that leads out. It holds nothing open, so a build may replace the folder.
type publicFS struct {
	dir           string
	hidden, certs []string
	needsIndex    bool // hides the folders that have no index file, though not the files in them
}

func newPublicFS(c Config) (*publicFS, error) {
	if c.Dir == "" {
		return nil, &fs.PathError{Op: "open", Path: c.Dir, Err: fs.ErrNotExist}
	}
	dir, err := filepath.Abs(c.Dir)
	return &publicFS{dir: dir, hidden: slices.Clone(c.Hidden), certs: slices.Clone(c.Certs), needsIndex: c.SPA}, err
}

// ViewOf implements static.View.
func (p *publicFS) ViewOf() static.Directory { return static.Directory(p.dir) }

func (p *publicFS) Open(name string) (fs.File, error) {
	if _, err := p.Stat(name); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(p.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe would wait for a writer
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.IsDir() {
		return f, nil
	}
	return &publicDir{f, p, name, info, p.findSecrets()}, nil
}

func (p *publicFS) Stat(name string) (fs.FileInfo, error) {
	if isHidden(name) {
		return nil, fs.ErrNotExist
	}
	root, err := os.OpenRoot(p.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := root.Stat(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || p.concealsTarget(root, name) {
		return nil, fs.ErrNotExist
	}
	if p.needsIndex && err == nil && info.IsDir() {
		if _, err := p.Stat(path.Join(name, IndexName)); err != nil {
			return nil, fs.ErrNotExist
		}
	}
	return info, err
}

// A publicDir is an open folder that lists only what can be fetched.
type publicDir struct {
	fs.ReadDirFile
	tree    *publicFS
	name    string
	info    fs.FileInfo
	secrets secrets
}

func (d *publicDir) ReadDir(n int) ([]fs.DirEntry, error) {
	for {
		entries, err := d.ReadDirFile.ReadDir(n)
		if entries = slices.DeleteFunc(entries, d.hides); len(entries) > 0 || err != nil || n <= 0 {
			return entries, err
		}
	}
}

func (d *publicDir) hides(e fs.DirEntry) bool {
	if info, err := e.Info(); err == nil && (info.Mode().IsRegular() || info.IsDir() && !d.tree.needsIndex) {
		// The way here is public, so only the entry itself is in question.
		return isHiddenPart(e.Name(), d.name == ".") || d.secrets.include(d.info, e.Name(), info)
	}
	_, err := d.tree.Stat(path.Join(d.name, e.Name()))
	return err != nil
}

// concealsTarget reports whether name, once its links are followed, is hidden, or is a secret or inside one.
func (p *publicFS) concealsTarget(root *os.Root, name string) bool {
	name = p.resolve(name)
	if isHidden(name) {
		return true
	}
	secrets := p.findSecrets()
	if len(secrets) == 0 {
		return false
	}
	for info, _ := root.Stat(name); ; {
		parent, _ := root.Stat(path.Dir(name))
		if secrets.include(parent, path.Base(name), info) {
			return true
		}
		if name == path.Dir(name) {
			return false
		}
		name, info = path.Dir(name), parent
	}
}

// resolve returns the name that name's links lead to.
func (p *publicFS) resolve(name string) string {
	dir, dirErr := filepath.EvalSymlinks(p.dir)
	target, err := filepath.EvalSymlinks(filepath.Join(p.dir, name))
	if dirErr == nil && err == nil {
		if inside, err := filepath.Rel(dir, target); err == nil {
			return filepath.ToSlash(inside)
		}
	}
	return name
}

// shortName matches the second names that Windows gives to files: ENV~1 is .env.
var shortName = regexp.MustCompile(`^[^.]{1,6}~\d+(\.[^.]{0,3})?$`)

func isHidden(name string) bool {
	top := true
	for part := range strings.SplitSeq(name, "/") {
		if isHiddenPart(part, top) {
			return true
		}
		top = false
	}
	return false
}

func isHiddenPart(part string, top bool) bool {
	dotted := strings.HasPrefix(part, ".") && part != "." && (!top || part != ".well-known")
	return dotted || runtime.GOOS == "windows" && shortName.MatchString(part)
}
