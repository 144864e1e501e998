package message

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/http1"
)

// headLines turns each '|' into a line end.
func headLines(s string) string { return strings.ReplaceAll(s, "|", "\r\n") }

func headReader(s string) *bufio.Reader { return bufio.NewReader(strings.NewReader(headLines(s))) }

func receivedHeader(tb testing.TB, text string) *RequestHeader {
	tb.Helper()
	h := new(RequestHeader)
	if err := h.Read(headReader(text)); err != nil {
		tb.Fatal(err)
	}
	return h
}

func wantHead(t *testing.T, got []byte, want string) {
	t.Helper()
	if string(got) != headLines(want) {
		t.Errorf("got %q, want %q", got, headLines(want))
	}
}

func TestCommonMethodsSeeTheSameState(t *testing.T) {
	var req RequestHeader
	var resp ResponseHeader
	if req.common() != &req.head().Header || resp.common() != &resp.head().Header {
		t.Fatal("the embedded header is not at the address of the state")
	}
}

func TestHeaderReadTakesOneHeadWhateverTheBuffer(t *testing.T) {
	for _, size := range []int{0, 1, 15, 16, 17, 100, 5000, 60000} {
		value := strings.Repeat("v", size)
		text := headLines("GET / HTTP/1.1|Host: h|A: " + value + "||rest")
		for _, src := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			var h RequestHeader
			r := bufio.NewReaderSize(src, 16+size%2*4096)
			err := h.Read(r)
			if rest, _ := io.ReadAll(r); err != nil || string(h.Peek("a")) != value || string(rest) != "rest" {
				t.Errorf("size %d: error %v, %d bytes of value, rest %.20q", size, err, len(h.Peek("a")), rest)
			}
		}
	}
}

func TestHeaderReadErrors(t *testing.T) {
	var h ResponseHeader
	for text, wants := range map[string][]error{
		"":                                  {io.EOF},
		"|":                                 {io.EOF},
		"HTTP/1.1 200 OK|A: b":              {ErrReadingResponseHeaders, ErrNeedMore, io.ErrUnexpectedEOF},
		"HTTP/1.1 2x0 OK||":                 {ErrReadingResponseHeaders, ErrUnexpectedStatusCodeChar},
		"HTTP/1.1 404 |Content-Length: x||": {ErrNonNumericChars},
	} {
		err := h.Read(headReader(text))
		for _, want := range wants {
			if !errors.Is(err, want) || h.StatusCode() != StatusOK {
				t.Errorf("%q: status %d, error %v; want an empty header and %v", text, h.StatusCode(), err, want)
			}
		}
	}
	err := h.Read(headReader("HTTP/1.1 200 OK|A: " + strings.Repeat("v", 256<<10)))
	if _, ok := errors.AsType[*ErrSmallBuffer](err); !ok || !errors.Is(err, ErrSmallReadBuffer) {
		t.Errorf("over the limit: %v", err)
	}
	err = h.Read(bufio.NewReader(iotest.ErrReader(iotest.ErrTimeout)))
	if _, ok := errors.AsType[ErrNothingRead](err); !ok || !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("a failing reader: %v", err)
	}
}

func TestHeaderReadGoesOnAfterATimeout(t *testing.T) {
	var h RequestHeader
	r := bufio.NewReader(iotest.TimeoutReader(io.MultiReader(strings.NewReader("GET /a HT"), headReader("TP/1.0||"))))
	if err := h.Read(r); !errors.Is(err, iotest.ErrTimeout) {
		t.Fatal(err)
	}
	if err := h.Read(r); err != nil || string(h.RequestURI()) != "/a" {
		t.Errorf("error %v, target %q", err, h.RequestURI())
	}
}

