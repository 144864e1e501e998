package http1

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/wire/fields"
)

const testLimit = 8 << 10

// crlf turns each '|' into a line end.
func crlf(s string) string { return strings.ReplaceAll(s, "|", "\r\n") }

// An outcome is all that reading one message gave.
type outcome struct {
	head, body string // head has the first line, the fields and the trailers, joined by '|'
	size       int
	close      bool
	err        error
}

// read parses one message from text, which arrives step bytes at a time and then ends.
func read(text string, response bool, step int) (o outcome) {
	var p Parser
	var req fields.RequestHeader
	var resp fields.ResponseHeader
	in, h := append(make([]byte, 0, len(text)+32), text...), &req.Header // with room to spare, as the scan of plain heads likes
	for end := 0; o.size == 0; {
		if end == len(in) {
			return outcome{err: io.ErrUnexpectedEOF}
		}
		if end = min(end+step, len(in)); response {
			o.size, o.err = p.Response(&resp, in[:end], testLimit)
		} else {
			o.size, o.err = p.Request(&req, in[:end], testLimit)
		}
		if o.err != nil {
			return outcome{err: o.err}
		}
	}
	o.head = fmt.Sprintf("%s %s", req.Method, req.Target)
	length := req.Length
	if response {
		h, o.head, length = &resp.Header, fmt.Sprintf("%d %s", resp.Status, resp.Reason), resp.Length
		if resp.Bodiless() {
			length = 0
		}
	}
	body, n, err := decode(h, length, in[o.size:], step)
	if err != nil {
		return outcome{err: err}
	}
	for _, f := range append(h.Fields.All, h.Trailers.All...) {
		o.head += fmt.Sprintf("|%s=%s", f.Name, f.Value)
	}
	o.body, o.size, o.close = body, o.size+n, h.Close
	return o
}

func decode(h *fields.Header, length int, in []byte, step int) (body string, size int, err error) {
	var d BodyDecoder
	var all []byte
	for d.Start(h, length, testLimit); !d.Done() && size < len(in); {
		data, n, err := d.Next(in[size:min(size+step, len(in))], step)
		if err != nil {
			return "", 0, err
		}
		all, size = append(all, data...), size+n
	}
	return string(all), size, d.End()
}

type acceptedCase struct {
	text, head, body string
	close            bool
}

const (
	post    = "POST / HTTP/1.1|Host: h|"
	chunked = post + "Transfer-Encoding: chunked||"
)

var acceptedRequests = []acceptedCase{
	{text: "GET /a?b=c HTTP/1.1|Host: h||", head: "GET /a?b=c|Host=h"},
	{text: "||GET / HTTP/1.1|host:h||", head: "GET /|host=h"},
	{text: "GET / HTTP/1.1\nHost: h\n\n", head: "GET /|Host=h"},
	{text: "GET / HTTP/1.0||", head: "GET /", close: true},
	{text: "GET / HTTP/1.0|Connection: Keep-Alive||", head: "GET /|Connection=Keep-Alive"},
	{text: "GET / HTTP/1.2|Host: h||", head: "GET /|Host=h"},
	{text: "OPTIONS * HTTP/1.1|Host: [::1]:80||", head: "OPTIONS *|Host=[::1]:80"},
	{text: "CONNECT h:443 HTTP/1.1|Host: h:443||", head: "CONNECT h:443|Host=h:443"},
	{text: "PROPFIND http://u@h/é HTTP/1.1|Host:||", head: "PROPFIND http://u@h/é|Host="},
	{text: post + "Connection: TE, Close||", head: "POST /|Host=h|Connection=TE, Close", close: true},
	{text: post + "Connection: keep-alive|Connection: close||", head: "POST /|Host=h|Connection=keep-alive|Connection=close", close: true},
	{text: post + "A:\t b\tc \t|B: |C:  d|D: e |E_1.x!: café\xff||", head: "POST /|Host=h|A=b\tc|B=|C=d|D=e|E_1.x!=café\xff"},
	{text: post + "CONTENT-LENGTH: 002||hi", head: "POST /|Host=h|CONTENT-LENGTH=002", body: "hi"},
	{text: post + "Content-Type: a|Content-Type: a||", head: "POST /|Host=h|Content-Type=a|Content-Type=a"},
	{text: chunked + "A|0123456789|001|x|000||", head: "POST /|Host=h|Transfer-Encoding=chunked", body: "0123456789x"},
	{text: chunked + "2 ;a=1;q=\"; \\\"\"|hi|0;end||", head: "POST /|Host=h|Transfer-Encoding=chunked", body: "hi"},
	{text: chunked + "0|Sum: 1|Authorization: x||", head: "POST /|Host=h|Transfer-Encoding=chunked|Sum=1"},
	{text: post + "Content-Length: 3|Transfer-Encoding: chunked||1|a|0||", head: "POST /|Host=h|Transfer-Encoding=chunked", body: "a", close: true},
	{text: "GET / HTTP/1.1|Host: bücher.example||", head: "GET /|Host=bücher.example"},
}

