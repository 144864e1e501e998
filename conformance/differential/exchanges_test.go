package differential

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/brisk/brisk"
)

var (
	servedBody = oneOf("\r\n", "\r\n", "Content-Length: 0\r\n\r\n", "Content-Length: 5\r\n\r\nhello",
		"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 9\r\n\r\na=1&b=x+y",
		"Expect: 100-continue\r\nContent-Length: 5\r\n\r\nhello",
		fmt.Sprintf("Content-Type: multipart/form-data; boundary=b\r\nContent-Length: %d\r\n\r\n%s", len(smallForm), smallForm))
	servedFields = upTo(2, oneOf("User-Agent: test\r\n", "referer: /r\r\n", "Cookie: a=1; b=2\r\n", "x-a: 1\r\n",
		"If-Modified-Since: Sun, 13 Sep 2020 12:26:40 GMT\r\n", "Range: bytes=1-3\r\n"))
	servedLine    = joined(oneOf("GET", "GET", "HEAD", "POST", "POST", "PUT", "DELETE", "OPTIONS", "PATCH", "QUERY"), oneOf(" / ", " /a//b/../c%20d?a=q&c ", " http://Other/p "))
	servedRequest = either(
		joined(servedLine, oneOf("HTTP/1.1\r\nHost: H\r\n"), servedFields, servedBody),
		joined(servedLine, oneOf("HTTP/1.1\r\nHost: h:8\r\n"), oneOf("", "Connection: close\r\n", "Connection: keep-alive\r\n"), servedBody),
		joined(servedLine, oneOf("HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n"), oneOf("0\r\n\r\n", "2\r\nhe\r\n3;x=y\r\nllo\r\n0\r\n\r\n")),
		joined(servedLine, oneOf("HTTP/1.0\r\n"), oneOf("", "Connection: keep-alive\r\n"), oneOf("\r\n", "Content-Length: 1\r\n\r\nx")))

	serverFlags = []string{
		"DisableKeepalive", "ReduceMemoryUsage", "NoDefaultDate", "NoDefaultContentType",
		"DisableHeaderNamesNormalizing", "DisablePreParseMultipartForm", "StreamRequestBody",
	}
)

const ownTest = "its result is no constant; see TestConnectionFactsMatch"

var ctxSubject = &subject{
	ours: (*brisk.RequestCtx)(nil), peer: (*fasthttp.RequestCtx)(nil),
	text: map[string][]source{
		"": {oneOf("", "x", "hello", longText)}, "Form": {oneOf("a", "b", "f", "none")}, "SendFile": {oneOf("doc.go", "./doc.go", "missing")},
		"Redirect":       {oneOf("/to", "to?x=1#y", "../up", "//other/", "https://other/a b", "?q", "mailto:a@b", "")},
		"SetContentType": {bodyType}, "Success": {bodyType, oneOf("", "hello")},
		"SetUserValue": {userKey}, "UserValue": {userKey}, "RemoveUserValue": {userKey}, "Value": {userKey},
	},
	numbers: map[string][]int{"": {200, 201, 204, 301, 303, 304, 307, 404, 500}, "SetBodyStream": {-1}, "MultipartForm": {0, 10, 1000}},
	parts: map[string]*subject{
		"Response": {peer: (*struct{})(nil), parts: map[string]*subject{"Header": narrowed((*fasthttp.ResponseHeader)(nil),
			map[string][]source{"": {oneOf("Link", "x-b", "Set-Cookie"), oneOf("a=1", "b")}}, "Set", "Add", "Peek")}},
	},
	skip: map[string]string{
		"ConnID": ownTest, "ID": ownTest, "ConnTime": ownTest, "Time": ownTest, "String": ownTest, "Logger": ownTest,
		"Done": ownTest, "Init": ownTest, "Init2": ownTest, "Hijack": ownTest, "SetRemoteAddr": ownTest,
	},
}

// A scriptedConn gives its input, a piece at each read, and keeps what is written.
type scriptedConn struct {
	net.Conn
	in     io.Reader
	out    bytes.Buffer
	closed chan struct{}
}

func newScriptedConn(pieces ...string) *scriptedConn {
	var readers []io.Reader
	for _, piece := range pieces {
		readers = append(readers, strings.NewReader(piece))
	}
	return &scriptedConn{in: io.MultiReader(readers...), closed: make(chan struct{}, 4)}
}

func (c *scriptedConn) Read(p []byte) (int, error)       { return c.in.Read(p) }
func (c *scriptedConn) Write(p []byte) (int, error)      { return c.out.Write(p) }
func (c *scriptedConn) Close() error                     { c.closed <- struct{}{}; return nil }
func (c *scriptedConn) SetDeadline(time.Time) error      { return nil }
func (c *scriptedConn) SetReadDeadline(time.Time) error  { return nil }
func (c *scriptedConn) SetWriteDeadline(time.Time) error { return nil }
func (c *scriptedConn) LocalAddr() net.Addr              { return &net.TCPAddr{IP: net.IP{192, 0, 2, 1}, Port: 80} }
func (c *scriptedConn) RemoteAddr() net.Addr {
	return &net.TCPAddr{IP: net.IP{192, 0, 2, 2}, Port: 1234}
}

