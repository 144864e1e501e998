package message_test

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/brisk/brisk/message"
)

const (
	postHead    = "POST /p HTTP/1.1\r\nHost: h\r\n"
	sizedPost   = postHead + "Content-Length: 5\r\n\r\nhello"
	chunkedPost = postHead + "Transfer-Encoding: chunked\r\n\r\n2;x=y\r\nhe\r\n3\r\nllo\r\n0\r\nSum: 1\r\n\r\n"
)

func TestRequestOnTheWire(t *testing.T) {
	const octets = "Content-Type: application/octet-stream\r\n"
	for want, build := range map[string]func(*message.Request){
		"GET /p?a=1 HTTP/1.1\r\nHost: h\r\n\r\n": func(r *message.Request) { r.SetRequestURI("http://H/x/../p?a=1#f") },
		postHead + "Content-Length: 0\r\n\r\n":   func(r *message.Request) { r.Header.SetMethod("POST") },
		postHead + octets + "Content-Length: 2\r\n\r\nhi": func(r *message.Request) {
			r.SetBodyString("hi")
			r.Header.SetContentLength(99)
			r.Header.SetMethod("POST")
		},
		"GET /p HTTP/1.1\r\nHost: h\r\n" + octets + "Content-Length: 5\r\n\r\na=b+c": func(r *message.Request) { r.PostArgs().Set("a", "b c") },
		"GET /p HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n": func(r *message.Request) {
			r.SetBodyStream(strings.NewReader("hi"), -1)
		},
		"GET / HTTP/1.1\r\nHost: h\r\nAuthorization: Basic dTpw\r\n\r\n": func(r *message.Request) { r.SetRequestURI("http://u:p@h") },
		"GET /p HTTP/1.1\r\nHost: other\r\n\r\n": func(r *message.Request) {
			r.URI()
			r.Header.SetHost("other")
			r.UseHostHeader = true
		},
		"GET /p?a%20HTTP/1.0%0D%0A HTTP/1.1\r\nHost: h\r\n\r\n": func(r *message.Request) { r.URI().SetQueryString("a HTTP/1.0\r\n") },
		"OPTIONS * HTTP/1.1\r\nHost: h\r\nContent-Length: 0\r\n\r\n": func(r *message.Request) {
			r.Header.SetMethod("OPTIONS")
			r.SetRequestURI("*")
			r.SetHost("h")
		},
		"brisk: missing required host header in request": func(r *message.Request) { r.SetRequestURI("/p") },
		`brisk: invalid host "h\r\nx: y"`:                func(r *message.Request) { r.SetHost("h\r\nx: y") },
		"brisk: invalid uri":                             func(r *message.Request) { r.SetRequestURI("http://h/\x01") },
	} {
		var req message.Request
		req.SetRequestURI("http://h/p")
		build(&req)
		wantText(t, "request", req.String(), want)
	}
}

func TestRequestURIKeepsTheHost(t *testing.T) {
	var req message.Request
	req.SetRequestURI("https://h/a//b")
	wantText(t, "target as set", req.RequestURI(), "https://h/a//b")
	req.URI().QueryArgs().Set("k", "v")
	wantText(t, "target", req.RequestURI(), "/a/b?k=v")
	wantText(t, "URI", req.URI().String(), "https://h/a/b?k=v")
}

func TestRequestReadTakesOneMessage(t *testing.T) {
	for _, text := range []string{sizedPost, chunkedPost} {
		for _, r := range []*bufio.Reader{wire(text + "next"), trickle(text + "next")} {
			var req message.Request
			wantError(t, text, req.ReadLimitBody(r, 5), nil)
			wantText(t, "body", req.Body(), "hello")
			rest, _ := io.ReadAll(r)
			wantText(t, "rest", rest, "next")
		}
		wantError(t, text, new(message.Request).ReadLimitBody(wire(text), 4), message.ErrBodyTooLarge)
	}
}