var acceptedResponses = []acceptedCase{
	{text: "HTTP/1.1 200 OK|Content-Length: 2||hi", head: "200 OK|Content-Length=2", body: "hi"},
	{text: "HTTP/1.1 200|Content-Length: 0|Content-Length: 0||", head: "200 |Content-Length=0|Content-Length=0"},
	{text: "HTTP/1.0 404 Not\there\nContent-Length: 0\n\n", head: "404 Not\there|Content-Length=0", close: true},
	{text: "HTTP/1.1 204 |A: b|\t c |  d||", head: "204 |A=b c d"},
	{text: "HTTP/1.1 304 x|Content-Length: 5|A : 1|B c: 2||", head: "304 x|Content-Length=5|A=1|B c=2"},
	{text: "HTTP/1.1 100 Continue||", head: "100 Continue"},
	{text: "HTTP/1.1 200 OK|Transfer-Encoding: Chunked||1|x|0||", head: "200 OK|Transfer-Encoding=Chunked", body: "x"},
}

type refusedCase struct {
	text   string
	status int   // zero if the fault is in the body
	is     error // nil if the fault has no exported value
}

var refusedRequests = []refusedCase{
	{" / HTTP/1.1|", 400, errs.MissingMethod},
	{"G(T / HTTP/1.1|", 400, errs.UnsupportedMethod},
	{"GET  HTTP/1.1|", 400, errs.EmptyRequestURI},
	{"GET /  HTTP/1.1|", 400, errs.ExtraWhitespace},
	{"GET /a b HTTP/1.1|", 400, nil},
	{"GET /\x7f HTTP/1.1|", 400, nil},
	{"GET /|", 400, nil},
	{"GET / HTTP/one|", 400, nil},
	{"GET / HTTP/1.1 |", 400, nil},
	{"GET / HTTP/7.0|", 505, nil},
	{"GET a HTTP/1.1|Host: h||", 400, nil},
	{"GET * HTTP/1.1|Host: h||", 400, nil},
	{"GET / HTTP/1.1||", 400, nil},
	{"GET / HTTP/1.1|Host: a b||", 400, nil},
	{"GET / HTTP/1.1| A: b|Host: h||", 400, nil},
	{post + "Host: h||", 400, nil},
	{post + "A : b||", 400, nil},
	{post + "A b: c||", 400, nil},
	{post + "A||", 400, nil},
	{post + ": b||", 400, nil},
	{post + "A: b\x00c||", 400, nil},
	{post + "A: b\rc||", 400, nil},
	{post + "A: b\nContent-Length: 1||", 400, nil},
	{post + "A: b| c||", 400, nil},
	{post + "Content-Type: a|Content-Type: b||", 400, nil},
	{post + "Content-Length: 1|Content-Length: 1||", 400, errs.DuplicateLength},
	{post + "Content-Length: 5, 6||", 400, errs.NonNumeric},
	{post + "Content-Length: +5||", 400, errs.NonNumeric},
	{post + "Content-Length:||", 400, nil},
	{post + "Content-Length: 18446744073709551621||", 400, nil},
	{chunked + "0|Content-Length: 9||", 400, errs.BadTrailer},
	{"Word||", 400, errs.MissingMethod},
	{post + "Transfer-Encoding: identity||", 501, errs.UnsupportedEncoding},
	{post + "Transfer-Encoding: chunked, gzip||", 501, errs.UnsupportedEncoding},
	{post + "Transfer-Encoding: chunked|Transfer-Encoding: chunked||", 400, errs.UnsupportedEncoding},
	{"POST / HTTP/1.0|Transfer-Encoding: chunked||", 400, nil},
	{post + "A: " + strings.Repeat("a", testLimit), 0, errs.SmallBuffer},
	{strings.Repeat("|", testLimit), 0, errs.SmallBuffer},
	{post + "Content-Length: 3||hi", 0, io.ErrUnexpectedEOF},
	{chunked + "2|hi|", 0, io.ErrUnexpectedEOF},
	{chunked + "zz|hi|0||", 0, nil},
	{chunked + "0x2|hi|0||", 0, nil},
	{chunked + "10000000000000002|hi|0||", 0, nil},
	{chunked + "2\nhi|0||", 0, nil},
	{chunked + "2;a\n|hi|0||", 0, nil},
	{chunked + "2|hi0||", 0, nil},
	{chunked + "0|A: b\n\n", 0, nil},
	{chunked + "0|A b||", 400, nil},
	{chunked + strings.Repeat("1;"+strings.Repeat("e", 1000)+"|x|", 20) + "0||", 0, nil},
	{chunked + "0|" + strings.Repeat("A: b|", testLimit) + "|", 0, errs.SmallBuffer},
}

