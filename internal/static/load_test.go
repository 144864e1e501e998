package static

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
)

func TestDirectories(t *testing.T) {
	content := files{"both/a.html": "a", "both/b.html": "b", "second/b.html": "b", "bare/x": "", "odd/a.html/x": ""}
	eachTree(t, content, Config{IndexNames: []string{"a.html", "b.html"}}, func(t *testing.T, h *Handler) {
		wantBody(t, get(t, h, "/both/"), "a")
		wantBody(t, get(t, h, "/second/"), "b")
		wantError(t, get(t, h, "/both"), ErrNeedsSlash)
		wantError(t, get(t, h, "/bare"), ErrNeedsSlash)
		wantError(t, get(t, h, "/bare/"), ErrNoIndex)
		wantError(t, get(t, h, "/odd/"), ErrNoIndex)
	})
}

func TestListingsEscapeNamesAndHideCopies(t *testing.T) {
	content := files{"a&b/é #%.txt": "123", "a&b/sub/x": "", "a&b/it's.js": "", "a&b/it's.js.gz": ""}
	eachTree(t, content, Config{Listings: true, Codings: codings}, func(t *testing.T, h *Handler) {
		page := get(t, h, "/a&b/", "Accept-Encoding: gzip").body
		for _, want := range []string{
			"<title>/a&amp;b/</title>", `href="/"`, `href="/a&amp;b/sub/"`, "it&#39;s.js<",
			`href="/a&amp;b/%C3%A9%20%23%25.txt" class="file">é #%.txt</a></td><td>3<`,
		} {
			if !strings.Contains(page, want) {
				t.Errorf("no %s in\n%s", want, page)
			}
		}
		if strings.Contains(page, ".gz") {
			t.Error("a compressed copy is listed")
		}
	})
}

func TestAListingLinksToWhereThePeerIs(t *testing.T) {
	h := start(t, Config{FS: files{`"><script>`: ""}.inMemory(), Listings: true, CacheFor: settleTime})
	for urlPath, want := range map[string]string{"/one/": `"/one/%22%3E`, "/<script>/": `"/%3Cscript%3E/%22%3E`} {
		a := get(t, h, "/")
		must(t, h.Serve(request(), a.Response, []byte("/"), []byte(urlPath)))
		if page := string(a.Body()); !strings.Contains(page, want) || strings.Contains(page, "<script") {
			t.Errorf("%s:\n%s", urlPath, page)
		}
	}
}

const secret = "kept outside"

// linkedTree returns a root whose links lead both inside and out.
func linkedTree(t testing.TB) string {
	dir := files{"secret": secret, "root/a": "a", "root/d/b": "b"}.onDisk(t)
	for name, target := range map[string]string{
		"in": "d/b", "out": "../secret", "absolute": filepath.Join(dir, "secret"), "up": "..", "d/index": "../../secret", "loop": "loop",
	} {
		link(t, target, filepath.Join(dir, "root", name))
	}
	return filepath.Join(dir, "root")
}

func TestLinksLeaveTheRootOnlyIfAllowed(t *testing.T) {
	root := linkedTree(t)
	confined := start(t, Config{Root: root, IndexNames: []string{"index"}})
	free := start(t, Config{Root: root, IndexNames: []string{"index"}, FollowLinks: true})
	wantBody(t, get(t, confined, "/in"), "b")
	for _, path := range []string{"/out", "/absolute", "/up/secret", "/d/"} {
		if a := get(t, confined, path); a.err == nil {
			t.Errorf("%s was served", path)
		}
		wantBody(t, get(t, free, path), secret)
	}
	for _, h := range []*Handler{confined, free} {
		for _, path := range []string{"/../secret", "../secret", "/d/../../secret", "/..", "/d/../"} {
			wantError(t, get(t, h, path), ErrDotDot)
		}
		wantError(t, get(t, h, "/a\x00"), ErrNUL)
	}
}

func FuzzPathsStayInTheRoot(f *testing.F) {
	for _, path := range []string{"/a", "/../secret", `/..\secret`, "//up//secret", "/d/", "/up/", "/./out/", "/loop"} {
		f.Add(path)
	}
	h := start(f, Config{Root: linkedTree(f), IndexNames: []string{"index"}, Listings: true})
	f.Fuzz(func(t *testing.T, path string) {
		if a := get(t, h, path); a.body == secret || strings.Contains(a.body, ">secret<") {
			t.Errorf("%q left the root", path)
		}
	})
}

func TestKindsOfRoot(t *testing.T) {
	content := files{"d/a": "a"}
	dir := content.onDisk(t)
	wantBody(t, get(t, start(t, Config{Root: filepath.Join(dir, "d", "a")}), "/"), "a")
	wantBody(t, get(t, start(t, Config{}), filepath.ToSlash(dir)+"/d/a"), "a")
	wantError(t, get(t, start(t, Config{Root: filepath.Join(dir, "none")}), "/"), fs.ErrNotExist)
	for _, root := range []string{"d", "/d", "./d/"} {
		wantBody(t, get(t, start(t, Config{FS: content.inMemory(), Root: root}), "/a"), "a")
	}
	link(t, filepath.Join(dir, "d", "a"), filepath.Join(dir, "alias"))
	wantBody(t, get(t, start(t, Config{Root: filepath.Join(dir, "alias")}), "/"), "a")
}

func TestOnlyRegularFilesAreServed(t *testing.T) {
	h := start(t, Config{FS: fstest.MapFS{"pipe": {Mode: fs.ModeNamedPipe}}})
	wantError(t, get(t, h, "/pipe"), errIrregular)
}

type outOfDescriptors struct{}

func (outOfDescriptors) Open(name string) (fs.File, error) {
	return nil, &os.PathError{Op: "open", Path: name, Err: syscall.EMFILE}
}

func TestRunningOutOfDescriptorsIsNotAMissingFile(t *testing.T) {
	wantError(t, get(t, start(t, Config{FS: outOfDescriptors{}}), "/a"), ErrUnreadable)
}
