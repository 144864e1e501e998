package static

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/brisk/brisk/internal/dev/testwait"
	"github.com/brisk/brisk/message"
)

func TestFilesOfEverySizeAndNameAreServed(t *testing.T) {
	content := files{"empty": "", "a.css": "b{}", "é +%41#.txt": "odd", "a..b": "dots", "page": "<html>x", "d/large": large}
	eachTree(t, content, Config{}, func(t *testing.T, h *Handler) {
		for range 2 {
			for name, want := range content {
				a := get(t, h, "/"+name)
				wantBody(t, a, want)
				wantFields(t, a, 200, "Last-Modified: "+longAgoText, "Vary: ", "ETag: ", "Accept-Ranges: ")
			}
		}
		wantFields(t, get(t, h, "/a.css"), 200, "Content-Type: text/css; charset=utf-8")
		wantFields(t, get(t, h, "/page"), 200, "Content-Type: text/html; charset=utf-8")
		wantBody(t, get(t, h, "/a.css", "Range: bytes=0-0"), "b{}")
		wantError(t, get(t, h, "/missing"), fs.ErrNotExist)

		head := get(t, h, "/d/large", "HEAD")
		if wantBody(t, head, ""); head.Header.ContentLength() != len(large) {
			t.Errorf("HEAD declares %d bytes", head.Header.ContentLength())
		}
	})
}

func TestAHandlersOwnFieldsAreKept(t *testing.T) {
	a := answer{Response: new(message.Response)}
	a.Header.SetContentType("x/y")
	a.Header.Set("Cache-Control", "no-cache")
	a.SetStatusCode(418)
	h := start(t, Config{FS: files{"a.css": "b{}"}.inMemory()})
	a.err = h.Serve(request(), a.Response, []byte("/a.css"), nil)
	wantFields(t, a, 200, "Content-Type: x/y", "Cache-Control: no-cache")
}

func TestRanges(t *testing.T) {
	eachTree(t, files{"n": "0123456789", "large": large, "empty": ""}, Config{Ranges: true, ETags: true, Codings: codings}, func(t *testing.T, h *Handler) {
		for spec, want := range map[string]string{"1-2": "12", "-3": "789", "8-": "89", "8-99": "89", "-99": "0123456789"} {
			a := get(t, h, "/n", "Range: bytes="+spec)
			wantBody(t, a, want)
			wantFields(t, a, 206, fmt.Sprintf("Content-Range: bytes %s-%s/10", want[:1], want[len(want)-1:]))
		}
		for _, spec := range []string{"10-", "3-1", "-0", "x", "99999999999999999999-"} {
			wantFields(t, get(t, h, "/n", "Range: bytes="+spec), 416, "Content-Range: bytes */10")
		}
		wantFields(t, get(t, h, "/empty", "Range: bytes=0-"), 200)

		const one = "Range: bytes=1-2"
		for _, lines := range [][]string{
			{"Range: bytes=0-1,3-4"}, {"Range: lines=1-2"}, {one, "POST"},
			{one, "If-Range: W/" + get(t, h, "/n").field("ETag")}, {one, "If-Range: Thu, 02 Jan 2020 03:04:06 GMT"},
		} {
			wantFields(t, get(t, h, "/n", lines...), 200, "Accept-Ranges: bytes", "Content-Range: ")
		}
		wantBody(t, get(t, h, "/n", one, "If-Range: "+longAgoText), "12")
		wantBody(t, get(t, h, "/n", one, "If-Range: "+get(t, h, "/n").field("ETag")), "12")
		packed := get(t, h, "/large", "Accept-Encoding: gzip").field("ETag")
		wantFields(t, get(t, h, "/large", one, "Accept-Encoding: gzip", "If-Range: "+packed), 200)
		wantFields(t, get(t, h, "/large", "Accept-Encoding: gzip", "If-None-Match: "+packed), 304)

		r := rand.New(rand.NewPCG(5, 6))
		for range 10 {
			first := r.IntN(len(large))
			last := first + r.IntN(len(large)-first)
			a := get(t, h, "/large", fmt.Sprintf("Range: bytes=%d-%d", first, last), "Accept-Encoding: gzip")
			wantBody(t, a, large[first:last+1])
		}
	})
}

