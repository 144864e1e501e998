package test

import (
	"bytes"
	"context"
	"io"
	"sync/atomic"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/websocket"
)

func (tr transport) acceptWebSockets(t *testing.T, opts *websocket.AcceptOptions, handler func(*websocket.Conn)) *site {
	return tr.handle(t, func(ctx *brisk.RequestCtx) {
		switch string(ctx.Path()) {
		case "/conn":
			ctx.Conn()
		case "/context":
			ctx.Context()
		}
		if err := websocket.Accept(ctx, opts, handler); err != nil {
			t.Error(err)
		}
	})
}

func (s *site) dialWebSocket(path string, opts websocket.DialOptions) *websocket.Conn {
	s.t.Helper()
	scheme := "ws"
	if s.transport.tls {
		scheme, opts.TLSConfig = "wss", clientTLS()
	}
	opts.ReadTimeout = patience
	opts.Dial = s.dialBeneathTLS
	c, err := websocket.Dial(s.t.Context(), scheme+"://example.test"+path, &opts)
	must(s.t, err)
	s.t.Cleanup(func() { c.CloseNow() })
	return c
}

func echoMessages(c *websocket.Conn) {
	for {
		kind, message, err := c.Read(c.Context())
		if err != nil || c.Write(c.Context(), kind, message) != nil {
			return
		}
	}
}

func expectEcho(t *testing.T, c *websocket.Conn, message []byte) {
	t.Helper()
	must(t, c.Write(t.Context(), websocket.MessageText, message))
	_, echo, err := c.Read(t.Context())
	must(t, err)
	equal(t, "the echo is the message", bytes.Equal(echo, message), true)
}

func expectCloseStatus(t *testing.T, c *websocket.Conn, want websocket.StatusCode) {
	t.Helper()
	if _, _, err := c.Read(t.Context()); websocket.CloseStatus(err) != want {
		t.Fatalf("got %v, want the status %d", err, want)
	}
}

func TestWebSocketEchoes(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		s := tr.acceptWebSockets(t, &websocket.AcceptOptions{CompressionMode: websocket.CompressionContextTakeover}, echoMessages)
		for mode, path := range []string{"/", "/conn", "/context"} {
			c := s.dialWebSocket(path, websocket.DialOptions{CompressionMode: websocket.CompressionMode(mode)})
			for _, count := range []int{0, 20, 20_000, 1} {
				expectEcho(t, c, bytes.Repeat([]byte("grüße "), count))
			}
			must(t, c.Close(t.Context(), 4000, "done"))
			expectCloseStatus(t, c, 4000)
		}
	})
}

func TestWebSocketFramesMayFollowTheHandshakeAtOnce(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		p := tr.acceptWebSockets(t, nil, echoMessages).dial()
		p.send(get("/", "Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==") +
			"\x81\x82\x00\x00\x00\x00hi\x88\x80\x00\x00\x00\x00")
		equal(t, "status", p.header("GET").StatusCode, 101)
		frames, err := io.ReadAll(p.in)
		must(t, err)
		equal(t, "frames", string(frames), "\x81\x02hi\x88\x00")
	})
}

func TestWebSocketPeerLearnsThatItsMessageIsTooBig(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		c := tr.acceptWebSockets(t, &websocket.AcceptOptions{MaxMessageSize: 100}, echoMessages).dialWebSocket("/", websocket.DialOptions{})
		must(t, c.Write(t.Context(), websocket.MessageBinary, make([]byte, 10_000)))
		expectCloseStatus(t, c, websocket.StatusMessageTooBig)
	})
}

func TestWebSocketHandlerPanicIsLogged(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		s := tr.acceptWebSockets(t, nil, func(*websocket.Conn) { panic("on purpose") })
		expectCloseStatus(t, s.dialWebSocket("/", websocket.DialOptions{}), websocket.StatusInternalError)
		s.log.await(t, "on purpose")
	})
}

func TestShutdownTellsWebSocketsAndWaitsForTheirHandlers(t *testing.T) {
	inTurn(t, overHTTP1, func(t *testing.T, tr transport) {
		defer noLeaks(t)()
		var returned atomic.Bool
		s := tr.acceptWebSockets(t, nil, func(c *websocket.Conn) {
			echoMessages(c)
			returned.Store(true)
		})
		c := s.dialWebSocket("/", websocket.DialOptions{})
		c.CloseRead(context.Background())
		must(t, s.Shutdown())
		equal(t, "the handler has returned", returned.Load(), true)
		receive(t, c.Context().Done())
		expectCloseStatus(t, c, websocket.StatusGoingAway)
	})
}

func TestShutdownClosesWebSocketsAtItsDeadline(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		accepted, stuck := make(chan *websocket.Conn), make(chan struct{})
		defer close(stuck)
		s := tr.acceptWebSockets(t, nil, func(c *websocket.Conn) {
			accepted <- c
			<-stuck
		})
		client, c := s.dialWebSocket("/", websocket.DialOptions{}), receive(t, accepted)
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		result := make(chan error)
		go func() { result <- s.ShutdownWithContext(ctx) }()
		expectCloseStatus(t, client, websocket.StatusGoingAway)
		cancel()
		equal(t, "Shutdown", receive(t, result), context.Canceled)
		equal(t, "the connection's context", c.Context().Err(), context.Canceled)
	})
}

func TestWebSocketOverHTTP2IsRefusedClearly(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		const why = "over HTTP/2 a WebSocket needs Server.HTTP2WebSockets, and a client that uses extended CONNECT"
		refusal := make(chan error, 1)
		tr.handle(t, func(ctx *brisk.RequestCtx) { refusal <- websocket.Accept(ctx, nil, echoMessages) }).ask(get("/")).is(400, why)
		equal(t, "error", receive(t, refusal).Error(), "brisk: "+why)
	})
}
