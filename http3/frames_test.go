package http3

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/quicvarint"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/exchange"
)

func echo(ctx *brisk.RequestCtx) {
	fmt.Fprintf(ctx, "%s%s", ctx.PostBody(), ctx.Request.Header.PeekTrailer("X-Sum"))
}

func TestRequestStreams(t *testing.T) {
	t.Parallel()
	s := start(t, &brisk.Server{Handler: echo, MaxHeaderBytes: 8 << 10})
	post := request("POST", "/")
	for name, c := range map[string]struct{ frames, want string }{
		"unknown frames":       {frame(0x21, "x") + post + frame(0x40, "") + data("a") + data("") + data("b") + frame(0x21, "y"), "200 ab"},
		"trailers":             {request("POST", "/", "trailer: x-sum") + data("a") + headers("x-sum: 1"), "200 a1"},
		"short body":           {request("POST", "/", "content-length: 2") + data("a"), "400 Bad request: the body differs from content-length"},
		"long body":            {request("POST", "/", "content-length: 1") + data("a") + data("b"), "400 Bad request: the body differs from content-length"},
		"body of length zero":  {request("POST", "/", "content-length: 0") + data("a"), "400 Bad request: the body differs from content-length"},
		"no body":              {request("POST", "/", "content-length: 1"), "400 Bad request: the body differs from content-length"},
		"capital letter":       {request("GET", "/", "Name: a"), "400 Bad request: invalid header name"},
		"hop-by-hop field":     {request("GET", "/", "transfer-encoding: chunked"), "400 Bad request: connection-specific header"},
		"extended CONNECT":     {request("CONNECT", "/", ":protocol: websocket"), "400 Bad request: missing or misplaced pseudo-header"},
		"pseudo-header trails": {post + data("a") + headers(":path: /"), "400 Bad request: pseudo-header among the trailers"},
		"large header":         {request("GET", "/", "x: "+strings.Repeat("a", 100<<10)), "431 Request header too large"},
		"expanding header":     {request("GET", "/", slices.Repeat([]string{"accept: */*"}, 4000)...), "431 Request header too large"},
		"nothing":              {"", "stream 0x10d"},
		"data first":           {data("a"), "connection 0x105"},
		"settings":             {post + frame(4, ""), "connection 0x105"},
		"frame of HTTP/2":      {post + frame(8, ""), "connection 0x105"},
		"data after trailers":  {post + headers("x-sum: 1") + data("a"), "connection 0x105"},
		"cut frame":            {post + data("abc")[:3], "connection 0x106"},
		"dynamic table":        {frame(1, "\x02\x00\x80"), "connection 0x200"},
	} {
		p := s.dial()
		got := p.ask(c.frames)
		if strings.HasPrefix(c.want, "connection") {
			got = p.end()
		} else {
			equal(t, "the request after "+name, p.ask(post+data("next")), "200 next")
		}
		equal(t, name, got, c.want)
	}
}

func TestUnidirectionalStreams(t *testing.T) {
	t.Parallel()
	s := start(t, &brisk.Server{Handler: echo})
	control := "\x00" + frame(4, "\x21\x01")
	for name, c := range map[string]struct {
		streams []string
		want    string
	}{
		"no settings":       {[]string{"\x00" + frame(7, "\x00")}, "connection 0x10a"},
		"settings twice":    {[]string{control + frame(4, "")}, "connection 0x105"},
		"setting of HTTP/2": {[]string{"\x00" + frame(4, "\x02\x01")}, "connection 0x109"},
		"large settings":    {[]string{"\x00\x04\x7f\xff"}, "connection 0x107"},
		"two of a type":     {[]string{control, control}, "connection 0x103"},
		"push":              {[]string{"\x01"}, "connection 0x103"},
		"dynamic table":     {[]string{"\x02\x3f\x01"}, "connection 0x201"},
		"closed":            {[]string{control + "."}, "connection 0x104"},
		"healthy":           {append(slices.Repeat([]string{"\x21."}, 40), control+frame(0x21, "x")+frame(0xd, "\x01"), "\x02\x20", "\x03\x44"), ""},
	} {
		p := s.dial()
		for _, text := range c.streams {
			stream, err := p.OpenUniStreamSync(t.Context())
			must(t, err)
			text, ends := strings.CutSuffix(text, ".")
			if io.WriteString(stream, text); ends {
				stream.Close()
			}
		}
		if c.want == "" {
			equal(t, name, p.ask(request("POST", "/")+data("ok")), "200 ok")
		} else {
			equal(t, name, p.end(), c.want)
		}
	}
}

func TestCancelledRequestsCountUntilTheirHandlersReturn(t *testing.T) {
	t.Parallel()
	var running atomic.Int64
	causes, release := make(chan error, 129), make(chan struct{})
	p := start(t, &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
		if running.Add(1) <= 128 {
			<-ctx.Context().Done()
			causes <- context.Cause(ctx.Context())
			<-release
		}
	}}).dial()
	var streams []*quic.Stream
	for range 128 {
		streams = append(streams, p.open(request("GET", "/")))
		streams[len(streams)-1].Close()
	}
	eventually(t, "all run", func() bool { return running.Load() == 128 })
	for _, stream := range streams {
		stream.CancelRead(0x10c)
	}
	for range streams {
		equal(t, "cause", receive(t, causes), exchange.ErrPeerLeft)
	}
	_, err := p.OpenStream()
	close(release)
	equal(t, "a further stream is refused", err != nil, true)
	equal(t, "afterwards", p.ask(request("GET", "/")), "200 ")
}

