package test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/hub"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/sse"
	"github.com/brisk/brisk/websocket"
)

var upgradeRequest = get("/", "Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==")

func (tr transport) serveWebSockets(t *testing.T, opts *websocket.AcceptOptions, events websocket.Events) *site {
	return tr.handle(t, func(ctx *brisk.RequestCtx) {
		switch string(ctx.Path()) {
		case "/conn":
			ctx.Conn()
		case "/context":
			ctx.Context()
		}
		if err := websocket.Serve(ctx, opts, events); err != nil {
			t.Error(err)
		}
	})
}

func echoMessage(c *websocket.Conn, kind websocket.MessageType, p []byte) {
	_ = c.Write(context.Background(), kind, p) // the peer misses the echo
}

// closings returns an OnClose, and what gets its errors.
func closings() (func(*websocket.Conn, error), chan error) {
	closed := make(chan error, 8)
	return func(_ *websocket.Conn, err error) { closed <- err }, closed
}

func expectMessage(t *testing.T, c *websocket.Conn, want string) {
	t.Helper()
	_, got, err := c.Read(t.Context())
	must(t, err)
	equal(t, "message", string(got), want)
}

func TestServedWebSocketEchoes(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		onClose, closed := closings()
		s := tr.serveWebSockets(t, &websocket.AcceptOptions{CompressionMode: websocket.CompressionContextTakeover}, websocket.Events{
			OnOpen:    func(c *websocket.Conn) { echoMessage(c, websocket.MessageText, []byte("welcome")) },
			OnMessage: echoMessage, OnClose: onClose,
		})
		for mode, path := range []string{"/", "/conn", "/context"} {
			c := s.dialWebSocket(path, websocket.DialOptions{CompressionMode: websocket.CompressionMode(mode)})
			expectMessage(t, c, "welcome")
			for _, count := range []int{0, 20, 20_000, 1} {
				expectEcho(t, c, bytes.Repeat([]byte("grüße "), count))
			}
			must(t, c.Close(t.Context(), 4000, "done"))
			equal[error](t, "OnClose", receive(t, closed), websocket.CloseError{Code: 4000, Reason: "done"})
		}
	})
}

func TestServedWebSocketFramesMayFollowTheHandshakeAtOnce(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		p := tr.serveWebSockets(t, nil, websocket.Events{OnMessage: echoMessage}).dial()
		p.send(upgradeRequest + "\x81\x82\x00\x00\x00\x00hi\x89\x80\x00\x00\x00\x00\x81\x82\x00\x00")
		equal(t, "status", p.header("GET").StatusCode, 101)
		frames, err := io.ReadAll(p.send("\x00\x00ho\x88\x80\x00\x00\x00\x00").in)
		must(t, err)
		equal(t, "frames", string(frames), "\x81\x02hi\x8a\x00\x81\x02ho\x88\x00")
	})
}

func TestCallbackThatBlocksHoldsUpOnlyItsOwnMessages(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		release := make(chan struct{})
		s := tr.serveWebSockets(t, nil, websocket.Events{OnMessage: func(c *websocket.Conn, kind websocket.MessageType, p []byte) {
			if string(p) == "0" {
				<-release
			}
			echoMessage(c, kind, p)
		}})
		blocked := s.dialWebSocket("/", websocket.DialOptions{})
		for i := range 50 {
			must(t, blocked.Write(t.Context(), websocket.MessageText, []byte(strconv.Itoa(i))))
		}
		for range 2 * runtime.GOMAXPROCS(0) {
			expectEcho(t, s.dialWebSocket("/", websocket.DialOptions{}), []byte("other"))
		}
		close(release)
		for i := range 50 {
			expectMessage(t, blocked, strconv.Itoa(i))
		}
	})
}