func TestTruncatedRequestIsNeverASuccess(t *testing.T) {
	var req message.Request
	for _, text := range []string{sizedPost, chunkedPost} {
		for size := strings.Index(text, "\r\n\r\n") + 4; size < len(text); size++ {
			wantError(t, text[:size], req.Read(wire(text[:size])), io.ErrUnexpectedEOF)

			r := wire(text[:size])
			wantError(t, "header", req.Header.Read(r), nil)
			wantError(t, "start of the stream", req.ContinueReadBodyStream(r, 1), nil)
			_, err := io.ReadAll(req.BodyStream())
			wantError(t, "stream of "+text[:size], err, io.ErrUnexpectedEOF)
		}
	}
	if err := req.Read(wire("")); err != io.EOF {
		t.Errorf("no input gives %v, want io.EOF", err)
	}
	if err := req.Read(wire(postHead + "Transfer-Encoding: chunked\r\n\r\nzz\r\n")); !errors.As(err, new(message.ErrBrokenChunk)) {
		t.Errorf("a bad chunk gives %v, want an ErrBrokenChunk", err)
	}
}

func TestBodyWaitsForLeaveToContinue(t *testing.T) {
	var req message.Request
	r := wire(postHead + "Expect: 100-continue\r\nContent-Length: 2\r\n\r\nhi")
	wantError(t, "Read", req.Read(r), nil)
	if !req.MayContinue() || r.Buffered() != 2 {
		t.Fatalf("MayContinue = %v with %d bytes unread", req.MayContinue(), r.Buffered())
	}
	wantError(t, "ContinueReadBody", req.ContinueReadBody(r, 0), nil)
	wantText(t, "body", req.Body(), "hi")
}

func TestReusedRequestKeepsNothingOfTheLast(t *testing.T) {
	var req message.Request
	wantError(t, "Read", req.Read(wire("POST /a?q=1 HTTP/1.1\r\nHost: a\r\n"+
		"Content-Type: application/x-www-form-urlencoded; charset=utf-8\r\nContent-Length: 3\r\n\r\nk=v")), nil)
	wantText(t, "first", req.URI().QueryArgs().String()+" "+req.PostArgs().String(), "q=1 k=v")
	var copied message.Request
	req.CopyTo(&copied)
	wantError(t, "Read", req.Read(wire("GET /b HTTP/1.1\r\nHost: b\r\n\r\n")), nil)
	wantText(t, "second", req.URI().String()+req.PostArgs().String()+string(req.Body()), "http://b/b")
	wantText(t, "copy", copied.URI().String()+" "+copied.PostArgs().String(), "http://a/a?q=1 k=v")
}

func TestRandomBodiesSurviveTheWire(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	sizes := rand.New(random)
	var sent, received message.Request
	for i := range 200 {
		body := make([]byte, sizes.IntN(1<<sizes.IntN(18)))
		_, _ = random.Read(body)
		sent.SetRequestURI("http://h/")
		switch i % 3 {
		case 0:
			sent.SetBody(body)
		case 1:
			sent.SetBodyStream(bytes.NewReader(body), len(body))
		default:
			sent.SetBodyStreamWriter(func(w *bufio.Writer) { w.Write(body) })
		}
		r := bufio.NewReaderSize(strings.NewReader(sent.String()), 256+sizes.IntN(8192))
		wantError(t, "Read", received.Read(r), nil)
		wantText(t, "body", received.Body(), string(body))
	}
}

// FuzzRequestRead wants a request that both parsers accept to have one body and one end.
func FuzzRequestRead(f *testing.F) {
	for _, seed := range []string{sizedPost, chunkedPost + "next", "GET http://h/?a HTTP/1.0\r\n\r\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var req message.Request
		r := wire(text)
		if req.ReadLimitBody(r, 1<<16) != nil || req.MayContinue() {
			return
		}
		standard := wire(text)
		if peer, err := http.ReadRequest(standard); err == nil {
			wantSameMessage(t, req.Body(), r, peer.Body, standard)
		}
		var again message.Request
		if written := req.String(); again.Read(wire(written)) == nil {
			wantText(t, "body after writing", again.Body(), string(req.Body()))
		}
	})
}

func wantSameMessage(t *testing.T, body []byte, rest, peerBody, peerRest io.Reader) {
	t.Helper()
	if want, err := io.ReadAll(peerBody); err == nil {
		wantText(t, "body", body, string(want))
		got, _ := io.ReadAll(rest)
		want, _ = io.ReadAll(peerRest)
		wantText(t, "rest", got, string(want))
	}
}
