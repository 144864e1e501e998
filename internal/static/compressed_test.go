package static

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk/internal/codec"
)

const acceptGzip = "Accept-Encoding: gzip"

func gzipped(text string) string { return string(codec.Gzip.Append(nil, []byte(text), 1)) }

func TestWhatCompressesWellIsCompressed(t *testing.T) {
	noise, _ := io.ReadAll(io.LimitReader(rand.NewChaCha8([32]byte{}), 5000))
	content := files{"page": "<html>" + prose, "large": large, "tiny": "abc", "noise": string(noise)}
	eachTree(t, content, Config{Codings: codings, ETags: true}, func(t *testing.T, h *Handler) {
		for accept, want := range map[string]string{"gzip": "gzip", "gzip, br, zstd": "br", "zstd, br;q=0.5": "zstd", "deflate": ""} {
			for _, name := range []string{"page", "large"} {
				a := get(t, h, "/"+name, "Accept-Encoding: "+accept)
				wantBody(t, a, content[name])
				wantFields(t, a, 200, "Content-Encoding: "+want, "Vary: Accept-Encoding", "Last-Modified: "+longAgoText)
			}
		}
		page := get(t, h, "/page", acceptGzip)
		wantFields(t, page, 200, "Content-Type: text/html; charset=utf-8")
		wantFields(t, get(t, h, "/page", acceptGzip, "If-None-Match: "+page.field("ETag")), 304, "Vary: Accept-Encoding")
		wantFields(t, get(t, h, "/tiny", acceptGzip), 200, "Content-Encoding: ", "Vary: ")
		wantFields(t, get(t, h, "/noise", acceptGzip), 200, "Content-Encoding: ", "Vary: ")
	})
}

func TestAPrecompressedCopyIsUsed(t *testing.T) {
	eachTree(t, files{"a": prose, "a.gz": gzipped("prepared")}, Config{Codings: codings}, func(t *testing.T, h *Handler) {
		wantBody(t, get(t, h, "/a", acceptGzip), "prepared")
		wantBody(t, get(t, h, "/a"), prose)
	})
}

func TestCopiesAreSavedWhereAsked(t *testing.T) {
	root, elsewhere := files{"d/a": prose}.onDisk(t), filepath.Join(t.TempDir(), "new")
	for _, c := range []struct{ compressRoot, dir string }{
		{elsewhere, filepath.Join(elsewhere, copiesDirectory(root))},
		{"", root},
	} {
		if _, err := os.Stat(filepath.Join(root, "d", "a.gz")); err == nil {
			t.Error("a copy is in the root already")
		}
		wantBody(t, get(t, start(t, Config{Root: root, CompressRoot: c.compressRoot, Codings: codings}), "/d/a", acceptGzip), prose)
		info, err := os.Stat(filepath.Join(c.dir, "d", "a.gz"))
		if must(t, err); info.ModTime().Unix() != longAgo.Unix() {
			t.Errorf("the copy is dated %v", info.ModTime())
		}
	}
}

func TestAFileIsCompressedEvenIfNoCopyCanBeSaved(t *testing.T) {
	root := files{"a": prose, "a.gz/in the way": ""}.onDisk(t)
	a := get(t, start(t, Config{Root: root, Codings: codings}), "/a", acceptGzip)
	wantBody(t, a, prose)
	wantFields(t, a, 200, "Content-Encoding: gzip")
	if left, _ := os.ReadDir(root); len(left) != 2 {
		t.Errorf("left behind: %v", left)
	}
}

func TestACopyIsNeverReadOrWrittenThroughALinkOutOfTheRoot(t *testing.T) {
	dir := files{"root/a": prose, "outside": gzipped(secret)}.onDisk(t)
	link(t, "../outside", filepath.Join(dir, "root", "a.gz"))
	wantBody(t, get(t, start(t, Config{Root: filepath.Join(dir, "root"), Codings: codings}), "/a", acceptGzip), prose)
	if got, _ := os.ReadFile(filepath.Join(dir, "outside")); string(got) != gzipped(secret) {
		t.Error("the file outside was overwritten")
	}
}

func TestAStaleCopyIsReplaced(t *testing.T) {
	for _, shift := range []time.Duration{time.Millisecond, 0, -time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			root := files{"a": prose}.onDisk(t)
			h := start(t, Config{Root: root, Codings: codings, CacheFor: time.Minute})
			wantBody(t, get(t, h, "/a", acceptGzip), prose)
			write(t, root, "a", prose+"more", longAgo.Add(shift))
			time.Sleep(recheckEvery)
			wantBody(t, get(t, h, "/a", acceptGzip), prose+"more")
		})
	}
}

func TestAHugeFileIsSentAsItIs(t *testing.T) {
	h := start(t, Config{FS: files{"a": strings.Repeat("x", maxCompressed+1)}.inMemory(), Codings: codings})
	wantFields(t, get(t, h, "/a", acceptGzip, "HEAD"), 200, "Content-Encoding: ")
}

func TestOnlyThePlainFileOffersRanges(t *testing.T) {
	eachTree(t, files{"a": prose}, Config{Ranges: true, Codings: codings}, func(t *testing.T, h *Handler) {
		wantFields(t, get(t, h, "/a"), 200, "Accept-Ranges: bytes")
		wantFields(t, get(t, h, "/a", acceptGzip), 200, "Content-Encoding: gzip", "Accept-Ranges: ")
	})
}
