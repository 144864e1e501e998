//go:build !race && !briskdebug

package http1

import (
	"testing"

	"github.com/brisk/brisk/internal/wire/fields"
)

func TestRelayingAllocatesNothing(t *testing.T) {
	var p Parser
	var req fields.RequestHeader
	var resp fields.ResponseHeader
	var d BodyDecoder
	request, out := []byte(browserRequest), make([]byte, 0, 4096)
	response := []byte(crlf("HTTP/1.1 200 OK|transfer-encoding: chunked|x-id: 1||2|hi|0||"))
	relay := func() {
		req.Clear()
		resp.Clear()
		_, _ = p.Request(&req, request[:100], testLimit)
		if n, err := p.Request(&req, request, testLimit); n != len(request) {
			t.Fatal(n, err)
		}
		n, err := p.Response(&resp, response, testLimit)
		for d.Start(&resp.Header, resp.Length, testLimit); !d.Done() && err == nil; {
			var consumed int
			_, consumed, err = d.Next(response[n:], testLimit)
			n += consumed
		}
		if n != len(response) {
			t.Fatal(n, err)
		}
		out = AppendResponseHead(AppendRequestHead(out[:0], &req), &resp, nil)
	}
	relay()
	if n := testing.AllocsPerRun(100, relay); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
