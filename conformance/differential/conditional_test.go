package differential

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/brisk/brisk"
)

var (
	fileTime = time.Date(2020, 1, 2, 3, 4, 5, 600, time.UTC)
	versions = fstest.MapFS{
		"dated.txt":    {Data: []byte("0123456789"), ModTime: fileTime},
		"empty.txt":    {ModTime: fileTime},
		"epoch.txt":    {Data: []byte("0123456789"), ModTime: time.Unix(0, 0)},
		"timeless.txt": {Data: []byte("0123456789")},
	}

	// OURS stands for the file's ETag without any "W/".
	entityTag  = oneOf("OURS", "OURS", "W/OURS", `"other"`, `W/"other"`, `"a,b"`, `""`, "bare", `"open`)
	entityTags = either(oneOf("*", ""), joined(upTo(2, joined(entityTag, oneOf(",", ", ", " ,, "))), entityTag))
	fileDate   = oneOf("Thu, 02 Jan 2020 03:04:05 GMT", "Thu, 02 Jan 2020 03:04:05 GMT", "Thu, 02 Jan 2020 03:04:04 GMT", "Thu, 02 Jan 2020 03:04:06 GMT",
		"Thursday, 02-Jan-20 03:04:05 GMT", "Thu Jan  2 03:04:04 2020", "Fri, 02 Jan 1970 00:00:00 GMT", "yesterday", "")
	rangeEnd  = oneOf("", "0", "1", "5", "9", "10", "99", "x")
	oneRange  = joined(rangeEnd, oneOf("-"), rangeEnd)
	byteRange = either(joined(oneOf("bytes="), oneRange), joined(oneOf("bytes=", "bytes=", "bytes= ", "lines=", "bytes=0-0,"), oneRange))

	preconditions = []struct {
		name  string
		value source
		odds  int
	}{
		{"If-Match", entityTags, 4}, {"If-Unmodified-Since", fileDate, 4}, {"If-None-Match", entityTags, 3},
		{"If-Modified-Since", fileDate, 3}, {"If-Range", either(entityTag, fileDate), 3}, {"Range", byteRange, 2},
	}
)

// A fileAnswer is what of a response does not depend on who wrote it.
type fileAnswer struct {
	status                                 int
	etag, lastModified, contentRange, body string
}

func newFileAnswer(status int, field func(name string) string, body string) fileAnswer {
	switch status {
	case http.StatusOK, http.StatusPartialContent:
		return fileAnswer{status, field("ETag"), field("Last-Modified"), field("Content-Range"), body}
	case http.StatusNotModified:
		return fileAnswer{status: status, etag: field("ETag"), body: body}
	}
	return fileAnswer{status: status}
}

func askBrisk(h brisk.RequestHandler, r *http.Request, ownTag string) fileAnswer {
	var ctx brisk.RequestCtx
	ctx.Request.Header.SetMethod(r.Method)
	ctx.Request.SetRequestURI(r.RequestURI)
	for name := range r.Header {
		ctx.Request.Header.Set(name, r.Header.Get(name))
	}
	if ownTag != "" {
		ctx.Response.Header.Set("ETag", ownTag)
	}
	h(&ctx)
	return newFileAnswer(ctx.Response.StatusCode(), func(name string) string { return string(ctx.Response.Header.Peek(name)) }, string(ctx.Response.Body()))
}

func askServeContent(r *http.Request, etag string) fileAnswer {
	w, file := httptest.NewRecorder(), versions[r.RequestURI[1:]]
	if etag != "" {
		w.Header().Set("ETag", etag)
	}
	http.ServeContent(w, r, r.RequestURI, file.ModTime, strings.NewReader(string(file.Data)))
	return newFileAnswer(w.Code, w.Header().Get, w.Body.String())
}

// rangeIsIgnored reports whether brisk sends the whole file where net/http may not. RFC 9110, 14.2 allows both.
func rangeIsIgnored(r *http.Request) bool {
	value := r.Header.Get("Range")
	return r.Method == http.MethodPut || r.RequestURI == "/empty.txt" || !strings.HasPrefix(value, "bytes=") || strings.ContainsAny(value, ", ")
}

func TestFilesAreServedAsByServeContent(t *testing.T) {
	r, seen := rand.New(rand.NewPCG(*seed, 0)), map[int]int{}
	tagging := (&brisk.FS{FS: versions, AcceptByteRange: true, GenerateETag: true, SkipCache: true}).NewRequestHandler()
	plain := (&brisk.FS{FS: versions, AcceptByteRange: true, SkipCache: true}).NewRequestHandler()
	for range 10000 * *scale {
		req := httptest.NewRequest(oneOf("GET", "GET", "GET", "HEAD", "PUT")(r), oneOf("/dated.txt", "/dated.txt", "/empty.txt", "/epoch.txt", "/timeless.txt")(r), nil)
		h, ownTag := tagging, ""
		if r.IntN(2) == 0 {
			h, ownTag = plain, oneOf("", `"own"`, `W/"own"`)(r)
		}
		etag := askBrisk(h, req, ownTag).etag
		for _, p := range preconditions {
			if r.IntN(p.odds) == 0 {
				req.Header.Set(p.name, strings.ReplaceAll(p.value(r), "OURS", strings.TrimPrefix(etag, "W/")))
			}
		}
		asked := fmt.Sprintf("%s %s with the tag %s: %q", req.Method, req.RequestURI, etag, req.Header)
		got := askBrisk(h, req, ownTag)
		if rangeIsIgnored(req) {
			req.Header.Del("Range")
		}
		want := askServeContent(req, etag)
		if want.status == http.StatusPartialContent && req.Header.Get("Range") == "bytes=-0" {
			want = fileAnswer{status: http.StatusRequestedRangeNotSatisfiable} // RFC 9110, 14.1.2; net/http sends "bytes 10-9/10"
		}
		if seen[got.status]++; got != want {
			t.Fatalf("%s\n   brisk: %+v\nnet/http: %+v", asked, got, want)
		}
	}
	if t.Logf("statuses: %v", seen); len(seen) != 5 {
		t.Error("want each of 200, 206, 304, 412 and 416")
	}
}
