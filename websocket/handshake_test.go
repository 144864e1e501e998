package websocket

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/brisk/brisk"
)

// goodRequest has the key of RFC 6455, 1.3.
const goodRequest = "GET / HTTP/1.1\r\nHost: a.test\r\nConnection: keep-alive, Upgrade\r\nUpgrade: WebSocket\r\n" +
	"sec-websocket-version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"

func requestCtx(t *testing.T, request string) *brisk.RequestCtx {
	ctx := new(brisk.RequestCtx)
	must(t, ctx.Request.Header.Read(bufio.NewReader(strings.NewReader(request+"\r\n"))))
	return ctx
}

func ignore(*Conn) {}

func TestAcceptAnswers(t *testing.T) {
	ctx := requestCtx(t, goodRequest+"Origin: https://A.test\r\nSec-WebSocket-Protocol: c, b\r\nSec-WebSocket-Protocol: a\r\n")
	h := &ctx.Response.Header
	h.Set("X-Mine", "kept")
	h.Set(extensionsField, "stale")
	h.SetConnectionClose()
	must(t, Accept(ctx, &AcceptOptions{Subprotocols: []string{"z", "a", "b"}}, ignore))
	equal(t, "status", h.StatusCode(), 101)
	equal(t, "hijacked", ctx.Hijacked(), true)
	for name, want := range map[string]string{
		acceptField: "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=", protocolField: "a", extensionsField: "", "X-Mine": "kept", "Connection": "Upgrade",
	} {
		equal(t, name, list(h, name), want)
	}
}

func TestAcceptRefuses(t *testing.T) {
	changed := func(old, replacement string) string { return strings.Replace(goodRequest, old, replacement, 1) }
	for request, want := range map[string]struct {
		status int
		err    error
	}{
		changed("GET", "POST"):         {405, errMethod},
		changed("1.1", "1.0"):          {400, errOldHTTP},
		changed("WebSocket", "h2c"):    {400, errNoUpgrade},
		changed("keep-alive", "close"): {400, errNoUpgrade},
		changed("13", "8"):             {426, errVersion},
		changed("dGhl", ""):            {400, errKey},
		goodRequest + keyField + ": dGhlIHNhbXBsZSBub25jZQ==\r\n":          {400, errKey},
		goodRequest + "Content-Length: 1\r\n":                              {400, errBody},
		goodRequest + "Transfer-Encoding: chunked\r\n":                     {400, errBody},
		goodRequest + protocolField + ": a b\r\n":                          {400, errProtocols},
		goodRequest + extensionsField + ": a;=\r\n":                        {400, errExtensionSyntax},
		goodRequest + "origin: http://b.test\r\n":                          {403, errOrigin},
		goodRequest + "Origin: http://a.test:81\r\n":                       {403, errOrigin},
		goodRequest + "Origin: http://a.test.b.test\r\n":                   {403, errOrigin},
		goodRequest + "Origin: null\r\n":                                   {403, errOrigin},
		goodRequest + "Origin: \r\n":                                       {403, errOrigin},
		goodRequest + "Origin: http://a.test\r\nOrigin: http://b.test\r\n": {403, errOrigin},
	} {
		ctx := requestCtx(t, request)
		err := Accept(ctx, &AcceptOptions{CompressionMode: CompressionContextTakeover}, ignore)
		if err != want.err || ctx.Response.StatusCode() != want.status || ctx.Hijacked() {
			t.Errorf("%q: got %d and %v, want %v", request, ctx.Response.StatusCode(), err, want)
		}
	}

	ctx := requestCtx(t, goodRequest)
	ctx.Request.Header.SetProtocol("HTTP/2.0")
	is(t, Accept(ctx, nil, ignore), errHTTP2)
	is(t, Accept(requestCtx(t, goodRequest), &AcceptOptions{CheckOrigin: func(*brisk.RequestCtx) bool { return false }}, ignore), errOrigin)
	for _, opts := range []AcceptOptions{{Subprotocols: []string{"a", "a"}}, {Subprotocols: []string{"a\r\nb"}}, {CompressionMode: 3}} {
		ctx := requestCtx(t, goodRequest)
		equal(t, "bad options give a 500", Accept(ctx, &opts, ignore) != nil && ctx.Response.StatusCode() == 500, true)
	}
}

