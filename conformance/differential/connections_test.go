package differential

import (
	"fmt"
	"io"
	"log"
	"net"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/brisk/brisk"
)

// A connectedCtx is the part of both RequestCtx types that tells of the connection.
type connectedCtx interface {
	fmt.Stringer
	ID() uint64
	ConnID() uint64
	ConnRequestNum() uint64
	Time() time.Time
	ConnTime() time.Time
	Done() <-chan struct{}
	RemoteAddr() net.Addr
	SetRemoteAddr(net.Addr)
}

var variable = regexp.MustCompile(`#[0-9A-F]{8}|\d+\.\d{3} `)

func connectionFacts(ctx connectedCtx) string {
	before := ctx.RemoteAddr()
	ctx.SetRemoteAddr(&net.UnixAddr{Name: "set"})
	facts := fmt.Sprintln(ctx.ID()>>32 == ctx.ConnID(), uint32(ctx.ID()), ctx.ConnRequestNum(), before, ctx.RemoteAddr(),
		!ctx.Time().Before(ctx.ConnTime().Add(-time.Second)), time.Since(ctx.ConnTime()) < time.Hour, variable.ReplaceAllString(ctx.String(), ""))
	ctx.SetRemoteAddr(nil)
	select {
	case <-ctx.Done():
		return facts + "done"
	default:
		return facts + ctx.RemoteAddr().String()
	}
}

func sameOnBoth(t *testing.T, what, ours, peer string) {
	t.Helper()
	if ours != peer || ours == "" {
		t.Errorf("%s\n   brisk: %q\nfasthttp: %q", what, ours, peer)
	}
}

const getRequest = "GET /a?b HTTP/1.1\r\nHost: h\r\n\r\n"

func TestConnectionFactsMatch(t *testing.T) {
	var facts [2]string
	side := 0
	for i, s := range bothServers(nil, func(ctx any) { facts[side] += connectionFacts(ctx.(connectedCtx)) }) {
		side = i
		s.ServeConn(newScriptedConn(getRequest, getRequest))
	}
	sameOnBoth(t, "served", facts[0], facts[1])

	var ours brisk.RequestCtx
	var peer fasthttp.RequestCtx
	var logs [2]strings.Builder
	var ourRequest brisk.Request
	var peerRequest fasthttp.Request
	ourRequest.SetRequestURI("http://h/p")
	peerRequest.SetRequestURI("http://h/p")
	ours.Init(&ourRequest, nil, log.New(&logs[0], "", 0))
	peer.Init(&peerRequest, nil, log.New(&logs[1], "", 0))
	sameOnBoth(t, "Init", connectionFacts(&ours), connectionFacts(&peer))
	ours.Logger().Printf("a %d", 1)
	peer.Logger().Printf("a %d", 1)
	sameOnBoth(t, "Logger", variable.ReplaceAllString(logs[0].String(), ""), variable.ReplaceAllString(logs[1].String(), ""))
	ours.Init2(newScriptedConn(), nil, true)
	peer.Init2(newScriptedConn(), nil, true)
	sameOnBoth(t, "Init2", connectionFacts(&ours), connectionFacts(&peer))
}

func TestHijacksMatch(t *testing.T) {
	for _, silent := range []bool{false, true} {
		var wires [2]string
		for i, s := range bothServers(nil, func(ctx any) {
			ctx.(interface{ HijackSetNoResponse(bool) }).HijackSetNoResponse(silent)
			hijack := reflect.ValueOf(ctx).MethodByName("Hijack")
			hijack.Call([]reflect.Value{reflect.ValueOf(func(c net.Conn) { io.Copy(c, struct{ io.Reader }{c}) })})
		}) {
			conn := newScriptedConn(getRequest+"early", "late")
			s.ServeConn(conn)
			<-conn.closed
			wires[i] = withoutDate(conn.out.String())
		}
		sameOnBoth(t, fmt.Sprint("silent: ", silent), wires[0], wires[1])
	}
}

var statusLine = regexp.MustCompile(`HTTP/1\.1 \d+|Connection: close`)

// The texts of refusals are each library's own, so this compares their statuses, and that the connection ends.
func TestRefusalsMatch(t *testing.T) {
	const post = "POST / HTTP/1.1\r\nHost: h\r\n"
	for _, c := range []struct {
		request  string
		settings map[string]any
	}{
		{"GET\r\n\r\n", nil},
		{"GET / HTTP/1.1\r\n\r\n", nil},
		{"GET /a b HTTP/1.1\r\nHost: h\r\n\r\n", nil},
		{post + "Host: other\r\n\r\n", nil},
		{post + "Content-Length: x\r\n\r\n", nil},
		{post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", nil},
		{post + "Transfer-Encoding: chunked\r\n\r\nzz\r\n", nil},
		{post + "Transfer-Encoding: chunked\r\n\r\n0\r\nContent-Length: 1\r\n\r\n", nil},
		{post + "\r\n", map[string]any{"GetOnly": true}},
		{post + "X: " + longText + "\r\n\r\n", map[string]any{"ReadBufferSize": 128}},
	} {
		var wires [2]string
		for i, s := range bothServers(c.settings, func(any) {}) {
			conn := newScriptedConn(getRequest, c.request, getRequest)
			s.ServeConn(conn)
			wires[i] = fmt.Sprint(statusLine.FindAllString(conn.out.String(), -1))
		}
		sameOnBoth(t, c.request, wires[0], wires[1])
	}
}