func TestServedWebSocketIsUsedFromOutsideItsCallbacks(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		opened := make(chan *websocket.Conn, 1)
		onClose, closed := closings()
		s := tr.serveWebSockets(t, nil, websocket.Events{OnOpen: func(c *websocket.Conn) { opened <- c }, OnClose: onClose})

		client, c := s.dialWebSocket("/", websocket.DialOptions{}), receive(t, opened)
		_, _, err := c.Read(t.Context())
		equal(t, "Read fails", err != nil, true)
		must(t, c.Write(t.Context(), websocket.MessageText, []byte("news")))
		expectMessage(t, client, "news")
		client.CloseRead(t.Context())
		must(t, c.Ping(t.Context()))
		must(t, c.Close(t.Context(), 4001, ""))
		equal(t, "OnClose after Close", websocket.CloseStatus(receive(t, closed)), 4001)

		client, c = s.dialWebSocket("/", websocket.DialOptions{}), receive(t, opened)
		c.CloseNow()
		equal(t, "OnClose after CloseNow", receive(t, closed), net.ErrClosed)
		expectCloseStatus(t, client, websocket.StatusAbnormalClosure)

		client, c = s.dialWebSocket("/", websocket.DialOptions{}), receive(t, opened)
		client.CloseNow()
		equal(t, "OnClose after the peer left", websocket.CloseStatus(receive(t, closed)), websocket.StatusAbnormalClosure)
		equal(t, "the context", c.Context().Err(), context.Canceled)

		client = s.dialWebSocket("/", websocket.DialOptions{})
		must(t, client.Write(t.Context(), websocket.MessageText, nil))
		expectCloseStatus(t, client, websocket.StatusPolicyViolation)
	})
}

func TestCloseInACallbackEndsTheMessages(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		var messages atomic.Int32
		onClose, closed := closings()
		p := tr.serveWebSockets(t, nil, websocket.Events{OnClose: onClose, OnMessage: func(c *websocket.Conn, _ websocket.MessageType, _ []byte) {
			messages.Add(1)
			_ = c.Close(context.Background(), 4000, "") // the peer checks the frame
		}}).dial()
		p.send(upgradeRequest).header("GET")
		frames, err := io.ReadAll(p.send("\x81\x80\x00\x00\x00\x00\x81\x80\x00\x00\x00\x00\x88\x80\x00\x00\x00\x00").in)
		must(t, err)
		_ = receive(t, closed)
		equal(t, "frames", string(frames), "\x88\x02\x0f\xa0")
		equal(t, "messages", messages.Load(), 1)
	})
}

func TestServedWebSocketTimesOut(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		const brief = 20 * time.Millisecond
		onClose, closed := closings()
		for _, test := range []struct {
			opts   websocket.AcceptOptions
			onOpen func(*websocket.Conn)
		}{
			{opts: websocket.AcceptOptions{ReadTimeout: brief}},
			{websocket.AcceptOptions{WriteTimeout: brief}, func(c *websocket.Conn) {
				for block := make([]byte, 1<<20); c.Write(context.Background(), websocket.MessageBinary, block) == nil; {
				}
			}},
			{onOpen: func(c *websocket.Conn) {
				ctx, cancel := context.WithTimeout(context.Background(), brief)
				defer cancel()
				if c.Close(ctx, 4000, "") != nil { // the machine is too busy to send a frame in time
					c.Close(context.Background(), 4000, "")
				}
			}},
		} {
			tr.serveWebSockets(t, &test.opts, websocket.Events{OnOpen: test.onOpen, OnClose: onClose}).dial().send(upgradeRequest)
			if err := receive(t, closed); !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("with %+v: %v", test.opts, err)
			}
		}
	})
}

func TestCallbackPanicIsLogged(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		onClose, closed := closings()
		s := tr.serveWebSockets(t, nil, websocket.Events{
			OnMessage: func(*websocket.Conn, websocket.MessageType, []byte) { panic("in a message") },
			OnClose:   onClose,
		})
		c := s.dialWebSocket("/", websocket.DialOptions{})
		must(t, c.Write(t.Context(), websocket.MessageText, nil))
		expectCloseStatus(t, c, websocket.StatusInternalError)
		equal(t, "OnClose", websocket.CloseStatus(receive(t, closed)), websocket.StatusInternalError)
		s.log.await(t, "in a message")

		s = tr.serveWebSockets(t, nil, websocket.Events{OnClose: func(*websocket.Conn, error) { panic("at the end") }})
		s.dialWebSocket("/", websocket.DialOptions{}).CloseNow()
		s.log.await(t, "at the end")
	})
}

