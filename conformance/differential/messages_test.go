package differential

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/valyala/fasthttp"

	"github.com/brisk/brisk/compress"
	"github.com/brisk/brisk/message"
)

const smallForm = "--b\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n1\r\n" +
	"--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"é.txt\"\r\n\r\ntext\r\n--b--\r\n"

var (
	longText = strings.Repeat("brisk ", 40)
	bodyText = either(oneOf("", "x", "hello", "a=1&b=x+y", longText, smallForm), oneOf("", "hello", longText,
		string(compress.AppendGzipBytes(nil, []byte("hello"))), string(compress.AppendDeflateBytes(nil, []byte("hello"))),
		string(compress.AppendBrotliBytes(nil, []byte("hello"))), string(compress.AppendZstdBytes(nil, []byte("hello")))))
	chunks = oneOf("0\r\n\r\n", "2\r\nhe\r\n3;x=y\r\nllo\r\n0\r\n\r\n", "5\r\nhello\r\n0\r\n\r\nnext", "5\r\nhel", "zz\r\n")

	framedBody = either(
		oneOf("\r\n", "\r\nhello", "Content-Length: 0\r\n\r\n", "Content-Length: 5\r\n\r\nhello", "Content-Length: 3\r\n\r\na=1next", "Content-Length: 5\r\n\r\nhe"),
		joined(oneOf("Transfer-Encoding: chunked\r\n\r\n"), chunks))
	wholeRequest = joined(oneOf("GET", "POST", "PUT"), oneOf(" / ", " /a//b?c=d ", " http://other/p "), oneOf("HTTP/1.1\r\nHost: H\r\n"),
		oneOf("", "", "Expect: 100-continue\r\n", "Connection: close\r\n", "Content-Type: application/x-www-form-urlencoded\r\n"), framedBody)
	wholeResponse = joined(oneOf("", "", "HTTP/1.1 103 Early Hints\r\nLink: x\r\n\r\n"), oneOf("HTTP/1.1 "),
		oneOf("200 OK", "200 OK", "404 Not Found", "204 No Content", "304 Not Modified"), oneOf("\r\n", "\r\nContent-Type: a/b\r\n"), framedBody)

	bodyType     = oneOf("application/x-www-form-urlencoded", "multipart/form-data; boundary=b", "image/png", "text/html")
	bodyEncoding = oneOf("gzip", "deflate", "br", "zstd", "Gzip", "identity", "x-gzip", "")
	userKey      = oneOf("a", "b", "c", "")
	bodySizes    = []int{-1, -1, 0, 1, 5, 5, 1000}
)

// narrowed is a part of which only the named methods are called. Its own test covers the rest.
func narrowed(peer any, text map[string][]source, methods ...string) *subject {
	skip := map[string]string{"DisablePathNormalizing": "covered by the URI's test"}
	for _, name := range methodNames(peer) {
		if !slices.Contains(methods, name) {
			skip[name] = "covered by the part's own test"
		}
	}
	return &subject{peer: peer, text: text, skip: skip, numbers: map[string][]int{"": bodySizes}}
}

var bodyHeaderText = map[string][]source{
	"SetContentType": {bodyType}, "SetContentEncoding": {bodyEncoding}, "SetMethod": {oneOf("GET", "POST", "HEAD", "DELETE")},
	"SetHost": {oneOf("field.example", "")}, "SetRequestURI": {oneOf("/set", "http://set/")}, "SetTrailer": {oneOf("Sum")},
	"": {oneOf("Sum", "Authorization", "Vary"), oneOf("v")},
}

var bodyHeaderMethods = []string{
	"SetContentType", "SetContentEncoding", "SetContentLength", "ContentLength", "SetMethod", "SetHost", "Host",
	"SetRequestURI", "RequestURI", "SetTrailer", "Set",
}

