package static

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/message"
)

// A countingFS has the same file under every name.
type countingFS struct {
	one                fstest.MapFS
	delay              time.Duration
	opens, stats, open atomic.Int32
}

func newCountingFS(text string) *countingFS { return &countingFS{one: files{"f": text}.inMemory()} }

func (c *countingFS) Stat(string) (fs.FileInfo, error) {
	c.stats.Add(1)
	return c.one.Stat("f")
}

func (c *countingFS) Open(string) (fs.File, error) {
	time.Sleep(c.delay)
	f, err := c.one.Open("f")
	c.opens.Add(1)
	c.open.Add(1)
	return countedFile{f, f.(io.ReaderAt), c}, err
}

type countedFile struct {
	fs.File
	io.ReaderAt
	tree *countingFS
}

func (f countedFile) Close() error {
	f.tree.open.Add(-1)
	return nil
}

func TestChangesAreNoticedWithinASecond(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be replaced")
	}
	for _, base := range []string{"small", large} {
		synctest.Test(t, func(t *testing.T) {
			root := files{"b.html": base + "1"}.onDisk(t)
			h := start(t, Config{Root: root, IndexNames: []string{"a.html", "b.html"}, CacheFor: time.Hour})
			later := func() answer {
				time.Sleep(recheckEvery)
				return get(t, h, "/")
			}
			wantBody(t, later(), base+"1")

			write(t, root, "new", base+"2", longAgo) // only its identity differs
			must(t, os.Rename(filepath.Join(root, "new"), filepath.Join(root, "b.html")))
			wantBody(t, later(), base+"2")

			now := time.Now().Add(recheckEvery)
			write(t, root, "b.html", base+"3", now)
			wantBody(t, later(), base+"3")
			write(t, root, "b.html", base+"4", now) // within one step of the file system's clock
			wantBody(t, later(), base+"4")

			write(t, root, "a.html", "preferred", longAgo)
			wantBody(t, later(), "preferred")
			must(t, os.RemoveAll(root))
			wantError(t, later(), fs.ErrNotExist)
		})
	}
}

func TestABusyFileIsOpenedOnceAndCheckedOnceASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tree := newCountingFS("x")
		tree.delay = time.Millisecond
		h := start(t, Config{FS: tree, CacheFor: 2 * time.Second})
		var peers sync.WaitGroup
		for range 5 {
			peers.Go(func() {
				for range 100 {
					wantBody(t, get(t, h, "/f"), "x")
					time.Sleep(100 * time.Millisecond)
				}
			})
		}
		if peers.Wait(); tree.opens.Load() != 1 || tree.stats.Load() > 10 {
			t.Errorf("%d opens and %d stats in ten seconds", tree.opens.Load(), tree.stats.Load())
		}
	})
}

func TestAnIdleOrStoppedCacheHoldsNothing(t *testing.T) {
	for _, stopped := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			tree, stop := newCountingFS(large), make(chan struct{})
			h := New(Config{FS: tree, CacheFor: time.Minute, Stop: stop})
			get(t, h, "/f")
			if time.Sleep(30 * time.Second); tree.open.Load() != 1 {
				t.Error("the file was dropped early")
			}
			if stopped {
				close(stop)
			} else {
				time.Sleep(30 * time.Second)
			}
			time.Sleep(recheckEvery)
			if synctest.Wait(); tree.open.Load() != 0 || h.cache.sweeping {
				t.Errorf("%d files open; timer set: %v", tree.open.Load(), h.cache.sweeping)
			}
		})
	}
}

func TestTheCacheKeepsItsBounds(t *testing.T) {
	for text, limit := range map[string]int{"": maxCachedFiles, large: maxOpenFiles, large[:maxInMemory]: maxCachedBytes / maxInMemory} {
		synctest.Test(t, func(t *testing.T) {
			tree := newCountingFS(text)
			h := start(t, Config{FS: tree, CacheFor: time.Hour})
			for i := range limit + 10 {
				get(t, h, "/"+strconv.Itoa(i), "HEAD")
			}
			if n := h.cache.memory.Len() + h.cache.open.Len(); n > limit || n < limit*9/10 || tree.open.Load() > maxOpenFiles {
				t.Errorf("%d files of %d bytes cached, %d open", n, len(text), tree.open.Load())
			}
		})
	}
}

func TestADownloadOutlivesItsCacheEntry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tree := newCountingFS(large)
		var resp message.Response
		must(t, start(t, Config{FS: tree, CacheFor: time.Second}).Serve(request(), &resp, []byte("/f"), nil))
		if time.Sleep(time.Minute); tree.open.Load() != 1 {
			t.Error("the file was closed under the download")
		}
		if resp.Reset(); tree.open.Load() != 0 {
			t.Error("the file stays open")
		}
	})
}

func TestDescriptorsAreClosedOnceUnderContention(t *testing.T) {
	tree := newCountingFS(large)
	t.Run("load", func(t *testing.T) {
		h := start(t, Config{FS: tree, CacheFor: time.Minute})
		h.cache.open.maxFiles = 1
		var peers sync.WaitGroup
		for peer := range 4 {
			peers.Go(func() {
				for i := range 100 {
					wantBody(t, get(t, h, "/"+strconv.Itoa((i+peer)%3)), large)
				}
			})
		}
		peers.Wait()
	})
	if n := tree.open.Load(); n != 0 {
		t.Errorf("opens less closes: %d", n)
	}
}

func TestLargeFilesShareADescriptorAndFailIfTheyShrink(t *testing.T) {
	root := files{"f": large}.onDisk(t)
	h := start(t, Config{Root: root, Ranges: true, CacheFor: time.Minute})
	var whole, part message.Response
	defer whole.Reset()
	defer part.Reset()
	must(t, h.Serve(request(), &whole, []byte("/f"), nil))
	must(t, h.Serve(request("Range: bytes=10-19"), &part, []byte("/f"), nil))
	first, _, _ := msgstate.Of(&whole).Body.Stream.(msgstate.FileSection).FileSection()
	second, offset, length := msgstate.Of(&part).Body.Stream.(msgstate.FileSection).FileSection()
	if first != second || offset != 10 || length != 10 {
		t.Errorf("shared: %v; %d bytes at %d", first == second, length, offset)
	}

	must(t, os.Truncate(filepath.Join(root, "f"), 100))
	if _, err := io.Copy(new(strings.Builder), whole.BodyStream()); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a short file gave %v", err)
	}
}