func TestConditionalRequests(t *testing.T) {
	tree := files{"a": "0123456789"}.inMemory()
	tree["timeless"] = &fstest.MapFile{Data: []byte("x")}
	h := start(t, Config{FS: tree, ETags: true, CacheFor: time.Minute})
	const since, earlier = "If-Modified-Since: " + longAgoText, "If-Unmodified-Since: Thu, 02 Jan 2020 03:04:04 GMT"
	etag := get(t, h, "/a").field("ETag")
	for lines, want := range map[string]int{
		since: 304,
		"If-Modified-Since: Thu, 02 Jan 2020 03:04:04 GMT": 200,
		"If-Modified-Since: yesterday":                     200,
		since + "|POST":                                    200,
		since + `|If-None-Match: "other"`:                  200,
		"If-None-Match: " + etag:                           304,
		`If-None-Match: "a,b" , W/` + etag:                 304,
		`If-None-Match: "a"|If-None-Match: ` + etag:        304,
		since + "|" + since:                                200,
		"If-Match: *|" + earlier:                           200,
		`If-Match: "a"|If-Match: ` + etag + "|" + since:    304,
		"If-Unmodified-Since: " + longAgoText:              200,
		"If-None-Match: *|HEAD":                            304,
	} {
		wantFields(t, get(t, h, "/a", strings.Split(lines, "|")...), want, "ETag: "+etag)
	}
	for _, lines := range [][]string{{"PUT", "If-None-Match: *"}, {`If-Match: "other"`, since}, {"If-Match: W/" + etag}, {earlier, "If-None-Match: *"}} {
		wantFields(t, get(t, h, "/a", lines...), 412)
	}
	wantFields(t, get(t, h, "/timeless", since), 200, "ETag: ", "Last-Modified: ")
}

func TestACallersOwnETagIsAValidator(t *testing.T) {
	const etag = `"v,1"`
	h := start(t, Config{FS: files{"n": "0123456789"}.inMemory(), Ranges: true})
	for line, want := range map[string]int{"If-Match: ": 206, "If-Range: ": 206, "If-None-Match: ": 304} {
		a := answer{Response: new(message.Response)}
		a.Header.Set("ETag", etag)
		a.err = h.Serve(request("Range: bytes=1-2", line+etag), a.Response, []byte("/n"), nil)
		wantFields(t, a, want, "ETag: "+etag)
	}
}

func TestThePlaceholderTimeOfAReproducibleBuildIsNoValidator(t *testing.T) {
	for _, placeholder := range []time.Time{time.Unix(0, 0), time.Unix(1, 0), time.Date(1980, 1, 1, 0, 0, 1, 0, time.UTC)} {
		dir := t.TempDir()
		h := start(t, Config{Root: dir, ETags: true, Codings: codings})
		for _, text := range []string{prose + "1", prose + "2"} {
			write(t, dir, "a", text, placeholder)
			a := get(t, h, "/a", "Accept-Encoding: gzip", "If-Modified-Since: "+longAgoText)
			wantFields(t, a, 200, "ETag: ", "Last-Modified: ", "Content-Encoding: gzip")
			wantBody(t, a, text)
		}
	}
}

func TestTheCacheNoticesAChangeThatKeepsSizeAndTime(t *testing.T) {
	dir := files{"a": "old"}.onDisk(t)
	if info, err := os.Stat(dir); err != nil || changeTime(info) == 0 {
		t.Skip("this system keeps no time of change")
	}
	h := start(t, Config{Root: dir, CacheFor: time.Minute})
	cached, err := h.find(query{key: key{path: "/a"}})
	must(t, err)
	testwait.Until(t, "the file counts as changed", func() bool {
		write(t, dir, "a", "new", longAgo) // again, until the file system's clock has moved
		return !cached.unchanged()
	})
}

func FuzzTagList(f *testing.F) {
	f.Add(`W/"a,b" , "c`)
	f.Fuzz(func(t *testing.T, list string) {
		const etag = `"a,b"`
		strong, weak := listsTag(list, etag, matchStrongly), listsTag(list, etag, matchWeakly)
		if strong && !weak || weak && !strings.Contains(list, etag) && !strings.Contains(list, "*") {
			t.Errorf("%q matches strongly: %v, and weakly: %v", list, strong, weak)
		}
	})
}

func FuzzRange(f *testing.F) {
	const text = "0123456789"
	f.Add("bytes=1-2", longAgoText)
	f.Add("bytes=-3,4-", `"x"`)
	h := start(f, Config{FS: files{"n": text}.inMemory(), Ranges: true})
	f.Fuzz(func(t *testing.T, byteRange, ifRange string) {
		lines := []string{"Range: " + byteRange}
		if ifRange != "" {
			lines = append(lines, "If-Range: "+ifRange)
		}
		switch a := get(t, h, "/n", lines...); a.StatusCode() {
		case 206:
			var first, last int
			_, err := fmt.Sscanf(a.field("Content-Range"), "bytes %d-%d/10", &first, &last)
			must(t, err)
			wantBody(t, a, text[first:last+1])
		case 416:
		default:
			wantBody(t, a, text)
		}
	})
}