func TestReceivedNamesAreNormalisedButRawIsKept(t *testing.T) {
	const lines = "x-b: 1|HOST: h|cookie: a=b||"
	h := receivedHeader(t, "GET / HTTP/1.1|"+lines)
	wantHead(t, h.Header(), "GET / HTTP/1.1|Host: h|X-B: 1|Cookie: a=b||")
	h.Del("X-B")
	var seen []byte
	for key, value := range h.AllInOrder() {
		seen = append(append(seen, key...), value...)
	}
	wantHead(t, seen, "X-B1HosthCookiea=b")
	wantHead(t, h.RawHeaders(), lines)
}

func TestRequestTrailersCannotStandInForFields(t *testing.T) {
	h := receivedHeader(t, "POST / HTTP/1.1|Host: h|Trailer: X-User, X-Role|X-User: forged|Transfer-Encoding: chunked||")
	if err := h.ReadTrailer(headReader("X-Role: admin|Host: other||")); err != nil {
		t.Fatal(err)
	}
	if h.Peek("X-Role") != nil || len(h.PeekAll("X-Role")) != 0 {
		t.Error("a trailer is found as a field")
	}
	h.Set("X-User", "vetted")
	wantHead(t, h.PeekTrailer("x-role"), "admin")
	wantHead(t, h.Header(), "POST / HTTP/1.1|Host: h|X-User: vetted|Transfer-Encoding: chunked|Trailer: X-User, X-Role||")
	wantHead(t, h.TrailerHeader(), "X-Role: admin||")
}

func TestFieldsCannotPoseAsFraming(t *testing.T) {
	var h RequestHeader
	h.SetContentLength(-1)
	h.Set("Content-Length", "0")
	h.Set("Transfer-Encoding", "chunked")
	h.Set("Content-Length ", "1")
	h.Set("Transfer-Encoding: chunked\r\nX", "a\r\n\x00b")
	h.Set("", "nameless")
	h.SetCookie("", "admin=1")
	wantHead(t, h.Header(), "GET / HTTP/1.1|Content-Length: 0|Content-Length_: 1|Transfer-Encoding__chunked__X: a   b|Cookie: =admin=1||")
}

func TestVerbatimRequestIsStillFramed(t *testing.T) {
	var h RequestHeader
	h.DisableSpecialHeader()
	h.DisableNormalizing()
	h.Set("content-length", "1")
	h.Set("cookie", "a=b")
	h.SetContentLength(2)
	wantHead(t, h.Header(), "GET / HTTP/1.1|content-length: 2|cookie: a=b||")
	wantHead(t, h.Cookie("a"), "b")
	h.SetContentLength(-1)
	wantHead(t, h.Header(), "GET / HTTP/1.1|cookie: a=b|Transfer-Encoding: chunked||")
}

func TestHeaderBytesOutliveLaterChanges(t *testing.T) {
	h := receivedHeader(t, "PUT /a HTTP/1.1|Host: h|A: 1|Cookie: c=d|Content-Length: 5||")
	got := [][]byte{h.Method(), h.RequestURI(), h.Host(), h.Peek("A"), h.Cookie("c"), h.Peek("Cookie"), h.Peek("Content-Length")}
	for i := range 3000 {
		text := strings.Repeat("x", i%40)
		h.SetMethod(text)
		h.SetRequestURI(text)
		h.SetHost(text)
		h.Set("A", text)
		h.SetCookie("c", text)
		h.SetContentLength(i)
		h.Len()
	}
	for i, want := range []string{"PUT", "/a", "h", "1", "d", "c=d", "5"} {
		if string(got[i]) != want || cap(got[i]) != len(want) {
			t.Errorf("%q with capacity %d, want %q and no spare", got[i], cap(got[i]), want)
		}
	}
}

func TestHeaderCopySharesNothingAndResetLeavesNothing(t *testing.T) {
	h := receivedHeader(t, "PUT /a HTTP/1.0|Trailer: t|Cookie: c=d|a: 1||")
	h.Len()
	var twin RequestHeader
	h.CopyTo(&twin)
	h.DisableNormalizing()
	h.Reset()
	h.Set("b", strings.Repeat("x", 40))
	h.Del("B")
	wantHead(t, h.Header(), "GET / HTTP/1.1||")
	wantHead(t, twin.Header(), "PUT /a HTTP/1.0|A: 1|Trailer: T|Cookie: c=d|Connection: close||")
}