func TestOffersAreAnswered(t *testing.T) {
	const d = deflateName
	for offered, want := range map[string]string{
		"":                                                  "",
		"other; a=1":                                        "",
		d + "; client_max_window_bits":                      d,
		d + `; server_max_window_bits="1\0"`:                d + "; server_max_window_bits=10",
		d + "; server_max_window_bits":                      "",
		d + "; server_max_window_bits=08":                   "",
		d + "; client_max_window_bits=16":                   "",
		d + "; unknown, " + d + ";" + clientNoTakeover:      d + "; " + clientNoTakeover,
		d + ";" + serverNoTakeover + ";" + serverNoTakeover: "",
	} {
		_, answer, err := answerOffers(offered, CompressionContextTakeover)
		must(t, err)
		equal(t, offered, answer, want)
	}
}

const goodAnswer = "HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: upgrade\r\nSec-WebSocket-Accept: PROOF\r\n"

// dialCanned dials a server that sends answer, and returns the address and request that it saw.
func dialCanned(u string, opts DialOptions, answer string) (c *Conn, addr string, request *http.Request, err error) {
	seen := make(chan *http.Request, 1)
	opts.Dial = func(dialed string) (net.Conn, error) {
		near, far := pipe()
		addr = dialed
		go func() {
			request, _ := http.ReadRequest(bufio.NewReader(far))
			seen <- request
			io.WriteString(far, strings.Replace(answer, "PROOF", proofOf(request.Header.Get(keyField)), 1))
		}()
		return near, nil
	}
	if c, err = Dial(background, u, &opts); addr != "" {
		request = <-seen
	}
	return c, addr, request, err
}

func TestDialSendsWhatItWasGiven(t *testing.T) {
	var extra brisk.RequestHeader
	extra.SetHost("other.test")
	extra.SetCookie("a", "b")
	extra.Set("X-Note", "one\r\nX-Smuggled: two")
	c, addr, request, err := dialCanned("ws://u:p@a.test/a/../%2f?q=a b", DialOptions{Header: &extra, Subprotocols: []string{"a", "b"}},
		"HTTP/1.1 103 Hints\r\n\r\n"+goodAnswer+protocolField+": b\r\nX-Long: "+strings.Repeat("a", 9000)+"\r\n\r\n\x81\x05early")
	must(t, err)
	defer c.CloseNow()
	equal(t, "address", addr, "a.test:80")
	equal(t, "target", request.Host+request.RequestURI, "other.test/a/../%2f?q=a%20b")
	for name, want := range map[string]string{"Authorization": "Basic dTpw", "Cookie": "a=b", "X-Smuggled": "", protocolField: "a, b"} {
		equal(t, name, request.Header.Get(name), want)
	}
	equal(t, "subprotocol", c.Subprotocol(), "b")
	expectMessage(t, c, "early")
}

func TestDialRefuses(t *testing.T) {
	var reserved brisk.RequestHeader
	var response brisk.Response
	reserved.Set(keyField, "mine")
	compressing := DialOptions{CompressionMode: CompressionContextTakeover}
	for _, test := range []struct {
		url, answer, want string
		opts              DialOptions
	}{
		{url: "ftp://a.test", want: "scheme"},
		{url: "ws://a.test/#", want: "fragment"},
		{url: "ws://u:secret@a.test:port", want: "bad WebSocket URL"},
		{opts: DialOptions{Header: &reserved}, want: "may not have"},
		{answer: "HTTP/1.1 302 Found\r\nLocation: /b\r\n", opts: DialOptions{Response: &response}, want: "status 302"},
		{answer: strings.Repeat("HTTP/1.1 100 Continue\r\n\r\n", maxInterim+1), want: "interim"},
		{answer: strings.Replace(goodAnswer, "PROOF", "a", 1), want: "Accept is wrong"},
		{answer: strings.Replace(goodAnswer, "websocket", "h2c", 1), want: "something other"},
		{answer: goodAnswer, opts: DialOptions{ReadBufferSize: 64}, want: "cannot read"},
		{answer: goodAnswer + protocolField + ": a\r\n", want: "not offered"},
		{answer: goodAnswer + extensionsField + ": permessage-deflate\r\n", want: "not offered"},
		{answer: goodAnswer + extensionsField + ": permessage-deflate; client_max_window_bits\r\n", opts: compressing, want: "not offered"},
	} {
		_, _, _, err := dialCanned(cmp.Or(test.url, "ws://a.test"), test.opts, test.answer+"\r\n")
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want an error with %q", err, test.want)
		}
	}
	equal(t, "Location", string(response.Header.Peek("Location")), "/b")
}

func TestDialGivesUpOnASilentServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		takes(t, dialTimeout, dialTimeout, func() {
			_, _, _, err := dialCanned("ws://a.test", DialOptions{}, "")
			is(t, err, context.DeadlineExceeded)
		})
	})
}
