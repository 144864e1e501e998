package static

import (
	"errors"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/codec"
)

const (
	sniffSize = 512

	// pageSuffix is what a clean URL leaves out.
	pageSuffix = ".html"
)

var errIrregular = errors.New("not a regular file")

// load reads what q asks for. previous is what the cache held for it, or nil.
func (h *Handler) load(q query, previous *file) (*file, error) {
	tree, name, err := h.locate(strings.Clone(q.path))
	if err != nil {
		return nil, err
	}
	f, origin, err := openFile(tree, name)
	if origin.isDir() {
		f, err = h.loadIndex(q, origin)
	}
	if q.clean && name != "." && (errors.Is(err, fs.ErrNotExist) || origin.isDir() && !h.hasIndex(origin)) {
		if page, _, pageErr := openFile(tree, name+pageSuffix); pageErr == nil {
			page.sources = append(page.sources, origin)
			f, err = page, nil
		} else if errors.Is(pageErr, ErrUnreadable) {
			err = pageErr
		}
	}
	if err != nil {
		return nil, err
	}
	if err := h.finish(f, q, previous); err != nil {
		f.release()
		return nil, err
	}
	return f, nil
}

// locate turns a path into a name in a tree.
func (h *Handler) locate(p string) (fs.FS, string, error) {
	if strings.IndexByte(p, 0) >= 0 {
		return nil, "", ErrNUL
	}
	p = filepath.ToSlash(p)
	if strings.Contains("/"+p+"/", "/../") {
		return nil, "", ErrDotDot
	}
	root := h.config.Root
	switch {
	case h.config.FS != nil:
		return h.config.FS, relative(root + "/" + p), nil
	case root == "" && p != "" && filepath.VolumeName(p[1:]) != "":
		return disk{}, p[1:], nil // "/C:/x" on Windows
	case root == "":
		return disk{}, p, nil
	}
	name := relative(p)
	if !filepath.IsLocal(name) { // a device or a drive on Windows
		return nil, "", fs.ErrInvalid
	}
	if name == "." {
		if info, err := os.Stat(root); err == nil && !info.IsDir() {
			return h.locateRootFile()
		}
	}
	return newDisk(root, h.config.FollowLinks), name, nil
}

// locateRootFile serves a root that is a file from its directory. Like any root it may be a link.
func (h *Handler) locateRootFile() (fs.FS, string, error) {
	root, err := h.config.Root, error(nil)
	if !h.config.FollowLinks {
		root, err = filepath.EvalSymlinks(root)
	}
	return newDisk(filepath.Dir(root), h.config.FollowLinks), filepath.Base(root), err
}

// relative returns p in the form that fs.FS takes.
func relative(p string) string {
	p = path.Clean("/" + p)[1:]
	if p != "" {
		return p
	}
	return "."
}

// openFile loads a regular file. For anything else it returns an error, and a stamp that says what is there.
func openFile(tree fs.FS, name string) (*file, stamp, error) {
	opened, err := tree.Open(name)
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		err = fmt.Errorf("%w: %w", ErrUnreadable, err) // a 404 would be believed, and cached
	}
	if err != nil {
		return nil, newStamp(tree, name, nil), err
	}
	info, err := opened.Stat()
	if err != nil {
		opened.Close()
		return nil, newStamp(tree, name, nil), fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	s := newStamp(tree, name, info)
	if info.Mode().Type()&^fs.ModeSymlink != 0 {
		opened.Close()
		return nil, s, &fs.PathError{Op: "open", Path: name, Err: errIrregular}
	}
	c, err := readContent(opened, s)
	if err != nil {
		return nil, s, err
	}
	return &file{content: c, modTime: info.ModTime(), sources: []stamp{s}}, s, nil
}

func (h *Handler) hasIndex(dir stamp) bool {
	return slices.ContainsFunc(h.config.IndexNames, func(index string) bool {
		_, err := fs.Stat(dir.tree, path.Join(dir.name, index))
		return err == nil
	})
}

// loadIndex returns the first index file of dir, or else its listing.
func (h *Handler) loadIndex(q query, dir stamp) (*file, error) {
	if !q.slash {
		return nil, ErrNeedsSlash
	}
	var missing []stamp
	for _, index := range h.config.IndexNames {
		f, s, err := openFile(dir.tree, path.Join(dir.name, index))
		switch {
		case err == nil:
			f.isIndex, f.sources = true, append(f.sources, missing...)
			return f, nil
		case errors.Is(err, ErrUnreadable):
			return nil, err
		case !errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("%w: %w", ErrNoIndex, err)
		}
		missing = append(missing, s)
	}
	if !h.config.Listings {
		return nil, ErrNoIndex
	}
	return h.loadListing(dir, strings.Clone(q.urlPath))
}

// finish compresses f if that is wanted, and works out its header fields.
func (h *Handler) finish(f *file, q query, previous *file) error {
	if f.contentType == "" {
		f.contentType = mime.TypeByExtension(path.Ext(f.sources[0].name))
	}
	if f.contentType == "" {
		start, err := f.firstBytes(sniffSize)
		if err != nil {
			return err
		}
		f.contentType = http.DetectContentType(start)
	}
	if err := h.encode(f, q, previous); err != nil {
		return err
	}
	if f.hasRealTime() {
		f.lastModified = string(bytesconv.AppendHTTPDate(nil, f.modTime))
		if h.config.ETags {
			f.etag = etagOf(f)
		}
	}
	return nil
}

// etagOf is strong for the file itself, so that a download can resume. It is weak for a compressed form,
// whose bytes depend on what compressed it.
func etagOf(f *file) string {
	if f.coding != codec.Identity {
		return fmt.Sprintf(`W/"%x-%x-%s"`, f.modTime.UnixNano(), f.size, f.coding)
	}
	return fmt.Sprintf(`"%x-%x"`, f.modTime.UnixNano(), f.size)
}
