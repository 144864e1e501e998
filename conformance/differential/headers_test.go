package differential

import (
	"bufio"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"

	"github.com/brisk/brisk/message"
)

// Names are tokens and values have no NUL: brisk changes the others so that they cannot pose as framing.
var (
	plainName   = oneOf("X-A", "X-A", "x-a", "X-b", "Foo", "foo", "Referer", "accept-encoding", "Range")
	specialName = oneOf("Host", "User-Agent", "Content-Type", "Content-Length", "Content-Encoding", "Transfer-Encoding",
		"Connection", "connection", "Cookie", "Set-Cookie", "Trailer", "Server", "Date", "Expect", "content-TYPE", "host")
	fieldName  = either(plainName, specialName)
	fieldValue = oneOf("", "v", "w", "0", "12", "close", "Close", "keep-alive", "a, Upgrade", "chunked", "gzip, br",
		"a=b", "a=c; d=\"e\"", "k=v; Path=/", "Foo", "x-a, foo", " x ", "a\r\nb: c", "é\t")
	cookieName   = oneOf("a", "a", "d", "k", "A", "", "a\nb")
	trailerNames = either(plainName, joined(fieldName, oneOf(",", ", ", " ,", ",,"), fieldName), oneOf("", " ", "a b", "Foo,", ",Foo"))
	coding       = oneOf("gzip", "br", "GZIP", "zip", "*")
	codings      = upTo(3, joined(coding, oneOf("", "", ";q=0", "; q=0.0", ";q=0.5", " ;Q=0.000", ";x=1;q=0", ";q=0."), oneOf(",", ", ", " , ")))
	formType     = joined(oneOf("multipart/form-data", "multipart/form-data", "text/plain", ""),
		upTo(2, joined(oneOf(";", "; ", " ;  "), oneOf("boundary=", "boundary=", "x="), oneOf("b", "\"b c\"", "", "b "))))

	lineEnd     = oneOf("\r\n")
	plainLine   = joined(plainName, oneOf(": ", ": ", ":", ":\t "), oneOf("v", "w ", "", "a, b", "1\r\n 2"), lineEnd)
	sharedLines = upTo(4, either(plainLine, plainLine, joined(oneOf(
		"Connection: close", "connection: keep-alive", "Connection: Keep-Alive, Upgrade", "Content-Type: a/b", "content-type: c/d",
		"Content-Encoding: gzip", "Trailer: foo", "trailer: X-A, Foo", "User-Agent: u", "Server: s", "Expect: 100-continue",
		"Cookie: a=b;d=e", "cookie: k=\"v\"", "Set-Cookie: a=b; Path=/", "set-cookie: k=v"), lineEnd)))
	framing     = oneOf("", "", "Content-Length: 0\r\n", "content-length: 12\r\n", "Transfer-Encoding: chunked\r\n", "Content-Length: x\r\n")
	requestHead = joined(oneOf("", "", "\r\n"), oneOf("GET", "POST", "HEAD", "purge"), oneOf(" / ", " /a?b=c ", " http://h/p "),
		either(joined(oneOf("HTTP/1.1\r\n"), sharedLines, oneOf("Host: h\r\n", "host: H:80\r\n"), framing), oneOf("HTTP/1.0\r\n")),
		sharedLines, lineEnd)
	responseHead = joined(either(
		joined(oneOf("HTTP/1.1 "), oneOf("200 OK", "200", "404 Gone away", "204 No Content", "304 x", "101 "), lineEnd, sharedLines, framing),
		oneOf("HTTP/1.0 200 OK\r\nContent-Length: 1\r\n", "HTTP/1.0 200 OK\r\n")), sharedLines, lineEnd)
	trailerSection = joined(upTo(3, joined(oneOf("X-A", "x-a", "X-b", "Foo"), oneOf(": t", ": u", ":"), lineEnd)), lineEnd)
)

