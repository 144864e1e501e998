//go:build !race && !briskdebug

package message_test

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/brisk/brisk/message"
)

// reusedMessages returns what a program does again and again with the same messages.
func reusedMessages() map[string]func() {
	var req, copied message.Request
	var resp message.Response
	var source strings.Reader
	r, w := bufio.NewReader(nil), bufio.NewWriter(io.Discard)
	receive := func(text string) *bufio.Reader {
		source.Reset(text)
		r.Reset(&source)
		return r
	}
	piece, key := make([]byte, 1000), []byte("key")
	return map[string]func(){
		"reset": func() { req.Reset(); resp.Reset() },
		"hello": func() {
			req.Header.SetRequestURI("/hello?a=1")
			req.Header.SetHost("example.com")
			resp.SetBody(req.URI().Path())
			req.Reset()
			resp.Reset()
		},
		"append 100 KB": func() {
			for range 100 {
				resp.BodyWriter().Write(piece)
			}
			resp.Body()
			resp.Reset()
		},
		"user values": func() {
			req.SetUserValueBytes(key, &resp)
			req.SetUserValue("other", req.UserValue("key"))
			req.Reset()
		},
		"write a request": func() {
			req.SetRequestURI("http://u:p@h/p?a=1")
			req.PostArgs().Set("k", "v")
			req.Write(w)
			req.Reset()
		},
		"read and copy a request":   func() { _ = req.Read(receive(sizedPost)); req.CopyTo(&copied) },
		"read and write a response": func() { _ = resp.Read(receive(chunkedReply)); resp.Write(w) },
		"gzip":                      func() { resp.SetBody(piece); resp.WriteGzip(w); resp.Reset() },
		"acquire": func() {
			pooled := message.AcquireResponse()
			pooled.SetBody(piece)
			message.ReleaseResponse(pooled)
		},
	}
}

func TestReusedMessagesAllocateNothing(t *testing.T) {
	for name, use := range reusedMessages() {
		if n := testing.AllocsPerRun(100, use); n != 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func BenchmarkReusedMessages(b *testing.B) {
	for name, use := range reusedMessages() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				use()
			}
		})
	}
}
