package static

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
	"time"
)

const (
	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	readFlags = os.O_RDONLY | syscall.O_NONBLOCK

	// unfinishedPrefix starts the name of a copy that is being written.
	unfinishedPrefix = ".brisk-unfinished-"
)

// A disk is a directory of the operating system. Unlike other fs.FS it takes any name that the system does.
// It holds nothing open, so it follows a root that is replaced, as a deployment's link is.
type disk struct {
	root     string // empty means that names stand alone
	confined bool   // no link leads out of root
}

func newDisk(root string, followLinks bool) disk {
	wholeVolume := root == "" || filepath.Dir(root) == root
	return disk{root: root, confined: !followLinks && !wholeVolume}
}

// directory is the part of *os.Root that is used.
type directory interface {
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	Stat(name string) (fs.FileInfo, error)
	MkdirAll(name string, perm fs.FileMode) error
	Chtimes(name string, atime, mtime time.Time) error
	Rename(from, to string) error
	Remove(name string) error
	Close() error
}

func (d disk) enter() (directory, error) {
	if d.confined {
		return os.OpenRoot(d.root)
	}
	return unconfined(d.root), nil
}

func (d disk) Open(name string) (fs.File, error) {
	dir, err := d.enter()
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.OpenFile(name, readFlags, 0)
}

func (d disk) Stat(name string) (fs.FileInfo, error) {
	dir, err := d.enter()
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Stat(name)
}

// store writes a file so that readers see all of it or none.
func (d disk) store(name string, data []byte, modTime time.Time) error {
	const dirMode, fileMode = 0o750, 0o600
	if d.root != "" {
		if err := os.MkdirAll(d.root, dirMode); err != nil {
			return err
		}
	}
	dir, err := d.enter()
	if err != nil {
		return err
	}
	defer dir.Close()
	parent, _ := path.Split(name)
	if err := dir.MkdirAll(path.Clean(parent), dirMode); err != nil {
		return err
	}
	temp := parent + unfinishedPrefix + rand.Text()
	f, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close(), dir.Chtimes(temp, time.Time{}, modTime)); err == nil {
		err = dir.Rename(temp, name)
	}
	if err != nil {
		_ = dir.Remove(temp)
	}
	return err
}

// unconfined is a directory whose links may lead anywhere.
type unconfined string

func (u unconfined) join(name string) string {
	if u == "" {
		return filepath.FromSlash(name)
	}
	return filepath.Join(string(u), name)
}

func (u unconfined) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(u.join(name), flag, perm)
}

func (u unconfined) MkdirAll(name string, perm fs.FileMode) error {
	return os.MkdirAll(u.join(name), perm)
}

func (u unconfined) Chtimes(name string, atime, mtime time.Time) error {
	return os.Chtimes(u.join(name), atime, mtime)
}

func (u unconfined) Stat(name string) (fs.FileInfo, error) { return os.Stat(u.join(name)) }
func (u unconfined) Rename(from, to string) error          { return os.Rename(u.join(from), u.join(to)) }
func (u unconfined) Remove(name string) error              { return os.Remove(u.join(name)) }
func (unconfined) Close() error                            { return nil }
