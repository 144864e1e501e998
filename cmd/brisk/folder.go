package main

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
)

// A publicFolder is the part of a folder that may be served: no dot files, no secrets,
// and no link that leads out. It holds nothing open, so a build may replace the folder.
type publicFolder struct {
	dir     string
	secrets []string // files, or folders of files, to hide under whatever name they are asked for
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

// isSecret looks at the secrets anew each time, since a renewal replaces a key's file.
func (p publicFolder) isSecret(root *os.Root, name string) bool {
	return slices.ContainsFunc(p.secrets, func(secret string) bool {
		secretInfo, secretErr := os.Stat(secret)
		info, err := root.Stat(name)
		return secretErr == nil && err == nil && os.SameFile(info, secretInfo)
	})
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