var refusedResponses = []refusedCase{
	{"HTTP/1.1200 OK|", 400, errs.StatusLineSpace},
	{"HTTP/1.1 20 OK|", 400, errs.StatusCodeChar},
	{"HTTP/1.1 2000|", 400, errs.StatusCodeChar},
	{"SSH-2.0-x|", 400, nil},
	{"HTTP/1.1 200 OK|Content-Length: 1|Content-Length: 2||", 400, errs.DuplicateLength},
	{"HTTP/1.1 200 OK|Content-Length : 1||x", 400, nil},
	{"HTTP/1.0 200 OK|Content-Length: 1|Transfer-Encoding: chunked||", 400, nil},
	{"HTTP/1.1 200 OK|Transfer-Encoding: gzip||", 501, errs.UnsupportedEncoding},
	{"HTTP/1.1 200 OK|Transfer-Encoding: xchunked||", 501, errs.UnsupportedEncoding},
	{"HTTP/1.1 200 OK|Transfer-Encoding: binary, chunked||", 501, errs.UnsupportedEncoding},
	{"HTTP/1.1 200 OK|Transfer-Encoding: binary|Content-Length: 1||x", 501, errs.UnsupportedEncoding},
}

var steps = []int{1, 2, 3, 7, 64, 1 << 20}

func TestValidMessagesEndWhereTheyShouldHoweverSplit(t *testing.T) {
	for response, cases := range map[bool][]acceptedCase{false: acceptedRequests, true: acceptedResponses} {
		for _, c := range cases {
			want := outcome{head: c.head, body: c.body, size: len(crlf(c.text)), close: c.close}
			for _, step := range steps {
				if got := read(crlf(c.text+"NEXT / HTTP/1.1|"), response, step); got != want {
					t.Errorf("%q by %d:\n got %+v\nwant %+v", c.text, step, got, want)
				}
			}
		}
	}
}

func TestInvalidMessagesAreRefusedHoweverSplit(t *testing.T) {
	for response, cases := range map[bool][]refusedCase{false: refusedRequests, true: refusedResponses} {
		for _, c := range cases {
			for _, step := range steps {
				err, status := read(crlf(c.text), response, step).err, 0
				if e, ok := errors.AsType[*Error](err); ok {
					status = e.Status
				}
				starved := errors.Is(err, io.ErrUnexpectedEOF) && c.is == nil
				if err == nil || starved || status != c.status || c.is != nil && !errors.Is(err, c.is) {
					t.Errorf("%.80q by %d: status %d, %v; want status %d, %v", c.text, step, status, err, c.status, c.is)
				}
			}
		}
	}
}