var requestSubject = register(&subject{
	ours: (*message.Request)(nil), peer: (*fasthttp.Request)(nil),
	text: map[string][]source{
		"": {bodyText}, "Read": {wholeRequest}, "ReadBody": {chunks}, "ContinueReadBody": {either(chunks, bodyText)},
		"SetRequestURI": {oneOf("http://h/p", "https://u:p@H:8/a//b?c=d#e", "/path?q", "")}, "SetHost": {validHost},
		"SetUserValue": {userKey}, "UserValue": {userKey}, "RemoveUserValue": {userKey},
	},
	numbers: map[string][]int{"": bodySizes, "ReadBody": {-2, -1, 0, 2, 5}, "ReleaseBody": {-1, 1 << 30}},
	often:   []string{"SetRequestURI", "SetRequestURI", "Read", "SetBody", "SetBodyStream"},
	state:   []string{"String", "Body", "Header.ContentLength", "IsBodyStream"},
	parts: map[string]*subject{
		"Header":   narrowed((*fasthttp.RequestHeader)(nil), bodyHeaderText, bodyHeaderMethods...),
		"URI":      narrowed((*fasthttp.URI)(nil), map[string][]source{"": {oneOf("new", "a%20b")}}, "SetPath", "SetUsername", "SetQueryString", "String"),
		"PostArgs": narrowed((*fasthttp.Args)(nil), map[string][]source{"": {argKey}}, "Set", "String"),
	},
	spoils: []string{"Read", "ReadLimitBody", "ReadBody", "ContinueReadBody", "ContinueReadBodyStream", "Write", "WriteTo"},
	known:  knownOfMessages,
})

var responseSubject = register(&subject{
	ours: (*message.Response)(nil), peer: (*fasthttp.Response)(nil),
	text: map[string][]source{"": {bodyText}, "Read": {wholeResponse}, "ReadBody": {chunks}, "SendFile": {oneOf("doc.go", "missing")}},
	numbers: map[string][]int{
		"": bodySizes, "SetStatusCode": {200, 404, 204, 304}, "ReleaseBody": {-1, 1 << 30}, "Write": {-2, 0, 1, 6, 9},
	},
	often:  []string{"Read", "SetBody", "SetBodyStream"},
	state:  []string{"String", "Body", "Header.ContentLength", "IsBodyStream"},
	parts:  map[string]*subject{"Header": narrowed((*fasthttp.ResponseHeader)(nil), bodyHeaderText, bodyHeaderMethods...)},
	spoils: []string{"Read", "ReadLimitBody", "ReadBody", "Write", "WriteTo"},
	known:  knownOfMessages,
})

func TestRequestMatches(t *testing.T)  { compare(t, requestSubject, 8000) }
func TestResponseMatches(t *testing.T) { compare(t, responseSubject, 8000) }

// messageArgument makes the kinds of argument that only requests and responses take.
func (m *maker) messageArgument(t reflect.Type) (arg any, shown string, ok bool) {
	switch {
	case t == reflect.TypeFor[any]():
		arg = pick(m.r, []any{m.nextText(), []byte(m.nextText()), m.r.IntN(2)})
		return arg, fmt.Sprintf("%#v", arg), true
	case t == reflect.TypeFor[[]bool]():
		arg = pick(m.r, [][]bool{nil, {true}, {false}})
		return arg, fmt.Sprint(arg, "..."), true
	case t == reflect.TypeFor[net.Conn]():
		conn, _ := net.Pipe()
		return conn, "conn", true
	case t.Name() == "StreamWriter":
		text := m.nextText()
		return func(w *bufio.Writer) { w.WriteString(text) }, fmt.Sprintf("writer(%q)", text), true
	}
	return nil, "", false
}

// describeDynamic describes the results whose type is known only when they are returned.
func describeDynamic(result any) (text string, ok bool) {
	switch x := result.(type) {
	case *multipart.Form:
		if x == nil {
			return "", false
		}
		var written strings.Builder
		err := message.WriteMultipartForm(&written, x, "boundary")
		return fmt.Sprintf("form(%q, %v)", written.String(), err), true
	case net.Addr:
		return x.String(), true
	case int:
		return fmt.Sprint(x), true
	}
	return "", false
}

// A closingStream notes how it is closed.
type closingStream struct {
	io.Reader
	log *[]string
}

func (s closingStream) Close() error {
	*s.log = append(*s.log, "Close")
	return nil
}

func (s closingStream) CloseWithError(err error) error {
	*s.log = append(*s.log, fmt.Sprint("CloseWithError, failed: ", err != nil))
	return nil
}