func TestShutdownTellsServedWebSocketsAndWaitsForOnClose(t *testing.T) {
	inTurn(t, overHTTP1, func(t *testing.T, tr transport) {
		defer noLeaks(t)()
		onClose, closed := closings()
		s := tr.serveWebSockets(t, nil, websocket.Events{OnClose: onClose})
		c := s.dialWebSocket("/", websocket.DialOptions{})
		c.CloseRead(context.Background())
		must(t, s.Shutdown())
		equal(t, "calls of OnClose", len(closed), 1)
		receive(t, c.Context().Done())
		expectCloseStatus(t, c, websocket.StatusGoingAway)
	})
}

func TestShutdownClosesServedWebSocketsAtItsDeadline(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		onClose, closed := closings()
		s := tr.serveWebSockets(t, nil, websocket.Events{OnClose: onClose})
		p := s.dial().send(upgradeRequest)
		p.header("GET")
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		stopped := s.shutDown(ctx)
		first, err := p.in.ReadByte()
		must(t, err)
		equal(t, "the frame, which is never answered", first, 0x88)
		cancel()
		equal(t, "Shutdown", receive(t, stopped), context.Canceled)
		equal(t, "OnClose", receive(t, closed), net.ErrClosed)
	})
}

func TestParkedConnectionsHoldNoGoroutine(t *testing.T) {
	if !hasEngine {
		t.Skip("only the engine parks connections")
	}
	inTurn(t, []transport{engineTCP, engineTLS}, func(t *testing.T, tr transport) {
		const count = 40
		s := tr.start(t, &brisk.Server{MaxIdleWorkerDuration: 10 * time.Millisecond, Handler: func(ctx *brisk.RequestCtx) {
			if string(ctx.Path()) == "/events" {
				_ = sse.Open(ctx).Send(sse.Event{Data: "hi"})
			} else {
				_ = websocket.Serve(ctx, nil, websocket.Events{OnMessage: echoMessage})
			}
		}})
		before := runtime.NumGoroutine()
		for range count {
			expectEcho(t, s.dialWebSocket("/", websocket.DialOptions{}), []byte("hi"))
			expectText(t, s.dial().send(get("/events")).header("GET").Body, "data: hi\n\n")
		}
		eventually(t, "the goroutines are gone", func() bool { return runtime.NumGoroutine() < before+engineGoroutines()+count/4 })
	})
}

func TestParkedEchoAllocatesNothing(t *testing.T) {
	if underRace || mem.Debug {
		t.Skip("this build allocates")
	}
	inTurn(t, []transport{engineTCP, portableTCP}, func(t *testing.T, tr transport) {
		p := tr.serveWebSockets(t, nil, websocket.Events{OnMessage: echoMessage}).dial().send(upgradeRequest)
		p.header("GET")
		frame, echo := []byte("\x81\x82\x00\x00\x00\x00hi"), make([]byte, 4)
		equal(t, "allocations", testing.AllocsPerRun(200, func() {
			p.Write(frame)
			_, _ = io.ReadFull(p.in, echo)
		}), 0)
		equal(t, "echo", string(echo), "\x81\x02hi")
	})
}

func TestServedWebSocketSubscribesOnAnHTTP2Stream(t *testing.T) {
	eachHTTP2Transport(t, func(t *testing.T, tr transport) {
		h := hub.New(hub.Config{})
		onClose, closed := closings()
		f := tr.handleTunnels(t, func(ctx *brisk.RequestCtx) {
			_ = websocket.Serve(ctx, nil, websocket.Events{
				OnOpen:    func(c *websocket.Conn) { _ = h.Subscribe(c, "a") },
				OnMessage: func(_ *websocket.Conn, _ websocket.MessageType, p []byte) { _ = h.Publish("a", p) },
				OnClose:   onClose,
			})
		}).dialFrames()
		f.askForWebSocket(1, "/")
		f.expectTunnel(1)
		f.WriteData(1, false, []byte(sentHello))
		f.expectBytes(1, gotHello)
		f.WriteData(1, false, []byte(sentClose))
		f.expectBytes(1, gotClose)
		f.expectStreamEnd(1)
		_ = receive(t, closed)
		equal(t, "subscribers", h.Subscribers("a"), 0)
	})
}
