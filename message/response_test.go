package message_test

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk/message"
)

const (
	okHead       = "HTTP/1.1 200 OK\r\n"
	sizedReply   = okHead + "Content-Length: 5\r\n\r\nhello"
	chunkedReply = okHead + "Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n"
)

// undated returns the response on the wire without its Date field.
func undated(resp *message.Response) string {
	before, after, found := strings.Cut(resp.String(), "Date: ")
	if found {
		_, after, _ = strings.Cut(after, "\r\n")
	}
	return before + after
}

func TestResponseOnTheWire(t *testing.T) {
	const text = okHead + "Content-Type: text/plain; charset=utf-8\r\n"
	for want, build := range map[string]func(*message.Response){
		okHead + "Content-Length: 0\r\n\r\n": func(*message.Response) {},
		text + "Content-Length: 2\r\n\r\nhi": func(r *message.Response) { r.SetBodyString("hi"); r.Header.SetContentLength(9) },
		text + "Content-Length: 2\r\n\r\n":   func(r *message.Response) { r.SetBodyString("hi"); r.SkipBody = true },
		text + "Content-Length: 9\r\n\r\n":   func(r *message.Response) { r.Header.SetContentLength(9); r.SkipBody = true },
		"HTTP/1.1 204 No Content\r\n\r\n":    func(r *message.Response) { r.SetBodyString("hi"); r.SetStatusCode(204) },
		text + "Content-Length: 1\r\n\r\nh":  func(r *message.Response) { r.SetBodyStream(io.LimitReader(watched("hi"), 1), -1) },
		text + "Transfer-Encoding: chunked\r\nTrailer: Sum\r\n\r\n2\r\nhi\r\n0\r\nSum: 1\r\n\r\n": func(r *message.Response) {
			r.SetBodyString("hi")
			_ = r.Header.SetTrailer("Sum")
			r.Header.Set("Sum", "1")
		},
	} {
		var resp message.Response
		build(&resp)
		wantText(t, "response", undated(&resp), want)
	}
}

func TestResponseReadTakesOneMessage(t *testing.T) {
	for text, want := range map[string]string{
		sizedReply:   "hello",
		chunkedReply: "hello",
		"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: x\r\n\r\n" + sizedReply: "hello",
		"HTTP/1.1 304 Not Modified\r\nContent-Length: 4\r\n\r\n":                                "",
		"HTTP/1.1 101 Switching Protocols\r\n\r\n":                                              "",
	} {
		for i, r := range []*bufio.Reader{wire(text + "next"), trickle(text + "next"), wire(text + "next"), trickle(text + "next")} {
			resp := message.Response{StreamBody: i >= 2}
			wantError(t, text, resp.ReadLimitBody(r, 5), nil)
			wantText(t, "body", resp.Body(), want)
			rest, _ := io.ReadAll(r)
			wantText(t, "rest", rest, "next")
		}
	}
}

func TestResponseReadLimits(t *testing.T) {
	var resp message.Response
	for _, text := range []string{sizedReply, chunkedReply, okHead + "\r\nhello"} {
		wantError(t, text, resp.ReadLimitBody(wire(text), 4), message.ErrBodyTooLarge)
		wantError(t, text, resp.ReadLimitBody(wire(text), 5), nil)
	}
	const interim = "HTTP/1.1 102 Processing\r\n\r\n"
	wantError(t, "100 interim responses", resp.Read(wire(strings.Repeat(interim, 100)+sizedReply)), nil)
	if resp.Read(wire(strings.Repeat(interim, 101)+sizedReply)) == nil {
		t.Error("101 interim responses were accepted")
	}
	wantError(t, "no final response", resp.Read(wire(interim)), io.ErrUnexpectedEOF)
	wantError(t, "huge declared length", resp.Read(wire(okHead+"Content-Length: 999999999999999\r\n\r\nhi")), io.ErrUnexpectedEOF)
	if size := cap(resp.SwapBody(nil)); size > 4096 {
		t.Errorf("2 bytes of body took a buffer of %d", size)
	}
}