func TestShutdownSendsGoAwayAndFinishesWhatItAccepted(t *testing.T) {
	t.Parallel()
	entered, release := make(chan struct{}), make(chan struct{})
	s := start(t, &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
		close(entered)
		<-release
		ctx.SetBodyString("late")
	}})
	p := s.dial()
	first := p.open(request("GET", "/"))
	first.Close()
	receive(t, entered)
	done := make(chan error, 1)
	go func() { done <- s.Shutdown() }()

	control, err := p.AcceptUniStream(t.Context())
	must(t, err)
	in := bufio.NewReader(control)
	in.Discard(1)
	for _, want := range []uint64{4, 7, 7} {
		kind, _ := quicvarint.Read(in)
		size, _ := quicvarint.Read(in)
		payload, _ := io.ReadAll(io.LimitReader(in, int64(size)))
		if equal(t, "frame", kind, want); len(payload) == 1 {
			equal(t, "first refused stream", payload[0], 4)
		}
	}
	equal(t, "a request after GOAWAY", p.ask(request("GET", "/")), "stream 0x10b")
	close(release)
	equal(t, "the request before it", answer(first), "200 late")
	p.CloseWithError(0x100, "")
	must(t, receive(t, done))
}

func TestReceiveWindowsCountAgainstTheBudget(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	s := start(t, &brisk.Server{MaxBufferedBytes: 256 << 10, StreamRequestBody: true, Handler: func(ctx *brisk.RequestCtx) {
		if ctx.IsPost() {
			<-release
		}
	}})
	p := s.dial()
	equal(t, "a whole request", p.ask(request("GET", "/")), "200 ")
	eventually(t, "an idle connection holds nothing", func() bool { return s.Stats().BufferedBytes == 0 })
	for i := range int64(4) {
		p.open(request("POST", "/") + data("unread"))
		eventually(t, "the window is counted", func() bool { return s.Stats().Requests == i+2 && s.Stats().BufferedBytes == (i+1)*64<<10 })
	}
	equal(t, "a further upload", answer(p.open(request("POST", "/"))), "503 The server is overloaded")
	equal(t, "a request without a body", p.ask(request("GET", "/")), "200 ")
	close(release)
	eventually(t, "the windows are released", func() bool { return s.Stats().BufferedBytes == 0 })
}

func TestConnectionsOverALimitAreToldWhy(t *testing.T) {
	t.Parallel()
	for _, server := range []*brisk.Server{{Concurrency: 1}, {MaxConnsPerIP: 1}} {
		server.Handler = func(ctx *brisk.RequestCtx) { fmt.Fprint(ctx, ctx.RemoteIP(), ctx.IsTLS()) }
		s := start(t, server)
		equal(t, "first", s.dial().ask(request("GET", "/")), "200 127.0.0.1 true")
		equal(t, "second", s.dial().end(), "connection 0x107")
		equal(t, "refused", s.Stats().RejectedConcurrency+s.Stats().RejectedPerIP, 1)
	}
}

func TestFailedHandshakeIsCounted(t *testing.T) {
	t.Parallel()
	s := start(t, &brisk.Server{Handler: echo})
	s.dial().ask(request("GET", "/"))
	_, err := quic.DialAddr(t.Context(), s.addr, &tls.Config{NextProtos: []string{"other"}}, nil)
	equal(t, "it fails", err != nil, true)
	eventually(t, "it is counted", func() bool { return s.Stats().RejectedHandshake == 1 })
}

// A gatedConn holds back what it receives until open is closed, so that its handshake cannot end.
type gatedConn struct {
	net.PacketConn
	open chan struct{}
}

func (c gatedConn) ReadFrom(p []byte) (int, net.Addr, error) {
	<-c.open
	return c.PacketConn.ReadFrom(p)
}

func TestEarlyDataIsOffUnlessAllowedAndThenOnlyForSafeMethods(t *testing.T) {
	t.Parallel()
	for _, options := range [][]Option{nil, {Allow0RTT()}} {
		seen := make(chan string, 4)
		s := start(t, &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
			seen <- fmt.Sprintf("%s %s %v", ctx.Method(), ctx.Request.Header.Peek("Early-Data"), ctx.TLSConnectionState().HandshakeComplete)
		}}, options...)
		config := clientTLS()
		config.NextProtos, config.ServerName, config.ClientSessionCache = []string{"h3"}, "127.0.0.1", tls.NewLRUClientSessionCache(1)
		dial := func(open chan struct{}) peer {
			socket, err := net.ListenPacket("udp4", "127.0.0.1:0")
			must(t, err)
			conn, err := quic.DialEarly(t.Context(), gatedConn{socket, open}, net.UDPAddrFromAddrPort(netip.MustParseAddrPort(s.addr)), config, &quic.Config{HandshakeIdleTimeout: patience})
			must(t, err)
			t.Cleanup(func() {
				conn.CloseWithError(0x100, "")
				socket.Close()
			})
			return peer{conn, t}
		}
		opened := make(chan struct{})
		close(opened)
		dial(opened).ask(request("GET", "/"))
		equal(t, "first request", receive(t, seen), "GET  true")
		eventually(t, "a ticket has come", func() bool { _, ok := config.ClientSessionCache.Get("127.0.0.1"); return ok })
		if options == nil {
			p := dial(opened)
			receive(t, p.HandshakeComplete())
			equal(t, "resumed", p.ConnectionState().TLS.DidResume, true)
			equal(t, "0-RTT", p.ConnectionState().Used0RTT, false)
			continue
		}
		gate := make(chan struct{})
		p := dial(gate)
		p.open(request("POST", "/")).Close()
		p.open(request("GET", "/")).Close()
		early := receive(t, seen)
		close(gate)
		equal(t, "before the handshake", early, "GET 1 false")
		equal(t, "after it", receive(t, seen), "POST  true")
	}
}
