package static

import (
	"hash/maphash"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"
)

// Looking for a name that is not on disk costs more than sending a cached file, and remembering such names
// does not help when each request brings a new one. So a handler that is often asked for missing files remembers
// which names its directories do have. A 404 then costs one stat, which shows that the directory is as it was,
// and a file that appears is still served at once. The row file404 of the benchmarks pays for this.

// The bounds of one handler's nameIndex.
const (
	maxIndexedNames    = 1 << 19 // 4 bytes each
	maxDirectoryNames  = 1 << 17
	maxIndexedDirs     = 1024
	maxIndexedDepth    = 16
	missesPerDirectory = 32 // so many lookups on disk come before each directory that is read,
	namesPerMiss       = 8  // and one more for so many of its names, which keeps reading the smaller cost
)

// trustViewFor is how long one stat of a View's directory holds. Only the command has Views. A program must see
// a new file at once, since its PathNotFound may write the file and ask again.
const trustViewFor = 10 * time.Millisecond

// A View is a file system that holds some of the files under a directory on disk, by their own names, and no others.
// What it opens is an fs.ReadDirFile.
type View interface {
	fs.FS
	ViewOf() Directory
}

// A Directory is the absolute path of a directory on disk.
type Directory string

// A nameIndex knows some of the directories under a root. A nil one knows none.
type nameIndex struct {
	root      string
	cleanURLs bool
	trustFor  time.Duration
	seed      maphash.Seed

	dirs   sync.Map     // a path under root, empty or with a final slash, to *nameSet
	misses atomic.Int64 // that went to the disk, less those that reading directories has used up

	mu                  sync.Mutex // held to change dirs
	dirCount, nameCount int
}

// A nameSet is what one directory held.
type nameSet struct {
	dir    stamp
	hashes []uint32 // sorted

	trustedUntil atomic.Int64 // by the cache's clock
}

// newNameIndex returns nil where a name that no directory lists might still be opened:
// in a file system of unknown kind, and on Windows, where a file has several.
func newNameIndex(config *Config) *nameIndex {
	root, trustFor := config.Root, time.Duration(0)
	if view, ok := config.FS.(View); ok {
		root, trustFor = filepath.Join(string(view.ViewOf()), relative(root)), trustViewFor
	} else if config.FS != nil {
		return nil
	}
	if root == "" || runtime.GOOS == "windows" {
		return nil
	}
	return &nameIndex{root: root, cleanURLs: config.CleanURLs, trustFor: trustFor, seed: maphash.MakeSeed()}
}

// lacks reports whether there is known to be no file at path, nor a page that it is the clean URL of.
func (x *nameIndex) lacks(path string, now int64) (lacks bool) {
	if x == nil {
		return false
	}
	for dir, name := range steps(path) {
		found, _ := x.dirs.Load(dir)
		if set, ok := found.(*nameSet); ok && !x.mayHave(set, name) {
			if lacks = x.holds(set, now); !lacks {
				x.replace(dir, nil)
			}
			break
		}
	}
	return lacks
}

// holds reports whether set still describes its directory.
func (x *nameIndex) holds(set *nameSet, now int64) bool {
	if x.trustFor > 0 && now < set.trustedUntil.Load() {
		return true
	}
	if !set.dir.current() {
		return false
	}
	set.trustedUntil.Store(now + int64(x.trustFor))
	return true
}

// steps yields each directory on the way to path, with the name that is looked up in it.
// It yields nothing for a path that must be cleaned or refused.
func steps(path string) iter.Seq2[string, string] {
	return func(yield func(dir, name string) bool) {
		path := strings.TrimPrefix(path, "/")
		if path == "." || !fs.ValidPath(path) || strings.IndexByte(path, 0) >= 0 {
			return
		}
		for start, depth := 0, 0; start < len(path) && depth < maxIndexedDepth; depth++ {
			name, _, _ := strings.Cut(path[start:], "/")
			if !yield(path[:start], name) {
				return
			}
			start += len(name) + 1
		}
	}
}

// mayHave allows for file systems that ignore letter case, or the form in which Unicode is written.
func (x *nameIndex) mayHave(set *nameSet, name string) bool {
	if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return true
	}
	_, found := slices.BinarySearch(set.hashes, x.hash(strings.ToLower(name)))
	return found
}

func (x *nameIndex) hash(name string) uint32 { return uint32(maphash.String(x.seed, name)) }

// noteMiss records that path was looked for on disk in vain. Now and then it reads the last directory on the way there.
func (x *nameIndex) noteMiss(path string) {
	if x == nil || x.misses.Add(1) != missesPerDirectory {
		return
	}
	namesRead := x.learn(path)
	x.misses.Store(-int64(namesRead / namesPerMiss))
}

func (x *nameIndex) learn(path string) (namesRead int) {
	var key string
	var last stamp
	for dir := range steps(path) {
		name := filepath.Join(x.root, dir)
		info, err := os.Stat(name)
		if err != nil || !info.IsDir() {
			break
		}
		key, last = dir, newStamp(disk{}, name, info)
	}
	if !last.settled { // it could change and keep its time
		return 0
	}
	if known, ok := x.dirs.Load(key); ok && known.(*nameSet).dir.describes(last.info) {
		return 0
	}
	hashes, complete := x.read(last.name)
	if complete {
		slices.Sort(hashes)
		x.replace(key, &nameSet{dir: last, hashes: slices.Clone(hashes)})
	}
	return len(hashes)
}

func (x *nameIndex) read(dir string) (hashes []uint32, complete bool) {
	f, err := os.OpenFile(dir, readFlags, 0)
	if err != nil {
		return nil, false
	}
	defer f.Close()
	for err == nil && len(hashes) <= maxDirectoryNames {
		var names []string
		names, err = f.Readdirnames(1024)
		for _, name := range names {
			name = strings.ToLower(name)
			hashes = append(hashes, x.hash(name))
			if bare, ok := strings.CutSuffix(name, pageSuffix); ok && x.cleanURLs {
				hashes = append(hashes, x.hash(bare))
			}
		}
	}
	return hashes, err == io.EOF
}

// replace sets what is known of dir, which may be nil. A full index starts again from empty.
func (x *nameIndex) replace(dir string, set *nameSet) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if old, ok := x.dirs.LoadAndDelete(dir); ok {
		x.dirCount, x.nameCount = x.dirCount-1, x.nameCount-len(old.(*nameSet).hashes)
	}
	if set == nil {
		return
	}
	if x.dirCount == maxIndexedDirs || x.nameCount+len(set.hashes) > maxIndexedNames {
		x.dirs.Clear()
		x.dirCount, x.nameCount = 0, 0
	}
	x.dirs.Store(strings.Clone(dir), set)
	x.dirCount, x.nameCount = x.dirCount+1, x.nameCount+len(set.hashes)
}