func TestClosedStreamLeavesTheReaderAlone(t *testing.T) {
	resp := message.Response{StreamBody: true}
	r := wire(sizedReply)
	wantError(t, "Read", resp.Read(r), nil)
	stream := resp.BodyStream()
	resp.Reset()
	if n, err := stream.Read(make([]byte, 5)); n != 0 || err == nil || err == io.EOF || r.Buffered() != 5 {
		t.Errorf("Read = %d, %v, and left %d bytes", n, err, r.Buffered())
	}
}

func TestSendFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	wantError(t, "WriteFile", os.WriteFile(path, []byte("content"), 0o600), nil)
	wantError(t, "Chtimes", os.Chtimes(path, time.Time{}, time.Unix(86400, 0)), nil)
	var resp message.Response
	wantError(t, "SendFile", resp.SendFile(path), nil)
	wantError(t, "missing file", resp.SendFile(path+"x"), fs.ErrNotExist)
	if err := resp.SendFile(filepath.Dir(path)); !errors.As(err, new(*fs.PathError)) {
		t.Errorf("a directory gives %v", err)
	}
	file := resp.BodyStream()
	wantText(t, "response", undated(&resp), okHead+"Content-Type: text/plain; charset=utf-8\r\nContent-Length: 7\r\n"+
		"Last-Modified: Fri, 02 Jan 1970 00:00:00 GMT\r\n\r\ncontent")
	_, err := file.Read(make([]byte, 1))
	wantError(t, "file after writing", err, fs.ErrClosed)

	for _, write := range []func(*bufio.Writer) error{resp.Write, resp.WriteGzip} {
		var text strings.Builder
		var received message.Response
		w := bufio.NewWriter(&text)
		wantError(t, "SendFile", resp.SendFile(path), nil)
		resp.Header.SetContentLength(4)
		wantError(t, "part of a file", errors.Join(write(w), w.Flush(), received.Read(wire(text.String()))), nil)
		body, _ := received.BodyUncompressed()
		wantText(t, "part of a file", body, "cont")
	}
}

func TestWriteGzipCompressesWhatIsWorthIt(t *testing.T) {
	long := strings.Repeat("a", 200)
	for name, c := range map[string]struct {
		build          func(*message.Response)
		encoding, vary string
	}{
		"long":   {func(*message.Response) {}, "gzip", "Accept-Encoding"},
		"raw":    {func(r *message.Response) { r.SetBodyRaw([]byte(long)) }, "gzip", "Accept-Encoding"},
		"stream": {func(r *message.Response) { r.SetBodyStream(watched(long), 200) }, "gzip", "Accept-Encoding"},
		"vary":   {func(r *message.Response) { r.Header.Set("Vary", "Origin") }, "gzip", "Origin,Accept-Encoding"},
		"image":  {func(r *message.Response) { r.Header.SetContentType("image/png") }, "", ""},
		"range":  {func(r *message.Response) { r.SetStatusCode(206) }, "", ""},
	} {
		var resp, received message.Response
		resp.SetBodyString(long)
		c.build(&resp)
		var text strings.Builder
		w := bufio.NewWriter(&text)
		wantError(t, name, errors.Join(resp.WriteGzip(w), w.Flush(), received.Read(wire(text.String()))), nil)
		wantText(t, name+": encoding", received.Header.ContentEncoding(), c.encoding)
		wantText(t, name+": Vary", received.Header.Peek("Vary"), c.vary)
		body, err := received.BodyUncompressed()
		wantError(t, name, err, nil)
		wantText(t, name, body, long)
	}
}

// FuzzResponseRead wants the buffered read, the streamed read and net/http to agree on a body and its end.
func FuzzResponseRead(f *testing.F) {
	for _, seed := range []string{sizedReply, chunkedReply + "next", "HTTP/1.0 200 OK\r\n\r\nrest"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var resp message.Response
		r := wire(text)
		if resp.Read(r) != nil {
			return
		}
		streamed := message.Response{StreamBody: true}
		wantError(t, "streamed read", streamed.Read(wire(text)), nil)
		wantText(t, "streamed body", streamed.Body(), string(resp.Body()))
		standard := wire(text)
		if peer, err := http.ReadResponse(standard, nil); err == nil && peer.StatusCode >= 200 {
			wantSameMessage(t, resp.Body(), r, peer.Body, standard)
		}
	})
}