func TestResponseWithNoFramingRunsUntilTheClose(t *testing.T) {
	for _, field := range []string{"", "Transfer-Encoding: identity|", "Transfer-Encoding: binary|"} {
		if got := read(crlf("HTTP/1.1 200 OK|"+field+"|all of it"), true, 3); got.body != "all of it" || !got.close {
			t.Errorf("%q: got %+v", field, got)
		}
	}
}

func TestHeadMayFillTheLimitButNotPassIt(t *testing.T) {
	for extra, fits := range []bool{true, false} {
		text := crlf(post + "A: " + strings.Repeat("a", testLimit-len(crlf(post+"A: ||"))+extra) + "||")
		for _, step := range steps {
			if err := read(text, false, step).err; fits != (err == nil) {
				t.Errorf("%d bytes by %d: %v", len(text), step, err)
			}
		}
	}
}

func TestLenientParserTakesWhatLeavesNoDoubt(t *testing.T) {
	p := Parser{Lenient: true}
	var h fields.RequestHeader
	in := []byte(crlf("GET / HTTP/2.0|Host: a b|A: 1| 2||"))
	if n, err := p.Request(&h, in, testLimit); n != len(in) {
		t.Fatal(n, err)
	}
	if got := h.Get(&h.Fields, fields.Other, "a"); string(got) != "1 2" || string(h.Protocol) != "HTTP/2.0" {
		t.Errorf("value %q, protocol %q", got, h.Protocol)
	}
}

// A scan is linear in its input, so a bounded number of them makes the whole linear.
func TestDrippedHeadIsScannedOnlyAFewTimes(t *testing.T) {
	for _, text := range []string{
		post + strings.Repeat("A: b|", 1500), strings.Repeat("|", 4000), "GET /" + strings.Repeat("a", 8000),
	} {
		var p Parser
		var h fields.Header
		in, scans := []byte(crlf(text)), 0
		for end := range in {
			for p.prepare(new(scanner), &h, in[:end+1], testLimit) {
				scans++
			}
		}
		if scans > 3 {
			t.Errorf("%.20q: %d scans", text, scans)
		}
	}
}

func TestKnownHostExcusesNoOtherFault(t *testing.T) {
	var p Parser
	for _, c := range []struct {
		text  string
		valid bool
	}{
		{"GET / HTTP/1.1|Host: a.test||", true},
		{"GET / HTTP/1.1|Host: a.test/||", false},
		{"GET / HTTP/1.1|Host: a.test/||", false},
		{"GET / HTTP/1.1|Host: a.test|Host: a.test||", false},
		{"GET / HTTP/1.1|Host: a.test|Content-Type: a/b|Content-Type: c/d||", false},
		{"GET x HTTP/1.1|Host: a.test||", false},
		{"GET / HTTP/1.1|Host: a.test|Content-Length: x||", false},
		{"GET / HTTP/1.1|X-B3-Id: 1||", false},
		{"GET / HTTP/1.1|X-B3-Id: 1|host: a.test||", true},
	} {
		var h fields.RequestHeader
		if _, err := p.Request(&h, append(make([]byte, 0, 256), crlf(c.text)...), testLimit); (err == nil) != c.valid {
			t.Errorf("%q: %v", c.text, err)
		}
	}
}

func TestHeaderOwnsItsBytes(t *testing.T) {
	var h fields.RequestHeader
	in := []byte(browserRequest)
	if _, err := new(Parser).Request(&h, in, testLimit); err != nil {
		t.Fatal(err)
	}
	clear(in)
	host := h.Fields.First(fields.Host)
	if string(host) != "www.example.com" || cap(host) != len(host) || !strings.HasSuffix(browserRequest, string(h.Raw)) {
		t.Errorf("host %q with capacity %d, raw %q", host, cap(host), h.Raw)
	}
}

func TestSkipTextStopsAtEachControlInEachPlace(t *testing.T) {
	for _, filler := range []string{"a", "\xff", " ", "~"} {
		for c := range 256 {
			for place := range 19 {
				b := []byte(strings.Repeat(filler, 19))
				b[place] = byte(c)
				want := len(b)
				if c < ' ' || c == 0x7f {
					want = place
				}
				if got := skipText(b, 0, ' '); got != want {
					t.Fatalf("skipText(%q) = %d, want %d", b, got, want)
				}
			}
		}
	}
}
