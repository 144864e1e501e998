package http2

import (
	"bytes"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	xhttp2 "golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

var testSettings = Settings{MaxStreams: 4, StreamWindow: 1 << 16, MaxHeaderBytes: 64 << 10}

// An end is a Conn with the least that drives it.
type end struct {
	Conn
	stream   *Stream // of the latest request
	request  fields.RequestHeader
	response fields.ResponseHeader
	body     []byte
	fault    error // the latest that ended only a stream
}

func newServer() *end {
	server := new(end)
	server.StartServer(testSettings)
	return server
}

func connect(t testing.TB) (client, server *end) {
	client, server = new(end), newServer()
	client.StartClient(testSettings)
	exchange(t, client, server)
	return client, server
}

func exchange(t testing.TB, a, b *end) {
	t.Helper()
	for ; len(a.Out)+len(b.Out) > 0; a, b = b, a {
		if err := b.take(a.Out); err != nil {
			t.Fatal(err)
		}
		a.Out = a.Out[:0]
	}
}

func (e *end) take(in []byte) error {
	for {
		var ev Event
		n, err := e.Receive(in, &ev)
		if n == 0 {
			return err
		}
		switch in = in[n:]; ev.Kind {
		case EventRequest:
			if e.request.Clear(); e.stream == nil || !e.stream.Closed() {
				e.stream = new(Stream)
			}
			e.fault = e.Accept(e.stream, &e.request)
		case EventResponse:
			e.response.Clear()
			e.fault = e.ReadResponse(ev.Stream, &e.response)
		case EventTrailers:
			e.fault = e.ReadTrailers(ev.Stream, &e.response.Header)
		case EventData:
			e.body = append(e.body, ev.Data...)
			e.Consumed(ev.Stream, len(ev.Data))
		case EventReset:
			e.fault = ev.Err
		}
	}
}

func parsedRequest(t testing.TB, text string) *fields.RequestHeader {
	h := new(fields.RequestHeader)
	if _, err := new(http1.Parser).Request(h, []byte(text), 1<<20); err != nil {
		t.Fatal(err)
	}
	return h
}

func TestMessagesCrossInBothDirections(t *testing.T) {
	client, server := connect(t)
	long := strings.Repeat("~", 40<<10)
	var s Stream
	client.SendRequest(&s, parsedRequest(t, "POST /a?b HTTP/1.1\r\nHost: h\r\nConnection: keep-alive\r\nTE: gzip\r\n"+
		"X-Long: "+long+"\r\nCookie: a=1; b=2\r\nTransfer-Encoding: chunked\r\n\r\n"), "https", false)
	body := bytes.Repeat([]byte("body"), 5<<20)
	for rest := body; s.Sending(); exchange(t, client, server) {
		rest = rest[client.SendData(&s, rest, true):]
	}
	want := "POST /a?b HTTP/1.1\r\nHost: h\r\nX-Long: " + long + "\r\nCookie: a=1; b=2\r\nTransfer-Encoding: chunked\r\n\r\n"
	if got := http1.AppendRequestHead(nil, &server.request); string(got) != want || !bytes.Equal(server.body, body) {
		t.Fatalf("got %.100q with %d bytes, %v", got, len(server.body), server.fault)
	}

	h := &fields.ResponseHeader{Status: 418}
	h.Length = fields.Chunked
	h.Add(&h.Fields, fields.Other, "Upgrade", "x")
	h.Add(&h.Fields, fields.Other, "X-Padded", " a ")
	h.Add(&h.Fields, fields.Other, "X-Sum", "1")
	h.Announce("X-Sum")
	server.SendInterim(server.stream, 103, h.Fields.All, "x-padded")
	if exchange(t, server, client); client.response.Status != 103 || string(client.response.Raw) != "x-padded: a\r\n\r\n" {
		t.Fatalf("got %d %q", client.response.Status, client.response.Raw)
	}
	server.SendResponse(server.stream, h, []byte("today"), false)
	server.SendTrailers(server.stream, &h.Header)
	exchange(t, server, client)
	got := &client.response
	if want := "date: today\r\ncontent-type: text/plain; charset=utf-8\r\nx-padded: a\r\ntrailer: X-Sum\r\n\r\n"; got.Status != 418 ||
		string(got.Raw) != want || string(got.Get(&got.Trailers, fields.Other, "X-Sum")) != "1" {
		t.Fatalf("got %d %q, %v", got.Status, got.Raw, client.fault)
	}
	if n := len(client.Streams()) + len(server.Streams()); n > 0 {
		t.Fatalf("%d streams are left", n)
	}
}

// headersFrame is a frame that ends stream 1, with fields given as "name=value".
func headersFrame(all ...string) []byte {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	for _, f := range all {
		name, value, _ := strings.Cut(f, "=")
		_ = encoder.WriteField(hpack.HeaderField{Name: name, Value: value})
	}
	return append(appendFrameHeader(nil, block.Len(), frameHeaders, flagEndHeaders|flagEndStream, 1), block.Bytes()...)
}

func TestAmbiguousRequestsAreMalformed(t *testing.T) {
	const line = ":method=GET|:scheme=http|:path=/|:authority=h"
	for text, valid := range map[string]bool{
		line: true, line + "|host=H|te=trailers|a=\t": true, line + "|host=H|te=trailers|a=b\tc|d=|content-length=0": true,
		":method=GET|:scheme=http|:path=/|host=h": true, ":method=OPTIONS|:scheme=http|:path=*|host=h": true, ":method=CONNECT|:authority=h:1": true,
		line + "|a=b\r\nc: d": false, line + "|a=b\x00": false, line + "|a= b": true, line + "|a= b\n": false, line + "|A=b": false, line + "|a:b=c": false,
		line + "|a b=c": false, line + "|=a": false, line + "|transfer-encoding=chunked": false, line + "|connection=close": false,
		line + "|te=gzip": false, line + "|host=other": false, line + "|host=h|host=h": false, line + "|content-length=1": false,
		line + "|content-length=+0": false, line + "|content-length=0|content-length=0": false, line + "|content-type=a|content-type=b": false,
		line + "|:path=/": false, line + "|:status=200": false, line + "|:protocol=websocket": false, "a=b|" + line: false,
		":method=GET /x|:scheme=http|:path=/|host=h": false, ":method=GET|:scheme=http|:path=/ HTTP/1.1|host=h": false,
		":method=GET|:scheme=http|:path=http://o/|host=h": false, ":method=GET|:scheme=http://o/|:path=/|host=h": false,
		":method=GET|:scheme=http|:path=/|:authority=u@h": false, ":method=GET|:scheme=http|:path=/|:authority=": false,
		":method=GET|:scheme=http|:path=/": false, ":method=GET|:scheme=http|:path=*|host=h": false,
		":method=CONNECT|:scheme=http|:path=/|:authority=h": false, ":method=GET|:path=/|host=h": false,
	} {
		_, server := connect(t)
		err := server.take(headersFrame(strings.Split(text, "|")...))
		if _, malformed := server.fault.(*StreamError); err != nil || malformed == valid {
			t.Errorf("%q: got %v, %v", text, server.fault, err)
		}
	}
}

func TestUnvettedRequestsMayNameAnyHost(t *testing.T) {
	for host, valid := range map[string]bool{
		"": true, "|:authority=": true, "|:authority=/run/a.sock": true, "|:authority=::1": true,
		"|:authority=u@h": false, "|:authority=a\r\nb": false, "|:authority=a|host=b": false,
	} {
		_, server := connect(t)
		server.Unvetted = true
		err := server.take(headersFrame(strings.Split(":method=GET|:scheme=http|:path=/"+host, "|")...))
		if err != nil || (server.fault == nil) != valid {
			t.Errorf("%q: got %v, %v", host, server.fault, err)
		}
	}
}

func TestMalformedResponsesResetTheirStream(t *testing.T) {
	for _, text := range []string{"a=b", ":status=20", ":status=101", ":status=103", ":status=200|:path=/", ":status=200|content-length=1"} {
		client, _ := connect(t)
		var s Stream
		client.SendRequest(&s, parsedRequest(t, "GET / HTTP/1.1\r\nHost: h\r\n\r\n"), "http", false)
		if err := client.take(headersFrame(strings.Split(text, "|")...)); err != nil || client.fault == nil || !s.Closed() {
			t.Errorf("%q: got %v, %v", text, client.fault, err)
		}
	}
}

func TestAllowanceComesBackWithTime(t *testing.T) {
	client, server := connect(t)
	for range creditPerSecond / lightCost {
		client.Ping([8]byte{})
	}
	for second := range int64(100) {
		server.SetTime(second)
		if err := server.take(client.Out); err != nil {
			t.Fatal(err)
		}
	}
	if err := server.take(bytes.Repeat(client.Out, fullAllowance/creditPerSecond)); err != nil || !server.Flooded() {
		t.Fatal(err, server.Flooded())
	}
	if err := server.take(bytes.Repeat(client.Out, 1+drainAllowance/creditPerSecond)); err != errFlood {
		t.Fatal(err)
	}
}

func TestDataThatCrossesAResetIsNoFlood(t *testing.T) {
	client, server := connect(t)
	client.SendRequest(new(Stream), parsedRequest(t, "POST / HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n"), "http", false)
	exchange(t, client, server)
	server.Reset(server.stream, NoError)
	frame := append([]byte("\x00\x04\x00\x00\x00\x00\x00\x00\x01"), make([]byte, 1<<10)...)
	for range 2 * fullAllowance {
		if err := server.take(frame); err != nil {
			t.Fatal(err)
		}
	}
}

func FuzzFrame(f *testing.F) {
	f.Add(headersFrame(":method=GET"))
	f.Add([]byte("\x00\x00\x08\x01\x2c\x00\x00\x00\x01\x01\x00\x00\x00\x01\x00\x82\x00"))
	f.Add([]byte("\x00\x00\x03\x00\x08\x00\x00\x00\x01\x01a\x00"))
	f.Fuzz(checkFrame)
}

func checkFrame(t *testing.T, in []byte) {
	var got frame
	n, err := got.parse(in)
	if n == 0 && err == nil || got.typ > frameHeaders || got.size > MaxPayload {
		return
	}
	theirs, theirErr := xhttp2.NewFramer(io.Discard, bytes.NewReader(in)).ReadFrame()
	var want []byte
	switch f := theirs.(type) {
	case *xhttp2.DataFrame:
		want = f.Data()
	case *xhttp2.HeadersFrame:
		want = f.HeaderBlockFragment()
	}
	if (err == nil) != (theirErr == nil) || err == nil && !bytes.Equal(got.payload, want) {
		t.Fatalf("%x: got %x, %v; want %x, %v", in, got.payload, err, want, theirErr)
	}
}

func FuzzConn(f *testing.F) {
	f.Add(headersFrame(":method=GET", ":scheme=http", ":path=/", "host=h"))
	f.Add(headersFrame(":status=200"))
	f.Fuzz(checkConn)
}

// checkConn gives in to both ends, each of which must stay within its limits and send only valid frames.
func checkConn(t *testing.T, in []byte) {
	client, server := connect(t)
	client.SendRequest(new(Stream), new(fields.RequestHeader), "http", false)
	for _, e := range []*end{client, server} {
		if err := e.take(in); err != e.failure || len(e.Streams()) > testSettings.MaxStreams {
			t.Fatalf("%x: %v, with %d streams", in, err, len(e.Streams()))
		}
		for framer := xhttp2.NewFramer(nil, bytes.NewReader(e.Out)); ; {
			if _, err := framer.ReadFrame(); err == io.EOF {
				break
			} else if err != nil {
				t.Fatalf("%x: sent %x: %v", in, e.Out, err)
			}
		}
	}
}

func TestRandomFramesDoNoHarm(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 5000 {
		in := headersFrame(":method=GET", ":scheme=http", ":path=/", "host=h")
		in[4] = flagEndHeaders
		for range 4 {
			start, size := len(in), []int{0, 4, 5, 6, 8}[random.IntN(5)]
			in = appendFrameHeader(in, size, frameType(random.IntN(11)), byte(random.Uint32()&random.Uint32()), random.Uint32N(4))
			for range size {
				in = append(in, []byte{0, 0, 1, 4, 0x88}[random.IntN(5)])
			}
			checkFrame(t, in[start:])
		}
		checkConn(t, in)
	}
}