type server interface{ ServeConn(net.Conn) error }

// bothServers returns brisk's server and fasthttp's, with the same settings and the same handler.
func bothServers(settings map[string]any, handler func(ctx any)) [2]server {
	quiet := log.New(io.Discard, "", 0)
	servers := [2]server{
		&brisk.Server{Name: "s", Logger: quiet, Handler: func(ctx *brisk.RequestCtx) { handler(ctx) }},
		&fasthttp.Server{Name: "s", Logger: quiet, Handler: func(ctx *fasthttp.RequestCtx) { handler(ctx) }},
	}
	for _, s := range servers {
		for name, value := range settings {
			reflect.ValueOf(s).Elem().FieldByName(name).Set(reflect.ValueOf(value))
		}
	}
	return servers
}

// A conversation is the requests of one connection, and what the handler does for each.
type conversation struct {
	settings map[string]any
	requests []string
	steps    []step
}

// run returns the calls, and for each library their outcomes followed by the bytes on the wire.
func (c conversation) run() (calls []string, outcomes [2][]string) {
	side := 0
	for i, s := range bothServers(c.settings, func(ctx any) {
		calls = calls[:0]
		for _, st := range c.steps {
			call, outcome := ctxSubject.apply(reflect.ValueOf(ctx), st, 0)
			calls, outcomes[side] = append(calls, call), append(outcomes[side], call+" = "+outcome)
		}
	}) {
		side = i
		conn := newScriptedConn(c.requests...)
		s.ServeConn(conn)
		outcomes[i] = append(outcomes[i], fmt.Sprintf("wire %q", withoutDate(conn.out.String())))
	}
	return calls, outcomes
}

// difference returns a report, or "" with whether all agreed without an excuse.
func (c conversation) difference() (report string, agreed bool) {
	calls, outcomes := c.run()
	for i, ours := range outcomes[0] {
		if peer := outcomes[1][min(i, len(outcomes[1])-1)]; ours != peer {
			story := append([]string{fmt.Sprint(c.settings), fmt.Sprintf("%q", c.requests)}, calls...)
			if excused(exchangeDifferences, story, ours, peer) {
				return "", false
			}
			return fmt.Sprintf("%s\n   brisk: %.700s\nfasthttp: %.700s", strings.Join(story, "\n\t"), ours, peer), false
		}
	}
	return "", true
}

// shrink drops the steps, requests and settings that the difference does not need.
func (c conversation) shrink(report string) (conversation, string) {
	try := func(smaller conversation) {
		if shorter, _ := smaller.difference(); shorter != "" {
			c, report = smaller, shorter
		}
	}
	for i := len(c.steps) - 1; i >= 0; i-- {
		try(conversation{c.settings, c.requests, slices.Delete(slices.Clone(c.steps), i, i+1)})
	}
	for i := len(c.requests) - 1; i >= 0 && len(c.requests) > 1; i-- {
		try(conversation{c.settings, slices.Delete(slices.Clone(c.requests), i, i+1), c.steps})
	}
	try(conversation{nil, c.requests, c.steps})
	return c, report
}

func TestExchangesMatch(t *testing.T) {
	r := rand.New(rand.NewPCG(*seed, 0))
	menu, reached, reported, whole := ctxSubject.menu(), map[string]bool{}, map[string]bool{}, 0
	total := 4000 * *scale
	for range total {
		c := conversation{settings: map[string]any{}, steps: pickSteps(r, menu, r.IntN(6))}
		if r.IntN(2) == 0 {
			c.settings[pick(r, serverFlags)] = true
		} else if r.IntN(8) == 0 {
			c.settings["MaxRequestsPerConn"] = 2
		}
		for range 1 + r.IntN(3) {
			c.requests = append(c.requests, servedRequest(r))
		}
		if report, agreed := c.difference(); agreed {
			whole++
			for _, st := range c.steps {
				reached[st.path] = true
			}
		} else if report != "" {
			c, report = c.shrink(report)
			kind := fmt.Sprint(c.settings)
			for _, st := range c.steps {
				kind += st.path
			}
			if !reported[kind] && len(reported) < 20 {
				reported[kind] = true
				t.Error(report)
			}
		}
	}
	if t.Logf("%d of %d conversations needed no excuse", whole, total); whole < total/2 {
		t.Error("the excuses cover too much")
	}
	for _, name := range methodNames(ctxSubject.peer) {
		if !reached[name] && ctxSubject.skip[name] == "" {
			t.Errorf("RequestCtx.%s never gave the same result on both", name)
		}
	}
}
