package message

import "testing"

const usualRequest = "GET /a HTTP/1.1|Host: example.com|User-Agent: demo/1|Accept: */*|accept-language: en|" +
	"Accept-Encoding: gzip, br|Cookie: session=4f6c1d0e; theme=dark|Content-Length: 0|Connection: keep-alive||"

func BenchmarkPeek(b *testing.B) {
	h := receivedHeader(b, usualRequest)
	for b.Loop() {
		h.Peek(HeaderAcceptEncoding)
	}
}

func BenchmarkSet(b *testing.B) {
	var h ResponseHeader
	for b.Loop() {
		h.Reset()
		h.Set(HeaderCacheControl, "no-cache")
		h.Set("X-Request-Id", "0123456789abcdef")
	}
}

func BenchmarkSetContentType(b *testing.B) {
	var h ResponseHeader
	for b.Loop() {
		h.Reset()
		h.SetContentType("text/plain; charset=utf-8")
	}
}