func TestResponseStreamsAreClosedAlike(t *testing.T) {
	type response interface {
		SetBodyStream(io.Reader, int)
		Body() []byte
		BodyWriteTo(io.Writer) error
		WriteTo(io.Writer) (int64, error)
		SetBodyString(string)
		Reset()
	}
	uses := []func(response){
		func(r response) { r.Body() }, func(r response) { _ = r.BodyWriteTo(io.Discard) },
		func(r response) { r.WriteTo(io.Discard) }, func(r response) { r.SetBodyString("") }, response.Reset,
	}
	closing := func(r response, use, size int, broken bool) (log []string) {
		source := io.Reader(strings.NewReader("abc"))
		if broken {
			source = io.MultiReader(source, iotest.ErrReader(errors.New("broken")))
		}
		r.SetBodyStream(closingStream{source, &log}, size-1)
		uses[use%len(uses)](r)
		r.Reset()
		return log
	}
	compareFuncs(t, "closing",
		func(use, size int, broken bool) []string { return closing(new(message.Response), use, size, broken) },
		func(use, size int, broken bool) []string { return closing(new(fasthttp.Response), use, size, broken) },
		maker{}, 1000)
}

func TestCompressedStreamsDecodeAlike(t *testing.T) {
	type response interface {
		SetBodyStream(io.Reader, int)
		WriteGzipLevel(*bufio.Writer, int) error
	}
	received := func(r response, text string, level int) (head string, body []byte, err error) {
		var written bytes.Buffer
		w := bufio.NewWriter(&written)
		r.SetBodyStream(iotest.HalfReader(strings.NewReader(text)), len(text))
		var resp fasthttp.Response
		if err = errors.Join(r.WriteGzipLevel(w, level), w.Flush(), resp.Read(bufio.NewReader(&written))); err == nil {
			body, err = resp.BodyGunzip()
		}
		return resp.Header.String(), body, err
	}
	compareFuncs(t, "WriteGzipLevel",
		func(text string, level int) (string, []byte, error) {
			return received(new(message.Response), text, level)
		},
		func(text string, level int) (string, []byte, error) {
			return received(new(fasthttp.Response), text, level)
		},
		maker{text: []source{joined(oneOf("x"), bodyText)}, numbers: []int{0, 1, 6}}, 100)
}

func TestRequestsAreStreamedAlike(t *testing.T) {
	type request interface {
		ContinueReadBodyStream(*bufio.Reader, int, ...bool) error
		BodyStream() io.Reader
	}
	streamed := func(req request, readHeader func(*bufio.Reader) error, r *bufio.Reader, limit int) (body, rest []byte, ok bool) {
		if readHeader(r) != nil || req.ContinueReadBodyStream(r, limit) != nil {
			return nil, nil, false
		}
		if stream := req.BodyStream(); stream != nil {
			body, _ = io.ReadAll(stream)
			ok = true
		}
		rest, _ = io.ReadAll(r)
		return body, rest, ok
	}
	whole := joined(oneOf("GET", "POST"), oneOf(" / HTTP/1.1\r\nHost: h\r\n"), oneOf("\r\n", "Content-Length: 0\r\n\r\n",
		"Content-Length: 5\r\n\r\nhello", "Transfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n"), oneOf("", "next"))
	compareFuncs(t, "ContinueReadBodyStream",
		func(r *bufio.Reader, limit int) ([]byte, []byte, bool) {
			var req message.Request
			return streamed(&req, req.Header.Read, r, limit)
		},
		func(r *bufio.Reader, limit int) ([]byte, []byte, bool) {
			var req fasthttp.Request
			return streamed(&req, req.Header.Read, r, limit)
		},
		maker{text: []source{whole}}, 500)
}

func TestFormsAreWrittenAlike(t *testing.T) {
	writing := func(write func(io.Writer, *multipart.Form, string) error) any {
		return func(name, value, boundary string) ([]byte, bool) {
			form, err := multipart.NewReader(strings.NewReader(smallForm), "b").ReadForm(1000)
			if err != nil {
				t.Fatal(err)
			}
			form.Value = map[string][]string{name: {value, "second"}}
			var written bytes.Buffer
			if write(&written, form, boundary) != nil {
				return nil, false
			}
			return written.Bytes(), true
		}
	}
	text := upTo(4, oneOf("a", "\"", "é", "\r", "\n", "--", "b", "--b"))
	compareFuncs(t, "WriteMultipartForm", writing(message.WriteMultipartForm), writing(fasthttp.WriteMultipartForm),
		maker{text: []source{text, text, oneOf("b", "b", "x y", "", "bad ")}}, 2000)
}
