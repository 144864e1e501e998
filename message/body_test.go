package message_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/brisk/brisk/compress"
	"github.com/brisk/brisk/message"
)

var errBroken = errors.New("broken")

func wire(text string) *bufio.Reader { return bufio.NewReader(strings.NewReader(text)) }

// trickle is wire with a byte to each read, and the smallest buffer that holds a test's header.
func trickle(text string) *bufio.Reader {
	return bufio.NewReaderSize(iotest.OneByteReader(strings.NewReader(text)), 256)
}

func wantText[S string | []byte](t *testing.T, what string, got S, want string) {
	t.Helper()
	if string(got) != want {
		t.Errorf("%s = %.300q, want %.300q", what, got, want)
	}
}

func wantError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("%s: error %v, want %v", what, got, want)
	}
}

// A watchedStream notes how it is closed.
type watchedStream struct {
	io.Reader
	calls []string
}

func watched(text string) *watchedStream { return &watchedStream{Reader: strings.NewReader(text)} }

func (s *watchedStream) Close() error {
	s.calls = append(s.calls, "Close")
	return nil
}

func (s *watchedStream) CloseWithError(err error) error {
	s.calls = append(s.calls, fmt.Sprint("CloseWithError ", err))
	return nil
}

func TestBodySettersCopyAndMayBeGivenTheBodyItself(t *testing.T) {
	var resp message.Response
	if resp.Body() != nil {
		t.Error("an unset body is not nil")
	}
	text := []byte("hello")
	resp.SetBody(text)
	text[0] = 'j'
	resp.AppendBodyString(", ")
	resp.AppendBody(resp.Body())
	fmt.Fprint(resp.BodyWriter(), 42)
	wantText(t, "body", resp.Body(), "hello, hello, 42")
	resp.SetBody(resp.Body()[7:])
	wantText(t, "tail of the body", resp.Body(), "hello, 42")
	if body := resp.Body(); cap(body) != len(body) {
		t.Errorf("the body has %d bytes of spare capacity", cap(body)-len(body))
	}
	resp.SetBodyStream(io.MultiReader(strings.NewReader("oh, "), bytes.NewReader(resp.Body())), -1)
	wantText(t, "body streamed from itself", resp.Body(), "oh, hello, 42")
	wantText(t, "swapped out", resp.SwapBody([]byte("new")), "oh, hello, 42")
	wantText(t, "swapped in", resp.Body(), "new")
}

func TestRawBodyIsNeverWrittenTo(t *testing.T) {
	raw := []byte("constant")
	var req, copied message.Request
	req.SetBodyRaw(raw[:5])
	req.CopyTo(&copied)
	copied.Body()[0] = 'x'
	req.AppendBodyString("zzz")
	req.Reset()
	req.SetBodyString("other")
	wantText(t, "raw", raw, "constant")
}

func TestHeldBodyGoesToNoOtherMessageBeforeReset(t *testing.T) {
	for name, change := range map[string]func(*message.Response){
		"append":   func(r *message.Response) { r.AppendBody(make([]byte, 1<<16)) },
		"set":      func(r *message.Response) { r.SetBody(make([]byte, 1<<16)) },
		"reset":    (*message.Response).ResetBody,
		"compress": func(r *message.Response) { r.WriteGzip(bufio.NewWriter(io.Discard)) },
	} {
		var resp message.Response
		resp.SetBodyString(strings.Repeat("a", 1<<15))
		held := resp.Body()
		change(&resp)
		for range 8 {
			new(message.Response).SetBodyString(strings.Repeat("b", 1<<15))
		}
		wantText(t, name, held, strings.Repeat("a", 1<<15))
	}
}

func TestEveryWayOfReplacingAStreamClosesItOnce(t *testing.T) {
	for name, replace := range map[string]func(*message.Response){
		"SetBody":         func(r *message.Response) { r.SetBody(nil) },
		"SetBodyRaw":      func(r *message.Response) { r.SetBodyRaw(nil) },
		"AppendBody":      func(r *message.Response) { r.AppendBody(nil) },
		"SwapBody":        func(r *message.Response) { r.SwapBody(nil) },
		"SetBodyStream":   func(r *message.Response) { r.SetBodyStream(nil, 0) },
		"Body":            func(r *message.Response) { r.Body() },
		"BodyWriteTo":     func(r *message.Response) { _ = r.BodyWriteTo(io.Discard) },
		"CloseBodyStream": func(r *message.Response) { r.CloseBodyStream() },
		"Write":           func(r *message.Response) { r.WriteTo(io.Discard) },
		"WriteGzip":       func(r *message.Response) { r.WriteGzip(bufio.NewWriter(io.Discard)) },
		"SkipBody":        func(r *message.Response) { r.SkipBody = true; r.WriteTo(io.Discard) },
		"Read":            func(r *message.Response) { _ = r.Read(wire("")) },
		"CopyTo":          func(r *message.Response) { new(message.Response).CopyTo(r) },
		"Reset":           (*message.Response).Reset,
	} {
		var resp message.Response
		stream := watched("abc")
		resp.SetBodyStream(stream, 3)
		replace(&resp)
		if resp.IsBodyStream() {
			t.Errorf("%s left the stream", name)
		}
		resp.Reset()
		wantText(t, name, strings.Join(stream.calls, "; "), "Close; CloseWithError <nil>")
	}
}