// A textSetter is what both headers have.
type textSetter interface {
	Set(key, value string)
	Add(key, value string)
	Del(key string)
	AddTrailer(trailer string) error
	SetContentType(contentType string)
	SetContentLength(contentLength int)
	DisableNormalizing() bool
}

func applySetter(h textSetter, op byte, name, value string) {
	switch op % 8 {
	case 0, 1:
		h.Set(name, value)
	case 2:
		h.Add(name, value)
	case 3:
		h.Del(name)
	case 4:
		_ = h.AddTrailer(name) // a refused name is left out
	case 5:
		h.SetContentType(value)
	case 6:
		h.SetContentLength(len(value) - 1)
	case 7:
		h.DisableNormalizing()
	}
}

// withoutOtherControls leaves the controls that could split a message. The rest are sent, for the peer to refuse.
func withoutOtherControls(s string) string {
	b := []byte(s)
	for i, c := range b {
		if c == 0x7f || c < ' ' && !strings.ContainsRune("\r\n\t\x00", rune(c)) {
			b[i] = '?'
		}
	}
	return mem.String(b)
}

func FuzzWhatIsSetIsOneMessage(f *testing.F) {
	for _, name := range []string{"X-A", "content-length", "Transfer-Encoding", "Content-Length: 1\r\nX", "Trailer", "Cookie", "Set-Cookie", "Connection", " "} {
		for _, value := range []string{"", "3", "chunked", "a\r\n\r\nGET / HTTP/1.1\r\n\r\n", "\x00\n"} {
			f.Add([]byte{6, 0, 4, 2}, name, value)
			f.Add([]byte{15, 2, 6, 0, 5}, name, value)
		}
	}
	f.Fuzz(func(t *testing.T, ops []byte, name, value string) {
		name, value = withoutOtherControls(name), withoutOtherControls(value)
		var req, reqBack RequestHeader
		var resp, respBack ResponseHeader
		for _, op := range ops {
			if op == 15 && !strings.EqualFold(name, HeaderHost) && !strings.EqualFold(name, HeaderContentType) {
				req.DisableSpecialHeader()
			}
			applySetter(&req, op, name, value)
			applySetter(&resp, op, name, value)
		}
		req.SetMethod(name)
		req.SetRequestURI("/" + value)
		req.SetProtocol("HTTP/1.1 " + value)
		req.SetCookie(name, value)
		req.Set(HeaderHost, "h"+value)
		var cookie Cookie
		cookie.SetKey(name)
		cookie.SetValue(value)
		resp.SetCookie(&cookie)
		resp.SetStatusMessage([]byte(value))
		resp.SetProtocol([]byte("HTTP/1.1 " + name))

		parser := http1.Parser{Lenient: true}
		text := req.Header()
		if n, err := parser.Request(reqBack.head(), text, len(text)); n != len(text) || reqBack.head().Length != req.head().Length {
			t.Fatalf("%q has length %d, and is read as %d bytes with length %d: %v", text, req.head().Length, n, reqBack.head().Length, err)
		}
		text = http1.AppendResponseHead(nil, resp.head(), nil)
		if n, err := parser.Response(respBack.head(), text, len(text)); n != len(text) || respBack.ContentLength() != resp.ContentLength() {
			t.Fatalf("%q has length %d, and is read as %d bytes with length %d: %v", text, resp.ContentLength(), n, respBack.ContentLength(), err)
		}
		text = resp.TrailerHeader()
		if n, err := parser.Trailers(respBack.common(), text, len(text)); n != len(text) {
			t.Fatalf("%q is read as %d bytes: %v", text, n, err)
		}
	})
}
