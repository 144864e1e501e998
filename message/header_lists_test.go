package message

import (
	"bufio"
	"bytes"
	"errors"
	"strings"
	"testing"
)

func TestEveryLineOfAListIsKept(t *testing.T) {
	for _, name := range []string{HeaderContentEncoding, HeaderConnection, HeaderVary} {
		var req RequestHeader
		var resp ResponseHeader
		for _, h := range []interface {
			Add(key, value string)
			Set(key, value string)
			PeekAll(key string) [][]byte
			VisitAll(f func(key, value []byte))
			String() string
		}{&req, &resp} {
			h.Add(name, "a")
			h.Add(name, "b")
			wantText(t, "all "+name, bytes.Join(h.PeekAll(name), []byte("|")), "a|b")
			visited := ""
			h.VisitAll(func(key, value []byte) {
				if string(key) == name {
					visited += string(value)
				}
			})
			wantText(t, "visited "+name, visited, "ab")
			if !strings.Contains(h.String(), name+": a\r\n"+name+": b\r\n") {
				t.Errorf("written as %q", h)
			}
			h.Set(name, "c")
			wantText(t, "after Set", bytes.Join(h.PeekAll(name), []byte("|")), "c")
		}
	}
}

func TestAListIsReadFromAllItsLines(t *testing.T) {
	const fields = "Content-Encoding: gzip\r\nAccept-Encoding: gzip\r\nContent-Encoding: br\r\nAccept-Encoding: br\r\nContent-Length: 1\r\n\r\nx"
	var req Request
	var resp Response
	if err := errors.Join(req.Read(bufio.NewReader(strings.NewReader("POST / HTTP/1.1\r\nHost: h\r\n"+fields))),
		resp.Read(bufio.NewReader(strings.NewReader("HTTP/1.1 200 OK\r\n"+fields)))); err != nil {
		t.Fatal(err)
	}
	wantText(t, "request", req.Header.ContentEncoding(), "gzip, br")
	wantText(t, "response", resp.Header.ContentEncoding(), "gzip, br")
	if _, err := resp.BodyUncompressed(); !errors.Is(err, ErrContentEncodingUnsupported) {
		t.Errorf("decoding two codings: %v", err)
	}
	if !req.Header.HasAcceptEncoding("br") {
		t.Error("the second line of Accept-Encoding is not read")
	}
}