func headerText(more map[string][]source) map[string][]source {
	text := map[string][]source{
		"": {fieldName, fieldValue}, "AppendBytes": {oneOf("")}, "ReadTrailer": {trailerSection},
		"SetTrailer": {trailerNames}, "AddTrailer": {trailerNames}, "SetContent": {fieldValue},
		"Cookie": {cookieName}, "DelC": {cookieName}, "PeekCookie": {cookieName},
		"SetProtocol":   {oneOf("HTTP/1.1", "HTTP/1.0", "HTTP/2", "")},
		"SetCanonical":  {oneOf("X-A", "Foo", "Host", "Content-Type", "Cookie"), fieldValue},
		"PeekCanonical": {oneOf("X-A", "Foo", "Host", "Content-Type", "Cookie")},
	}
	for method, sources := range more {
		text[method] = sources
	}
	return text
}

var requestHeaderSubject = register(&subject{
	ours: (*message.RequestHeader)(nil), peer: (*fasthttp.RequestHeader)(nil),
	text: headerText(map[string][]source{
		"Read": {requestHead}, "SetCookie": {cookieName, joined(oneOf("v"), cookieText)}, "HasAcceptEncoding": {coding},
		"SetMethod":     {oneOf("GET", "POST", "HEAD", "PUT", "get", "QUERY", "")},
		"SetRequestURI": {oneOf("", "/", "/a?b", "*", "http://h/")}, "SetContentType": {either(fieldValue, formType)},
		"SetHost": {fieldValue}, "SetUserAgent": {fieldValue}, "SetReferer": {fieldValue},
	}),
	numbers: map[string][]int{"": {-2, -1, -1, 0, 0, 5, math.MaxInt}},
	often:   []string{"Read", "Set", "Add", "Peek"},
	state:   []string{"String", "All", "ContentLength", "ConnectionClose", "TrailerHeader"},
	spoils:  []string{"Read", "ReadTrailer"},
	known:   knownOfHeaders,
})

var responseHeaderSubject = register(&subject{
	ours: (*message.ResponseHeader)(nil), peer: (*fasthttp.ResponseHeader)(nil),
	text: headerText(map[string][]source{"Read": {responseHead}, "SetServer": {fieldValue}, "SetStatusMessage": {fieldValue}}),
	numbers: map[string][]int{
		"": {-2, -1, -1, 0, 0, 5, math.MaxInt}, "SetContentRange": {0, 7, math.MaxInt},
		"SetStatusCode": {0, -1, 100, 200, 204, 304, 404, 799},
	},
	often:  []string{"Read", "Set", "Add", "Peek"},
	state:  []string{"String", "All", "ContentLength", "ConnectionClose", "TrailerHeader"},
	spoils: []string{"Read", "ReadTrailer"},
	known:  knownOfHeaders,
})

func TestRequestHeaderMatches(t *testing.T)  { compare(t, requestHeaderSubject, 8000) }
func TestResponseHeaderMatches(t *testing.T) { compare(t, responseHeaderSubject, 8000) }

func TestHeaderNamesNormalizeAlike(t *testing.T) {
	like := maker{text: []source{prefix, upTo(6, either(oneOf("a", "B", "-", "-", "1", "_", " ", "\r", "\n"), fieldName, anyByte))}}
	compareFuncs(t, "AppendNormalizedHeaderKey", message.AppendNormalizedHeaderKey, fasthttp.AppendNormalizedHeaderKey, like, 4000)
	compareFuncs(t, "AppendNormalizedHeaderKeyBytes", message.AppendNormalizedHeaderKeyBytes, fasthttp.AppendNormalizedHeaderKeyBytes, like, 400)
}

// parsing makes a function that sets one field and then asks a getter, in either library.
func parsing[H any, P interface {
	*H
	Set(key, value string)
}, R any](name string, get func(P, string) R) any {
	return func(value, arg string) R {
		h := P(new(H))
		h.Set(name, value)
		return get(h, arg)
	}
}

