package http2

import (
	"testing"

	"github.com/brisk/brisk/internal/wire/fields"
)

const browserRequest = "GET /assets/app.js?v=20260101 HTTP/1.1\r\nHost: www.example.com\r\n" +
	"User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36\r\n" +
	"Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8\r\nAccept-Language: en-GB,en;q=0.9\r\n" +
	"Accept-Encoding: gzip, deflate, br, zstd\r\nCookie: session=0123456789abcdef0123456789abcdef; theme=dark\r\n\r\n"

// roundTrip returns a function that takes one request and its response across a connection.
func roundTrip(t testing.TB) func() {
	client, server := connect(t)
	request, response, s := parsedRequest(t, browserRequest), new(fields.ResponseHeader), new(Stream)
	body, date := []byte("Hello, World!"), []byte("Thu, 01 Jan 2026 00:00:00 GMT")
	response.SetLength(len(body))
	return func() {
		client.body = client.body[:0]
		client.SendRequest(s, request, "https", true)
		err := server.take(client.Out)
		server.SendResponse(server.stream, response, date, false)
		server.SendData(server.stream, body, true)
		if client.Out = client.Out[:0]; err != nil || client.take(server.Out) != nil || !s.Closed() {
			t.Fatal("the exchange failed")
		}
		server.Out = server.Out[:0]
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	for trip := roundTrip(b); b.Loop(); {
		trip()
	}
}

func BenchmarkDecodeBrowserRequest(b *testing.B) {
	client, _ := connect(b)
	client.SendRequest(new(Stream), parsedRequest(b, browserRequest), "https", true)
	d, h := decoder{table{capacity: tableSize}}, new(fields.Header)
	for b.Loop() {
		h.Clear()
		if err := d.decode(client.Out[FrameHeaderSize:], &h.Arena, &h.Fields, new(section), 1<<16); err != nil {
			b.Fatal(err)
		}
	}
}
