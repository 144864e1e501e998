package http1

import (
	"testing"

	"github.com/brisk/brisk/internal/wire/fields"
)

func TestResponseFramingFollowsLengthAndNotTheFields(t *testing.T) {
	const sized, streamed = "HTTP/1.1 200 OK|content-length: 7|a-b: c||", "HTTP/1.1 200 OK|Transfer-Encoding: chunked|a-b: c||"
	for _, c := range []struct {
		received string
		length   int
		close    bool
		want     string
	}{
		{sized, 0, false, "HTTP/1.1 200 OK|Date: d|Content-Length: 0|A-B: c||"},
		{sized, fields.Chunked, false, "HTTP/1.1 200 OK|Date: d|A-B: c|Transfer-Encoding: chunked||"},
		{sized, fields.UntilClose, true, "HTTP/1.1 200 OK|Date: d|A-B: c|Connection: close||"},
		{streamed, 3, false, "HTTP/1.1 200 OK|Date: d|Content-Length: 3|A-B: c||"},
		{streamed, fields.Chunked, false, "HTTP/1.1 200 OK|Date: d|Transfer-Encoding: chunked|A-B: c||"},
		{"HTTP/1.0 200 OK|Date: e||", fields.Chunked, false, "HTTP/1.1 200 OK|Date: e|Transfer-Encoding: chunked||"},
		{"HTTP/1.1 204 x|Content-Length: 7||", 7, false, "HTTP/1.1 204 x|Date: d||"},
		{"HTTP/1.1 799|Connection: keep-alive||", 0, true, "HTTP/1.1 799 Unknown Status Code|Date: d|Content-Length: 0|Connection: close||"},
		{"HTTP/1.1 200|Connection: close||", 0, false, "HTTP/1.1 200 OK|Date: d|Content-Length: 0||"},
	} {
		var h fields.ResponseHeader
		if _, err := new(Parser).Response(&h, []byte(crlf(c.received)), testLimit); err != nil {
			t.Fatal(err)
		}
		h.Length, h.Close, h.NoContentType = c.length, c.close, true
		if got := string(AppendResponseHead(nil, &h, []byte("d"))); got != crlf(c.want) {
			t.Errorf("%q with length %d:\n got %q\nwant %q", c.received, c.length, got, crlf(c.want))
		}
	}
}

func TestResponseDefaults(t *testing.T) {
	h := fields.ResponseHeader{DefaultServer: []byte("s"), NoDate: true}
	h.Length = 5
	want := crlf("HTTP/1.1 200 OK|Server: s|Content-Type: text/plain; charset=utf-8|Content-Length: 5||")
	if got := string(AppendResponseHead(nil, &h, []byte(someDate))); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRequestLineStaysThreeWords(t *testing.T) {
	h := fields.RequestHeader{Method: []byte("GET /admin"), Target: []byte("/a b\té")}
	h.Protocol = []byte("HTTP/1.1 x")
	if got, want := string(AppendRequestHead(nil, &h)), crlf("GET__admin /a%20b%09é HTTP/1.1||"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestChunksAndTrailers(t *testing.T) {
	var h fields.Header
	h.Add(&h.Fields, fields.Other, "sum", "1")
	h.Announce("Sum, Unset")
	got := AppendLastChunk(AppendChunk(AppendChunk(nil, []byte("0123456789")), nil), &h)
	if want := crlf("a|0123456789|0|Sum: 1||"); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
