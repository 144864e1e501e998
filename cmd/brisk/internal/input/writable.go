package input

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// CanAppend returns why a log could not be written to the named file. It makes no file.
func CanAppend(name string) error {
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if err = mayWrite(filepath.Dir(name)); errors.Is(err, fs.ErrNotExist) {
			return errors.New("make its folder first")
		}
		return err
	case err != nil:
		return WithoutPath(err)
	case info.IsDir():
		return errors.New("it is a folder, so add a file's name")
	case info.Mode()&fs.ModeSocket != 0:
		return errors.New("it is a socket, so give a file")
	}
	return mayWrite(name)
}

// CanFill returns why files could not be put in the named folder, once that is made. It makes nothing.
func CanFill(dir string) error {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir:
		return CanFill(filepath.Dir(dir))
	case err != nil:
		return WithoutPath(err)
	case !info.IsDir():
		return syscall.ENOTDIR
	}
	return mayWrite(dir)
}
