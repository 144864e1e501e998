package http2

import (
	"bytes"
	"testing"

	"github.com/brisk/brisk/internal/wire/fields"
)

// The module of HTTP/3 compares the table and both directions with quic-go's QPACK.

func qpackGet(more ...string) []byte {
	block, all := []byte(qpackPrefix), append([]string{":method", "GET", ":scheme", "https", ":authority", "a.test", ":path", "/"}, more...)
	for ; len(all) > 0; all = all[2:] {
		block = appendQPACKField(block, all[0], all[1])
	}
	return block
}

func TestQPACKRequestAllocatesNothing(t *testing.T) {
	block := qpackGet("accept", "*/*", "cookie", "a=1", "cookie", "b=2", "x-own", "value", "content-length", "5")
	var h fields.RequestHeader
	allocations := testing.AllocsPerRun(100, func() {
		h.Clear()
		if err := DecodeQPACKRequest(block, &h, 1<<10, false); err != nil {
			t.Fatal(err)
		}
	})
	if got := string(h.Fields.Last(fields.Cookie)); got != "a=1; b=2" || h.Length != 5 || allocations > 0 {
		t.Errorf("got cookies %q, length %d and %v allocations", got, h.Length, allocations)
	}
}

func TestQPACKResponseAllocatesNothing(t *testing.T) {
	var h fields.ResponseHeader
	h.Add(&h.Fields, fields.Other, "X-Own", "value")
	h.SetLength(12)
	room, date := make([]byte, 0, 1<<10), []byte("Thu, 01 Jan 2026 00:00:00 GMT")
	if n := testing.AllocsPerRun(100, func() { room = AppendQPACKResponse(room[:0], &h, date) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzQPACKRequest(f *testing.F) {
	f.Add(qpackGet("x-own", "value", "content-length", "1"))
	f.Add(qpackGet("x-own", "a\r\nb"))
	f.Add([]byte("\x00\x00\x80"))
	f.Fuzz(func(t *testing.T, block []byte) {
		var h fields.RequestHeader
		if DecodeQPACKRequest(block, &h, 1<<10, false) != nil {
			return
		}
		for _, field := range h.Fields.All {
			if !fields.IsToken(string(field.Name)) || bytes.ContainsAny(field.Value, "\r\n\x00") {
				t.Errorf("accepted %q: %q", field.Name, field.Value)
			}
		}
		if len(h.Method) == 0 || len(h.Target) == 0 || h.Length < 0 {
			t.Errorf("accepted %q %q with length %d", h.Method, h.Target, h.Length)
		}
	})
}
