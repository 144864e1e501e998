//go:build !windows

package static

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"testing/synctest"
	"time"
)

// A countingView counts the lookups that reach a directory on disk.
type countingView struct {
	root  string
	opens int
}

func (v *countingView) ViewOf() Directory { return Directory(v.root) }

func (v *countingView) Open(name string) (fs.File, error) {
	v.opens++
	return os.DirFS(v.root).Open(name)
}

// deployed writes a site whose directories have not changed lately.
func deployed(t testing.TB, site files) string {
	root := site.onDisk(t)
	must(t, filepath.WalkDir(root, func(name string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chtimes(name, longAgo, longAgo))
	}))
	return root
}

func askForMissing(t *testing.T, h *Handler, prefix string) {
	for range 2 * missesPerDirectory {
		wantError(t, get(t, h, prefix+strconv.Itoa(rand.Int())), fs.ErrNotExist)
	}
}

func TestEverNewMissingPathsAreNotLookedUp(t *testing.T) {
	tree := &countingView{root: deployed(t, files{"site/a/About.html": "about", "site/é": "accent"})}
	h := start(t, Config{FS: tree, Root: "site", CleanURLs: true, CacheFor: time.Minute})
	for _, prefix := range []string{"/", "/a/", "/a/no/such/dir/"} {
		askForMissing(t, h, prefix)
		tree.opens = 0
		if askForMissing(t, h, prefix); tree.opens > 0 {
			t.Errorf("%s: %d lookups", prefix, tree.opens)
		}
	}
	for path, want := range map[string]string{"/a/About": "about", "/a/About.html": "about", "/a//./About": "about", "/é": "accent"} {
		wantBody(t, get(t, h, path), want)
	}
	wantError(t, get(t, h, "/no/\x00"), ErrNUL)
	wantError(t, get(t, h, "/no/../a"), ErrDotDot)
	for _, path := range []string{"/A/about.HTML", "/e\u0301"} {
		if h.names.lacks(path, 0) {
			t.Errorf("%s is taken for missing, though some file systems have it", path)
		}
	}
}

func TestAFileThatAppearsAmongMissesIsServedAtOnce(t *testing.T) {
	for change, apply := range map[string]func(root string){
		"written": func(root string) { write(t, root, "a/new", "new", longAgo) },
		"deployed": func(root string) {
			must(t, errors.Join(os.RemoveAll(root), os.Rename(deployed(t, files{"a/new": "new"}), root)))
		},
	} {
		root := deployed(t, files{"a/old": ""})
		h := start(t, Config{Root: root, CacheFor: time.Minute})
		if askForMissing(t, h, "/a/"); !h.names.lacks("/a/new", 0) {
			t.Fatal(change, ": the directory was not read")
		}
		apply(root)
		wantBody(t, get(t, h, "/a/new"), "new")

		askForMissing(t, h, "/a/")
		write(t, root, "a/newer", "newer", longAgo) // perhaps within one step of the file system's clock
		wantBody(t, get(t, h, "/a/newer"), "newer")
	}
}

func TestAFileThatAppearsInAViewIsServedSoon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tree := &countingView{root: deployed(t, nil)}
		h := start(t, Config{FS: tree, CacheFor: time.Minute})
		askForMissing(t, h, "/")
		write(t, tree.root, "new", "new", longAgo)
		time.Sleep(trustViewFor)
		wantBody(t, get(t, h, "/new"), "new")
	})
}

func TestAFileSystemOfUnknownKindIsAlwaysAsked(t *testing.T) {
	tree := &countingView{root: deployed(t, nil)}
	askForMissing(t, start(t, Config{FS: struct{ fs.FS }{tree}, CacheFor: time.Minute}), "/")
	if tree.opens != 2*missesPerDirectory {
		t.Errorf("%d lookups", tree.opens)
	}
}

func TestTheNameIndexKeepsItsBounds(t *testing.T) {
	for _, hashes := range [][]uint32{nil, make([]uint32, maxDirectoryNames)} {
		x := newNameIndex(&Config{Root: "/"})
		for i := range maxIndexedDirs + 10 {
			x.replace(strconv.Itoa(i), &nameSet{hashes: hashes})
		}
		dirs := 0
		for range x.dirs.Range {
			dirs++
		}
		if dirs == 0 || dirs > maxIndexedDirs || dirs*len(hashes) > maxIndexedNames {
			t.Errorf("%d directories of %d names", dirs, len(hashes))
		}
	}
}
