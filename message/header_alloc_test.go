//go:build !race && !briskdebug

package message

import (
	"bufio"
	"strings"
	"testing"
	"time"
)

func TestReusedHeadersAllocateNothing(t *testing.T) {
	var req, twin RequestHeader
	var resp ResponseHeader
	var cookie Cookie
	cookie.SetKey("k")
	text, src := headLines(usualRequest), strings.NewReader("")
	r, seen := bufio.NewReader(src), 0
	count := func(_, value []byte) { seen += len(value) }
	for name, use := range map[string]func(){
		"read": func() {
			src.Reset(text)
			if err := req.Read(r); err != nil {
				t.Fatal(err)
			}
			seen += len(req.Peek("Accept-Language")) + len(req.Cookie("theme")) + len(req.PeekAll("Connection")) + len(req.PeekKeys()) + req.Len()
			for key := range req.All() {
				seen += len(key)
			}
			req.VisitAllInOrder(count)
			req.VisitAllCookie(count)
			req.HasAcceptEncoding("br")
			req.SetByteRange(1, 2)
			req.SetMultipartFormBoundary("b")
			req.MultipartFormBoundary()
			req.CopyTo(&twin)
			twin.Header()
		},
		"built": func() {
			resp.Reset()
			resp.Set("x-a", "1")
			resp.Add("X-A", "2")
			resp.SetContentType("a/b")
			resp.SetContentLength(-1)
			resp.SetContentRange(1, 2, 3)
			resp.SetLastModified(time.Unix(1, 0))
			resp.SetCookie(&cookie)
			resp.DelClientCookie("old")
			_ = resp.SetTrailer("X-A")
			resp.VisitAll(count)
			resp.Header()
			resp.TrailerHeader()
		},
		"set again and never reset": func() {
			seen++
			resp.Set("X-B", text[:seen%20])
			resp.SetContentLength(seen)
			resp.Peek(HeaderContentLength)
		},
	} {
		for range 10 {
			use()
		}
		if n := testing.AllocsPerRun(200, use); n != 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}