func TestFailedStreamNeverPassesForABody(t *testing.T) {
	var req message.Request
	req.SetRequestURI("http://h/")
	req.Header.SetContentType("application/x-www-form-urlencoded")
	stream := &watchedStream{Reader: io.MultiReader(strings.NewReader("a=1"), iotest.ErrReader(errBroken))}
	req.SetBodyStream(stream, -1)
	for range 2 {
		wantText(t, "body", req.Body(), "broken")
		wantText(t, "arguments", req.PostArgs().String(), "")
		wantError(t, "BodyWriteTo", req.BodyWriteTo(io.Discard), errBroken)
		_, err := req.BodyUncompressed()
		wantError(t, "BodyUncompressed", err, errBroken)
		_, err = req.WriteTo(io.Discard)
		wantError(t, "WriteTo", err, errBroken)
	}
	wantText(t, "calls", strings.Join(stream.calls, "; "), "Close; CloseWithError broken")
	req.SetBodyString("fine")
	wantText(t, "next body", req.Body(), "fine")
}

func TestResetKeepsOnlyTheBuffersThatItShould(t *testing.T) {
	kept := func(size int, keep bool) bool {
		resp := message.Response{KeepBodyBuffer: keep}
		resp.SetBody(make([]byte, size))
		resp.Reset()
		return cap(resp.SwapBody(nil)) >= size
	}
	if kept(17<<10, false) || !kept(1<<20, true) {
		t.Error("KeepBodyBuffer does not decide whether a large buffer stays")
	}
	message.SetBodySizePoolLimit(-1, 512)
	defer message.SetBodySizePoolLimit(-1, -1)
	if kept(1024, false) || !kept(1024, true) {
		t.Error("the pool limit must drop a buffer, unless KeepBodyBuffer is set")
	}
}

func TestDecompressionAndItsLimit(t *testing.T) {
	plain := bytes.Repeat([]byte("brisk "), 100)
	for coding, encode := range map[string]func(dst, src []byte) []byte{
		"gzip": compress.AppendGzipBytes, "deflate": compress.AppendDeflateBytes,
		"br": compress.AppendBrotliBytes, "ZSTD": compress.AppendZstdBytes,
	} {
		var resp message.Response
		resp.Header.SetContentEncoding(coding)
		resp.SetBodyStream(bytes.NewReader(encode(nil, plain)), -1)
		got, err := resp.BodyUncompressedWithLimit(len(plain))
		wantError(t, coding, err, nil)
		wantText(t, coding, got, string(plain))
		_, err = resp.BodyUncompressedWithLimit(len(plain) - 1)
		wantError(t, coding, err, message.ErrBodyTooLarge)
	}
	var req message.Request
	req.Header.SetContentEncoding("rot13")
	_, err := req.BodyUncompressed()
	wantError(t, "rot13", err, message.ErrContentEncodingUnsupported)
}

type closerFunc func()

func (f closerFunc) Close() error {
	f()
	return nil
}

func TestUserValues(t *testing.T) {
	type key int
	var req message.Request
	var closed []string
	closer := func(name string) io.Closer { return closerFunc(func() { closed = append(closed, name) }) }
	name := []byte("user")
	req.SetUserValueBytes(name, "ann")
	name[0] = 'x'
	req.SetUserValue(key(1), closer("typed"))
	req.SetUserValue(1, "int")
	req.SetUserValue([]byte("gone"), closer("removed"))
	req.RemoveUserValue("gone")
	req.SetUserValue("late", closerFunc(func() { req.SetUserValue("later", closer("set by Close")) }))
	wantText(t, "values", fmt.Sprintln(req.UserValue("user"), req.UserValue(1), req.UserValueBytes([]byte("gone"))), "ann int <nil>\n")
	req.Reset()
	if !slices.Equal(closed, []string{"typed", "set by Close"}) || req.UserValue("user") != nil {
		t.Errorf("Reset closed %q and left %v", closed, req.UserValue("user"))
	}
}