// The two most usual lives of a header are compared with no excuses.
func TestHeadersAreWrittenAlike(t *testing.T) {
	type header interface {
		Set(key, value string)
		Read(r *bufio.Reader) error
		All() iter.Seq2[[]byte, []byte]
		String() string
	}
	built := func(h header, names string) (string, iter.Seq2[[]byte, []byte]) {
		for i, name := range strings.Fields(names) {
			h.Set(name, strconv.Itoa(i+1))
		}
		return h.String(), h.All()
	}
	relayed := func(h header, r *bufio.Reader) string {
		if h.Read(r) != nil {
			return "refused"
		}
		return h.String()
	}
	names := maker{text: []source{upTo(8, joined(fieldName, oneOf(" ")))}}
	lines := upTo(6, either(plainLine, oneOf("user-agent: u\r\n", "cookie: a=b\r\n", "server: s\r\n", "set-cookie: a=b\r\n")))
	for _, side := range []struct {
		ours, peer func() header
		start      string
	}{
		{func() header { return new(message.RequestHeader) }, func() header { return new(fasthttp.RequestHeader) }, "PUT /a HTTP/1.1\r\nhost: h\r\n"},
		{func() header { return new(message.ResponseHeader) }, func() header { return new(fasthttp.ResponseHeader) }, "HTTP/1.1 200 OK\r\n"},
	} {
		compareFuncs(t, "built",
			func(names string) (string, iter.Seq2[[]byte, []byte]) { return built(side.ours(), names) },
			func(names string) (string, iter.Seq2[[]byte, []byte]) { return built(side.peer(), names) }, names, 2000)
		compareFuncs(t, "relayed",
			func(r *bufio.Reader) string { return relayed(side.ours(), r) },
			func(r *bufio.Reader) string { return relayed(side.peer(), r) },
			maker{text: []source{joined(oneOf(side.start), lines, framing, lines, lineEnd)}}, 2000)
	}
}

// With special handling off, the caller's own fields are sent as they were set.
func TestVerbatimRequestsMatch(t *testing.T) {
	type header interface {
		DisableSpecialHeader() bool
		DisableNormalizing() bool
		Set(key, value string)
		SetUserAgent(userAgent string)
		Host() []byte
		ContentLength() int
		String() string
	}
	build := func(h header, names string, keepCase bool) string {
		h.DisableSpecialHeader()
		if keepCase {
			h.DisableNormalizing()
		}
		h.SetUserAgent("unsent")
		for name := range strings.FieldsSeq(names) {
			h.Set(name, "5")
		}
		return fmt.Sprint(h.String(), string(h.Host()), h.ContentLength())
	}
	names := upTo(6, oneOf("Host ", "user-agent ", "content-type ", "Content-Length ", "cookie ", "connection ", "x-a ", "Trailer "))
	compareFuncs(t, "verbatim",
		func(names string, keepCase bool) string { return build(new(message.RequestHeader), names, keepCase) },
		func(names string, keepCase bool) string { return build(new(fasthttp.RequestHeader), names, keepCase) },
		maker{text: []source{names}}, 2000)
}

func TestFieldValuesAreReadAlike(t *testing.T) {
	compareFuncs(t, "HasAcceptEncoding",
		parsing("Accept-Encoding", (*message.RequestHeader).HasAcceptEncoding),
		parsing("Accept-Encoding", (*fasthttp.RequestHeader).HasAcceptEncoding),
		maker{text: []source{codings, coding}}, 4000)
	compareFuncs(t, "MultipartFormBoundary",
		parsing("Content-Type", func(h *message.RequestHeader, _ string) []byte { return h.MultipartFormBoundary() }),
		parsing("Content-Type", func(h *fasthttp.RequestHeader, _ string) []byte { return h.MultipartFormBoundary() }),
		maker{text: []source{formType, oneOf("")}}, 4000)
}
