package test

import (
	"embed"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
)

// numberedLines is text in which no stretch repeats, so that bytes from a wrong offset show.
func numberedLines(size int) string {
	var text []byte
	for i := 0; len(text) < size; i++ {
		text = fmt.Appendf(text, "line %d\n", i)
	}
	return string(text[:size])
}

func fileTree(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	for name, text := range files {
		name = filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(text), 0o644))
	}
	return root
}

// fileHandler caches so briefly that its descriptors are gone before another test counts them.
func fileHandler(files *brisk.FS) brisk.RequestHandler {
	files.CacheDuration = 10 * time.Millisecond
	return files.NewRequestHandler()
}

func expectAnswer(t *testing.T, resp *brisk.Response, status int, body string) {
	t.Helper()
	if resp.StatusCode() != status || string(resp.Body()) != body {
		t.Errorf("got %d %.80q, want %d %.80q", resp.StatusCode(), resp.Body(), status, body)
	}
}

func TestFilesAndRangesArriveInOrderOnOneConnection(t *testing.T) {
	small, large := numberedLines(4096), numberedLines(1<<20)
	eachTransport(t, func(t *testing.T, tr transport) {
		root := fileTree(t, map[string]string{"small": small, "large": large, "empty": ""})
		p := tr.handle(t, fileHandler(&brisk.FS{Root: root, AcceptByteRange: true, GenerateETag: true})).dial()
		p.send(get("/large") + get("/small") + get("/large", "Range: bytes=100000-499999") + head("HEAD", "/large") +
			get("/large", "If-None-Match: *") + get("/empty") + get("/large", "Range: bytes=-5"))
		p.reply().is(200, large)
		p.reply().is(200, small)
		p.reply().is(206, large[100000:500000]).has("Content-Range", "bytes 100000-499999/1048576")
		equal(t, "the length for HEAD", p.header("HEAD").ContentLength, 1<<20)
		p.reply().is(304, "")
		p.reply().is(200, "")
		p.reply().is(206, large[len(large)-5:])
	})
}

func TestDownloadsOfOneFileDoNotDisturbEachOther(t *testing.T) {
	large := numberedLines(2 << 20)
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, fileHandler(&brisk.FS{Root: fileTree(t, map[string]string{"f": large}), AcceptByteRange: true}))
		var peers []*peer
		for i := range 4 {
			peers = append(peers, s.dial().send(get("/f", fmt.Sprintf("Range: bytes=%d-", i*1000))))
		}
		peers[0].header("GET")
		peers[0].vanish()
		for i := 3; i > 0; i-- {
			peers[i].reply().is(206, large[i*1000:])
		}
	})
}

func TestAFileThatShrinksFailsItsDownload(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		root := fileTree(t, map[string]string{"f": numberedLines(1 << 20)})
		files := fileHandler(&brisk.FS{Root: root})
		p := tr.handle(t, func(ctx *brisk.RequestCtx) {
			files(ctx)
			if err := os.Truncate(filepath.Join(root, "f"), 500_000); err != nil {
				t.Error(err)
			}
		}).dial()
		_, err := io.ReadAll(p.send(get("/f")).header("GET").Body)
		equal(t, "the error", err, io.ErrUnexpectedEOF)
	})
}

func TestOddFileNamesAreServedAndListed(t *testing.T) {
	names := []string{"a b.txt", "é.txt", "100%.txt", "%41.txt", "a+b.txt", "#1.txt"}
	files := map[string]string{}
	for _, name := range names {
		files["d #/"+name] = name
	}
	h := fileHandler(&brisk.FS{Root: fileTree(t, files), GenerateIndexPages: true})
	moved := brisktest.Get(t, h, "/d%20%23?x=1")
	equal(t, "Location", string(moved.Header.Peek("Location")), "/d%20%23/?x=1")
	listing := string(brisktest.Get(t, h, "/d%20%23/").Body())
	for _, name := range names {
		target := "/d%20%23/" + url.PathEscape(name)
		expectAnswer(t, brisktest.Get(t, h, target), 200, name)
		if !strings.Contains(listing, `href="`+target+`"`) {
			t.Errorf("no link to %s in\n%s", target, listing)
		}
	}
}

func TestRefusalsOfTheFileHandler(t *testing.T) {
	root := filepath.Join(fileTree(t, map[string]string{"secret": "", "root/d/a": "a"}), "root")
	h := fileHandler(&brisk.FS{Root: root})
	for _, target := range []string{"/none", "/../secret", "/%2e%2e/secret", "/d/..%2f..%2fsecret", "/%252e%252e/secret"} {
		expectAnswer(t, brisktest.Get(t, h, target), 404, "Cannot open requested path")
	}
	expectAnswer(t, brisktest.Get(t, h, "/d/"), 403, "Directory index is forbidden")
	equal(t, "the status for a NUL", brisktest.Get(t, h, "/d/a%00").StatusCode(), 400)

	h = fileHandler(&brisk.FS{
		Root:         root,
		PathRewrite:  func(ctx *brisk.RequestCtx) []byte { return ctx.QueryArgs().Peek("f") },
		PathNotFound: func(ctx *brisk.RequestCtx) { ctx.SetBodyString("ours") },
	})
	expectAnswer(t, brisktest.Get(t, h, "/?f=d/a"), 200, "a")
	expectAnswer(t, brisktest.Get(t, h, "/?f=../secret"), 500, "Internal Server Error")
	expectAnswer(t, brisktest.Get(t, h, "/?f=none"), 404, "ours")
}

