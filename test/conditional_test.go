package test

import (
	"testing"
	"testing/fstest"
	"time"

	"github.com/brisk/brisk"
)

func serveVersionedFiles(t *testing.T, tr transport) *site {
	tree := fstest.MapFS{
		"docs/a":   {Data: []byte("0123456789"), ModTime: time.Now()},
		"timeless": {Data: []byte("new"), ModTime: time.Unix(0, 0)},
	}
	return tr.handle(t, (&brisk.FS{FS: tree, AcceptByteRange: true, GenerateETag: true, SkipCache: true}).NewRequestHandler())
}

func TestADownloadResumesOnlyIfTheFileIsTheSame(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := serveVersionedFiles(t, tr)
		etag := s.ask(get("/docs/a")).Header.Get("ETag")
		s.ask(get("/docs/a", "Range: bytes=7-", "If-Range: "+etag)).is(206, "789")
		s.ask(get("/docs/a", "Range: bytes=7-", "If-Match: "+etag)).is(206, "789")
		s.ask(get("/docs/a", "Range: bytes=7-", `If-Range: "other"`)).is(200, "0123456789")
		s.ask(get("/docs/a", "Range: bytes=7-", `If-Match: "other"`)).is(412, "")
		s.ask(get("/timeless", "If-Modified-Since: Thu, 01 Jan 1970 00:00:00 GMT")).is(200, "new").has("Last-Modified", "").has("ETag", "")
	})
}

func TestTheRedirectToADirectoryNamesNoSchemeOrHost(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := serveVersionedFiles(t, tr)
		s.ask(get("/docs?x=1")).is(302, "").has("Location", "/docs/?x=1")
		s.ask(get("//other.test/../docs")).is(302, "").has("Location", "/docs/")
	})
}
