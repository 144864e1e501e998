package http1

import (
	"testing"

	"github.com/brisk/brisk/internal/wire/fields"
)

const (
	minimalRequest = "GET / HTTP/1.1\r\nHost: localhost:8080\r\n\r\n"
	browserRequest = "GET /articles/2024/event-loops?page=2&sort=new HTTP/1.1\r\n" +
		"Host: www.example.com\r\n" +
		"User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Safari/537.36\r\n" +
		"Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8\r\n" +
		"Accept-Language: en-GB,en-US;q=0.9,en;q=0.8\r\n" +
		"Accept-Encoding: gzip, deflate, br, zstd\r\n" +
		"Referer: https://www.example.com/articles/2024/event-loops?page=1&sort=new\r\n" +
		"Cookie: session=4f6c1d0e9b7a48c2a1f3e5d7c9b0a2e4; theme=dark; _ga=GA1.2.1234567890.1700000000; consent=yes\r\n" +
		"Upgrade-Insecure-Requests: 1\r\n" +
		"Cache-Control: max-age=0\r\n" +
		"Connection: keep-alive\r\n\r\n"
	someDate = "Sun, 06 Nov 1994 08:49:37 GMT"
)

func BenchmarkParseMinimalRequest(b *testing.B) { benchmarkParse(b, minimalRequest) }
func BenchmarkParseBrowserRequest(b *testing.B) { benchmarkParse(b, browserRequest) }

func benchmarkParse(b *testing.B, head string) {
	b.Helper()
	var p Parser
	var h fields.RequestHeader
	in := []byte(head)
	b.SetBytes(int64(len(in)))
	for b.Loop() {
		h.Clear()
		if n, err := p.Request(&h, in, 64<<10); n != len(in) {
			b.Fatal(n, err)
		}
	}
}

func BenchmarkAppendResponseHead(b *testing.B) {
	var h fields.ResponseHeader
	h.Put(fields.ContentType, "text/plain")
	h.Length, h.DefaultServer = 13, []byte("brisk")
	out, date := make([]byte, 0, 512), []byte(someDate)
	for b.Loop() {
		out = AppendResponseHead(out[:0], &h, date)
	}
}