func TestPathRewriters(t *testing.T) {
	for _, c := range []struct {
		rewrite    brisk.PathRewriteFunc
		host, want string
	}{
		{brisk.NewPathPrefixStripper(3), "h", "o/%41"},
		{brisk.NewPathPrefixStripper(99), "h", "/foo/%41"},
		{brisk.NewPathSlashesStripper(0), "h", "/foo/%41"},
		{brisk.NewPathSlashesStripper(1), "h", "/%41"},
		{brisk.NewPathSlashesStripper(3), "h", ""},
		{brisk.NewVHostPathRewriter(1), "A.test:80", "/a.test:80/%41"},
		{brisk.NewVHostPathRewriter(0), "%2e%2e", "/%2e%2e/foo/%41"},
		{brisk.NewVHostPathRewriter(1), "..", "/invalid-host/%41"},
		{brisk.NewVHostPathRewriter(1), "a/b", "/invalid-host/%41"},
		{brisk.NewVHostPathRewriter(1), "", "/invalid-host/%41"},
	} {
		var ctx brisk.RequestCtx
		ctx.Request.SetRequestURI("/foo/%2541")
		ctx.URI().SetHost(c.host)
		equal(t, "the path", string(c.rewrite(&ctx)), c.want)
	}
}

func TestARewrittenDirectoryRedirectsToThePathThatWasAskedFor(t *testing.T) {
	root := fileTree(t, map[string]string{"example.test/d/index.html": "index"})
	h := fileHandler(&brisk.FS{Root: root, PathRewrite: brisk.NewVHostPathRewriter(1), IndexNames: []string{"index.html"}})
	equal(t, "Location", string(brisktest.Get(t, h, "/x/d").Header.Peek("Location")), "/x/d/")
	expectAnswer(t, brisktest.Get(t, h, "/x/d/"), 200, "index")
	expectAnswer(t, brisktest.Get(t, brisk.FSHandler(root, 1), "/x/example.test/d/"), 200, "index")
}

func TestTheNamesOfCompressedCopies(t *testing.T) {
	for want, files := range map[string]*brisk.FS{
		".fasthttp.gz":  {},
		".fasthttp.br":  {CompressBrotli: true, CompressZstd: true, CompressedFileSuffixes: map[string]string{"br": ".x", "gzip": ".x"}},
		".fasthttp.zst": {CompressZstd: true, CompressedFileSuffixes: map[string]string{"zstd": ""}},
		".one":          {CompressedFileSuffix: ".one", CompressedFileSuffixes: map[string]string{"gzip": ".two"}},
		".two":          {CompressedFileSuffixes: map[string]string{"gzip": ".two"}},
	} {
		files.Root, files.Compress, files.SkipCache = fileTree(t, map[string]string{"f": numberedLines(1000)}), true, true
		brisktest.Get(t, files.NewRequestHandler(), "/f", "Accept-Encoding: gzip, br, zstd")
		_, err := os.Stat(filepath.Join(files.Root, "f"+want))
		must(t, err)
	}
}

//go:embed static_test.go
var embeddedSource embed.FS

func TestServingOneFile(t *testing.T) {
	text := numberedLines(1000)
	root := fileTree(t, map[string]string{"100%41/A": text, "100%41/%41": "literal"})
	source, err := os.ReadFile("static_test.go")
	must(t, err)
	t.Chdir(filepath.Join(root, "100%41"))
	tree := fstest.MapFS{"A": {Data: []byte(text)}, "%41": {Data: []byte("literal")}}

	for i, c := range []struct {
		handler      brisk.RequestHandler
		want, coding string
	}{
		{func(ctx *brisk.RequestCtx) { ctx.SendFile("%41?query") }, text, "gzip"},
		{func(ctx *brisk.RequestCtx) { ctx.SendFileBytes([]byte("../100%2541/A")) }, text, "gzip"},
		{func(ctx *brisk.RequestCtx) { ctx.SendFileLiteral("%41") }, "literal", ""},
		{func(ctx *brisk.RequestCtx) { ctx.SendFileLiteral(filepath.Join(root, "100%41", "%41")) }, "literal", ""},
		{func(ctx *brisk.RequestCtx) { brisk.ServeFileBytesUncompressed(ctx, []byte("A")) }, text, ""},
		{func(ctx *brisk.RequestCtx) { brisk.ServeFS(ctx, tree, "%41") }, text, "gzip"},
		{func(ctx *brisk.RequestCtx) { brisk.ServeFSLiteral(ctx, tree, "//%41") }, "literal", ""},
		{func(ctx *brisk.RequestCtx) { brisk.ServeFS(ctx, embeddedSource, "static_test.go") }, string(source), "gzip"},
		{func(ctx *brisk.RequestCtx) { brisk.ServeFS(ctx, nil, root) }, "Cannot open requested path", ""},
		{(&brisk.FS{PathRewrite: func(*brisk.RequestCtx) []byte { return []byte("/%41") }}).NewRequestHandler(), "literal", ""},
	} {
		resp := brisktest.Get(t, c.handler, "/", "Accept-Encoding: gzip")
		body, err := resp.BodyUncompressed()
		if err != nil || string(body) != c.want || string(resp.Header.ContentEncoding()) != c.coding {
			t.Errorf("case %d: %.40q in coding %q, %v", i, body, resp.Header.ContentEncoding(), err)
		}
	}
}

func TestFileLastModifiedIsInWholeSeconds(t *testing.T) {
	name, want := filepath.Join(fileTree(t, map[string]string{"f": ""}), "f"), time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	must(t, os.Chtimes(name, want, want.Add(time.Second/2)))
	got, err := brisk.FileLastModified(name)
	must(t, err)
	equal(t, "the time", got, want)
	_, err = brisk.FileLastModified(name + "x")
	equal(t, "missing", os.IsNotExist(err), true)
}
