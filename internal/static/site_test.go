package static

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk/internal/codec"
	"github.com/brisk/brisk/message"
)

func TestCleanURLsNamePagesThatNothingElseClaims(t *testing.T) {
	site := files{
		"about.html": "about", "v1.2.html": "notes", "plain": "plain", "plain.html": "no", "odd.html/x": "",
		"docs.html": "no", "docs/index.html": "docs", "blog.html": "blog", "blog/post.html": "post",
	}
	eachTree(t, site, Config{CleanURLs: true, IndexNames: []string{"index.html"}, Listings: true}, func(t *testing.T, h *Handler) {
		for range 2 { // the second time from the cache
			for path, want := range map[string]string{"/about": "about", "/about.html": "about", "/v1.2": "notes", "/plain": "plain", "/docs/": "docs", "/blog": "blog", "/blog/post": "post"} {
				wantBody(t, get(t, h, path), want)
			}
			wantFields(t, get(t, h, "/about"), 200, "Content-Type: text/html; charset=utf-8")
			wantError(t, get(t, h, "/docs"), ErrNeedsSlash)
			wantError(t, get(t, h, "/about/"), fs.ErrNotExist) // the page's relative links would break
			wantError(t, get(t, h, "/odd"), fs.ErrNotExist)
			if a := get(t, h, "/blog/"); !strings.Contains(a.body, ">post.html<") {
				t.Errorf("the listing is %q, %v", a.body, a.err)
			}
		}
	})
	wantError(t, get(t, start(t, Config{FS: site.inMemory()}), "/about"), fs.ErrNotExist)
}

// built returns a copy whose content shows that it was not made from the original.
func built(c codec.Coding) string { return string(c.Append(nil, []byte("built "+c.String()), 1)) }

func TestThePrecompressedCopyThatSuitsThePeerIsSent(t *testing.T) {
	site := files{
		"all.js": "x", "all.js.br": built(codec.Brotli), "all.js.zst": built(codec.Zstd), "all.js.gz": built(codec.Gzip),
		"gz.js": large, "gz.js.gz": built(codec.Gzip), "none.js": "x", "orphan.js.gz": built(codec.Gzip),
	}
	eachTree(t, site, Config{Precompressed: true, Ranges: true, ETags: true}, func(t *testing.T, h *Handler) {
		tags := map[string]bool{}
		for accept, want := range map[string]string{"gzip, br, zstd": "built br", "gzip, zstd": "built zstd", "br;q=0.5, gzip": "built gzip", "deflate": "x"} {
			a := get(t, h, "/all.js", "Accept-Encoding: "+accept)
			wantBody(t, a, want)
			wantFields(t, a, 200, "Vary: Accept-Encoding", "Content-Type: text/javascript; charset=utf-8")
			wantFields(t, get(t, h, "/all.js", "Accept-Encoding: "+accept, "If-None-Match: "+a.field("ETag")), 304, "Vary: Accept-Encoding")
			tags[a.field("ETag")] = true
		}
		if len(tags) != 4 {
			t.Errorf("four forms have the tags %v", tags)
		}
		wantBody(t, get(t, h, "/gz.js", "Accept-Encoding: br, gzip"), "built gzip")
		wantFields(t, get(t, h, "/gz.js", acceptGzip), 200, "Accept-Ranges: ")
		wantFields(t, get(t, h, "/gz.js", "Accept-Encoding: br"), 200, "Content-Encoding: ", "Vary: Accept-Encoding")
		part := get(t, h, "/gz.js", acceptGzip, "Range: bytes=1-3")
		wantBody(t, part, "123")
		wantFields(t, part, 206, "Content-Encoding: ", "Vary: Accept-Encoding")
		wantFields(t, get(t, h, "/none.js", acceptGzip), 200, "Content-Encoding: ", "Vary: ")
		wantFields(t, get(t, h, "/gz.js.gz", acceptGzip), 200, "Content-Encoding: ")
		wantError(t, get(t, h, "/orphan.js", acceptGzip), fs.ErrNotExist)
	})
}

func TestAPrecompressedCopyIsSentOnlyWhileItIsUpToDate(t *testing.T) {
	for _, onDemand := range [][]codec.Coding{nil, {codec.Brotli, codec.Gzip}} {
		synctest.Test(t, func(t *testing.T) {
			root := files{"a.js": prose}.onDisk(t)
			h := start(t, Config{FS: os.DirFS(root), Precompressed: true, Codings: onDemand, CacheFor: time.Hour})
			later := func(accept string) answer {
				time.Sleep(recheckEvery)
				return get(t, h, "/a.js", "Accept-Encoding: "+accept)
			}
			wantBody(t, later("br, zstd"), prose)
			write(t, root, "a.js.zst", built(codec.Zstd), longAgo)
			wantBody(t, later("br, zstd"), "built zstd")
			if a := later("gzip"); a.body != prose || (a.field("Content-Encoding") == "gzip") != (onDemand != nil) {
				t.Errorf("a peer that accepts no copy got\n%s", &a.Header)
			}
			write(t, root, "a.js", prose+"edited", longAgo.Add(time.Minute))
			wantBody(t, later("br, zstd"), prose+"edited")
			write(t, root, "a.js.zst", built(codec.Zstd), longAgo.Add(time.Hour))
			wantBody(t, later("br, zstd"), "built zstd")
			must(t, os.Remove(filepath.Join(root, "a.js.zst")))
			wantBody(t, later("br, zstd"), prose+"edited")
		})
	}
}

func TestANotFoundPageThatAppearsIsUsedWithinASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		root := t.TempDir()
		h := start(t, Config{Root: root, NotFoundPage: "/404.html", CacheFor: time.Hour})
		var resp message.Response
		if h.ServeNotFound(request(), &resp) {
			t.Error("a page that is not there was sent")
		}
		write(t, root, "404.html", "gone", longAgo)
		if time.Sleep(recheckEvery); !h.ServeNotFound(request(), &resp) || string(resp.Body()) != "gone" {
			t.Errorf("got %s", &resp)
		}
	})
}

func TestAListingIsSortedAndGivesSizesAndTimes(t *testing.T) {
	site, want := files{}, ""
	for i := range 300 { // more than one batch
		name := fmt.Sprintf("f%03d", i)
		site[name] = "12"
		want += fmt.Sprintf(`<tr><td><a href="/%s" class="file">%[1]s</a></td><td>2</td><td>2020-01-02 03:04:05</td></tr>`+"\n", name)
	}
	for _, config := range []Config{{Root: site.onDisk(t), Listings: true}, {FS: site.inMemory(), Listings: true}} {
		if a := get(t, start(t, config), "/"); !strings.Contains(a.body, "</th></tr>\n"+want+"</table>") {
			t.Errorf("got %.600s, %v", a.body, a.err)
		}
	}
}
